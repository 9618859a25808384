"""What a figure is drawn from: a lake's tables, narrowed to the user's choices."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from typing import TYPE_CHECKING, Any, NamedTuple

import polars as pl

if TYPE_CHECKING:
    from lsm_duck.lake.database import Connection
    from lsm_duck.lake.reader import Lake
    from lsm_duck.reporting.figures.page import Page


class Sheet(NamedTuple):
    """One file. `draw` holds all of its numbers, so a worker never opens the lake."""

    # What sets it apart from the figure's other files, such as a flux or a site.
    about: tuple[str, ...]
    title: str
    draw: Callable[["Page"], None]


@dataclass
class Source:
    lake: "Lake"
    connection: "Connection"
    # Empty where the user named none.
    chosen_models: Sequence[str]
    fluxes: list[str]
    pairs: Sequence[tuple[str, str]]
    compare: tuple[str, str] | None
    start: date | None
    end: date | None
    # The site whose timesteps are staged.
    site: str = ""

    def models(self, *roles: str) -> list[str]:
        """The chosen models, or else all those with these roles."""
        return list(self.chosen_models or in_roles(self.lake, roles))

    @property
    def evaluated(self) -> list[str]:
        return [m for m in self.models("evaluated") if m in self.lake.roles["evaluated"]]

    def query(self, name: str, **variables: Any) -> pl.DataFrame:
        return self.connection.sql(self._prepare(name, variables)).pl()

    def stage(self, name: str, kind: str, /, **variables: Any) -> None:
        """Keep a query's result as a table or view with its name, for the queries that follow."""
        query = self._prepare(name, variables)
        self.connection.execute(f"create or replace temporary {kind} {name} as {query}")

    def _prepare(self, name: str, variables: dict[str, Any]) -> str:
        """A file of `sql/figures/`. Names reach it as variables, never as part of its text."""
        from lsm_duck.lake.templates import render

        for variable, value in {"fluxes": self.fluxes, **variables}.items():
            self.connection.execute(f"set variable {variable} = ?", [value])
        return render(f"figures/{name}")

    def fluxes_in(self, rows: pl.DataFrame) -> list[str]:
        return [flux for flux in self.fluxes if flux in rows["flux"]]


def in_roles(lake: "Lake", roles: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(model for role in roles for model in lake.roles[role]))


def split(rows: pl.DataFrame, *keys: str) -> Callable[..., pl.DataFrame]:
    """A look-up of the rows with given values of `keys`, which may be none."""
    parts = rows.partition_by(keys, as_dict=True)
    return lambda *values: parts.get(values, rows.clear())
