"""Measuring conditions on every timestep: sums of errors, by site, week and conditions met."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import polars as pl
import pyarrow as pa
from numpy.typing import NDArray
from polars import col

from lsm_duck.analysis.contest import Contest, SiteRows
from lsm_duck.lake.database import select
from lsm_duck.lake.series import to_arrow
from lsm_duck.lake.templates import render

EXCESS = col("absolute") - col("rival_absolute")
WORSE, BETTER = 1, -1


class Companion(NamedTuple):
    """Something whose mean inside a condition may show its cause."""

    # "state", or "error" for the model's error in another flux.
    kind: str
    variable: str


@dataclass(frozen=True)
class Mean:
    kind: str
    variable: str
    inside: float | None
    outside: float | None


class Share(NamedTuple):
    """What one condition holds. `number` is its place among those found."""

    number: int
    # Of the excess, or gain, that no earlier condition holds.
    excess_pct: float
    # Its whole share of the excess, over its share of the timesteps.
    concentration: float


def companions(contest: Contest, flux: str) -> list[Companion]:
    errors = [Companion("error", name) for name in contest.settings.analysis.fluxes if name != flux]
    return [*(Companion("state", name) for name in contest.states), *errors]


def tally(
    rows: SiteRows,
    flux: str,
    flags: Sequence[NDArray],
    by_week: bool = False,
    groups: NDArray | None = None,
) -> pl.DataFrame:
    """`flags` has whether each timestep meets each condition, and `groups` its group's number."""
    contest, series = rows.contest, rows.series(flux)
    met = {f"meets_{index}": values for index, values in enumerate(flags)}
    beside = {
        f"companion_{index}": rows.column(name)
        if kind == "state"
        else rows.simulated(contest.model, name) - rows.observed(name)
        for index, (kind, name) in enumerate(companions(contest, flux) if flags else ())
    }
    keys = {"time": rows.column("time")} if by_week else {}
    keys |= {} if groups is None else {"group_number": groups}
    columns = keys | met | beside | {
        "bar": rows.bar(flux),
        "error": series.errors[0],
        "rival_error": series.errors[1:].mean(axis=0),
        "rival_absolute": series.rival_absolute,
        "counted": series.counted,
    }  # fmt: skip
    site_rows = pa.table({name: to_arrow(values) for name, values in columns.items()})
    by_group = groups is not None
    query = render(
        "conditions/tallies", by_week=by_week, by_group=by_group, flags=met, companions=beside
    )
    sums = select(query, site_rows=site_rows)
    return pl.DataFrame(sums).with_columns(site=pl.lit(rows.site.name))


@dataclass(frozen=True)
class Tallies:
    """One flux's, over all sites. `rows` are those of `tally`."""

    rows: pl.DataFrame
    companions: Sequence[Companion]

    def inside(self, index: int) -> pl.DataFrame:
        return self.rows.filter(f"meets_{index}")

    def outside(self, indices: Sequence[int]) -> pl.DataFrame:
        return self.rows.filter(True, *(~col(f"meets_{index}") for index in indices))

    def shares(self, indices: Sequence[int], sign: int = WORSE) -> Iterator[Share]:
        """Of those conditions that hold some excess (or gain) on all timesteps too."""

        def held(rows: pl.DataFrame) -> float:
            return max(sign * rows.select(EXCESS.sum()).item(), 0)

        added = [
            held(self.outside(indices[:place]).filter(f"meets_{index}"))
            for place, index in enumerate(indices)
        ]
        # Doing better than the rivals elsewhere does not raise a share above 100 %.
        total = sum(added) + held(self.outside(indices))
        for index, excess in zip(indices, added, strict=True):
            if excess and held(inside := self.inside(index)):
                timesteps = int(inside["n"].sum()) / int(self.rows["n"].sum())
                yield Share(index, 100 * excess / total, held(inside) / total / timesteps)

    def means(self, index: int) -> Iterator[Mean]:
        sides = self.inside(index), self.outside([index])
        for number, companion in enumerate(self.companions):
            name = f"companion_{number}"
            mean = (col(name).sum() / col(f"{name}_n").sum()).fill_nan(None)
            inside, outside = (side.select(mean).item() for side in sides)
            if inside is not None or outside is not None:
                yield Mean(*companion, inside, outside)
