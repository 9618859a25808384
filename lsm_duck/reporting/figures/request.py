"""What a figure is drawn from: a lake's tables, narrowed to the user's choices."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Literal

import polars as pl

from lsm_duck.lake.database import Connection
from lsm_duck.lake.reader import Lake
from lsm_duck.lake.templates import render


@dataclass
class PlotRequest:
    lake: Lake
    connection: Connection
    # Empty where the user named none.
    chosen_models: Sequence[str]
    fluxes: list[str]
    pairs: Sequence[tuple[str, str]]
    compare: tuple[str, str] | None
    start: date | None
    end: date | None
    overlay: bool
    # Which of each model's conditions.
    ranks: Sequence[int]
    # The site whose timesteps are staged.
    site: str = ""

    def models(self, *roles: str) -> list[str]:
        """The chosen models, or else all those with these roles."""
        return list(self.chosen_models or in_roles(self.lake, roles))

    @property
    def evaluated(self) -> list[str]:
        return [m for m in self.models("evaluated") if m in self.lake.roles["evaluated"]]

    def query(self, name: str, **variables: object) -> pl.DataFrame:
        return self.connection.sql(self._prepare(name, variables)).pl()

    def stage(self, name: str, kind: Literal["table", "view"], /, **variables: object) -> None:
        """Keep a query's result under its name, for the queries that follow."""
        query = self._prepare(name, variables)
        self.connection.execute(f"create or replace temporary {kind} {name} as {query}")

    def _prepare(self, name: str, variables: dict[str, object]) -> str:
        """A file of `sql/figures/`. Users' names reach it as variables, never as its text."""
        for variable, value in {"fluxes": self.fluxes, **variables}.items():
            self.connection.execute(f"set variable {variable} = ?", [value])
        return render(f"figures/{name}", fluxes=self.fluxes)

    def fluxes_in(self, rows: pl.DataFrame) -> list[str]:
        return [flux for flux in self.fluxes if flux in rows["flux"]]


def in_roles(lake: Lake, roles: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(model for role in roles for model in lake.roles[role]))


def split(rows: pl.DataFrame, *keys: str) -> Callable[..., pl.DataFrame]:
    """A look-up of the rows with given values of `keys`, which may be none."""
    parts = rows.partition_by(keys, as_dict=True)
    return lambda *values: parts.get(values, rows.clear())
