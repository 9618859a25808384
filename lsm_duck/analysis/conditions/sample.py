"""The timesteps on which conditions are sought and tested."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from lsm_duck.analysis.conditions.bounds import Thresholds
from lsm_duck.analysis.contest import Contest, SiteRows
from lsm_duck.metrics.resampling import site_generator

# The size of a flux, and so of its errors, follows the sun. These split SWdown, in W/m2.
LIGHT_EDGES = (10, 200, 500)
LIGHTS = len(LIGHT_EDGES) + 1
# Conditions are sought on about this many timesteps of a flux. Figures use every timestep.
SIZE = 80_000


@dataclass(frozen=True)
class Sample:
    """Timesteps (last axis) of one flux at which the tower, a model and its rivals have a value."""

    site_names: Sequence[str]
    thresholds: Sequence[Thresholds]
    # The site's number, the weeks from 1970, and the class of light.
    site: NDArray[np.intp]
    week: NDArray[np.intp]
    light: NDArray[np.intp]
    # One row for each of the thresholds' drivers.
    bins: NDArray[np.uint8]
    observed: NDArray[np.float64]
    simulated: NDArray[np.float64]
    # One row per rival.
    rivals: NDArray[np.float64]

    @classmethod
    def of(
        cls, columns: Mapping[str, NDArray], sites: Sequence[str], drivers: Sequence[str]
    ) -> "Sample":
        """`columns` has site, time, SWdown, the drivers, and `fluxes`: tower, model and rivals."""
        thresholds = [Thresholds(name, columns[name]) for name in drivers]
        fluxes = columns["fluxes"].astype(np.float64)
        return cls(
            sites,
            thresholds,
            columns["site"],
            week_numbers(columns["time"]),
            np.searchsorted(LIGHT_EDGES, np.nan_to_num(columns["SWdown"])),
            np.stack([each.bin(columns[each.driver]) for each in thresholds]),
            fluxes[0],
            fluxes[1],
            fluxes[2:],
        )

    def __len__(self) -> int:
        return len(self.site)

    def where(self, keep: NDArray[np.bool_]) -> "Sample":
        rows = np.flatnonzero(keep)
        arrays = (getattr(self, field.name) for field in fields(self)[2:])
        return Sample(self.site_names, self.thresholds, *(each.take(rows, -1) for each in arrays))

    def swapped(self) -> "Sample":
        """With the one rival in the model's place."""
        return replace(self, simulated=self.rivals[0], rivals=self.simulated[None])

    @cached_property
    def error(self) -> NDArray[np.float64]:
        """Absolute, like the two below."""
        return np.abs(self.simulated - self.observed)

    @cached_property
    def rival_errors(self) -> NDArray[np.float64]:
        return np.abs(self.rivals - self.observed)

    @cached_property
    def rival_error(self) -> NDArray[np.float64]:
        return self.rival_errors.mean(axis=0)

    @cached_property
    def excess(self) -> NDArray[np.float64]:
        return self.error - self.rival_error

    @cached_property
    def usual_error(self) -> NDArray[np.float64]:
        """The model's and the rivals' mean, in each timestep's class of light."""
        return group_means(self.light, self.error + self.rival_error) / 2 + 1e-30

    @property
    def sizes(self) -> NDArray[np.float64]:
        """Of the model's flux, and of the rivals' mean."""
        return np.abs([self.simulated, self.rivals.mean(axis=0)])

    @cached_property
    def site_and_week(self) -> NDArray[np.intp]:
        return self.site * (np.ptp(self.week) + 1) + self.week - self.week.min()

    @cached_property
    def site_and_light(self) -> NDArray[np.intp]:
        return self.site * LIGHTS + self.light


def week_numbers(time: NDArray[np.datetime64]) -> NDArray[np.intp]:
    return abs(time.astype("M8[W]").view(np.int64))


def group_means(groups: NDArray[np.intp], values: NDArray) -> NDArray[np.float64]:
    """For each timestep, the mean of `values` in its group."""
    return (np.bincount(groups, values) / np.maximum(np.bincount(groups), 1)).take(groups)


def draw_samples(contest: Contest) -> dict[str, Sample]:
    """For each flux that has timesteps. It is the same whichever other fluxes are asked for."""
    share = SIZE / sum(site.rows for site in contest.sites)
    drawn, counts = _draw(contest, dict.fromkeys(contest.fluxes, share))
    # A flux that covers only part of the record needs more of that part.
    if thin := {f: SIZE / n for f, n in counts.items() if share < 1 and 0 < n * share < SIZE / 2}:
        drawn |= _draw(contest, thin)[0]
    sites = [site.name for site in contest.sites]
    return {f: Sample.of(drawn[f], sites, contest.drivers) for f, n in counts.items() if n}


def _draw(
    contest: Contest, shares: Mapping[str, float]
) -> tuple[dict[str, dict[str, NDArray]], dict[str, int]]:
    """By flux, the columns of `Sample.of`, and the number of timesteps that they come from."""

    def at_site(rows: SiteRows) -> dict[str, tuple[dict[str, NDArray], int]]:
        lots = site_generator(contest.seed, rows.site.name).random(rows.site.rows, np.float32)
        table = rows.table(["time", "SWdown", *contest.drivers])
        weather = {name: table[name].to_numpy() for name in table.column_names}
        drawn = {}
        for flux, share in shares.items():
            series = rows.series(flux)
            chosen = np.flatnonzero(series.counted & (lots < share))
            columns = weather | {"fluxes": series.stacked}
            columns = {name: values.take(chosen, -1) for name, values in columns.items()}
            columns["site"] = np.full(len(chosen), contest.sites.index(rows.site))
            drawn[flux] = columns, int(np.count_nonzero(series.counted))
        return drawn

    sites = contest.each_site(at_site)
    pooled = {
        flux: {
            name: np.concatenate([site[flux][0][name] for site in sites], -1)
            for name in sites[0][flux][0]
        }
        for flux in shares
    }
    return pooled, {flux: sum(site[flux][1] for site in sites) for flux in shares}
