"""A model against its rivals: their errors at one site, and a sample of them over all sites."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from lsm_duck.diagnosis.sample import LIGHT_EDGES, Sample
from lsm_duck.diagnosis.sources import Sources
from lsm_duck.diagnosis.thresholds import Thresholds
from lsm_duck.lake.database import select
from lsm_duck.lake.series import read_series, to_arrow
from lsm_duck.lake.templates import render
from lsm_duck.metrics.resampling import site_generator

# Conditions are sought on one timestep in forty, within these limits. Figures use every timestep.
SAMPLE_SHARE, LEAST_SAMPLE, MOST_SAMPLE = 1 / 40, 120_000, 300_000
# More are drawn at first, since a model or a flux may cover only part of the record.
SPARE = 3


class Errors(NamedTuple):
    """Signed errors of one flux, NaN where there is none."""

    own: NDArray[np.float64]
    # One row per rival.
    rivals: NDArray[np.float64]
    # What an absolute error must pass to be a loss.
    bar: NDArray[np.float64]

    @property
    def counted(self) -> NDArray[np.bool_]:
        return np.isfinite(self.own) & np.isfinite(self.rivals).all(axis=0)


@dataclass(frozen=True)
class Contest:
    sources: Sources
    model: str
    rivals: Sequence[str]
    fluxes: Sequence[str]

    def errors(self, site: str, flux: str, rows: NDArray | slice = slice(None)) -> Errors:
        tower = read_series(self.sources.timesteps[site], [flux, f"{flux}_bar"])
        simulated = [
            self.sources.simulated(m, site, flux)[rows] for m in (self.model, *self.rivals)
        ]
        errors = np.array(simulated, np.float64)
        errors -= tower[flux][rows]
        return Errors(errors[0], errors[1:], tower[f"{flux}_bar"][rows])

    def draw_samples(self) -> tuple[list[Thresholds], dict[str, Sample]]:
        """The thresholds of the lake's drivers, and a sample of each flux that has timesteps."""
        sources = self.sources
        total = sum(sources.lengths[site] for site in sources.sites)
        size = np.clip(total * SAMPLE_SHARE, LEAST_SAMPLE, MOST_SAMPLE)
        drawn = sources.each_site(lambda site: self._draw(site, SPARE * size / total))
        site = np.repeat(np.arange(len(drawn)), [len(each["time"]) for each in drawn])
        pool = {name: np.concatenate([each[name] for each in drawn], -1) for name in drawn[0]}
        counted = {flux: np.isfinite(pool[flux]).all(axis=0) for flux in self.fluxes}
        if not any(map(np.any, counted.values())):
            return [], {}
        used = np.logical_or.reduce(list(counted.values()))
        thresholds = [Thresholds(name, pool[name][used]) for name in sources.lake.grid.limits]
        bins = np.stack([each.bin(pool[each.driver]) for each in thresholds])
        light = np.searchsorted(LIGHT_EDGES, np.nan_to_num(pool["SWdown"]))
        week = _number_weeks(site, pool["time"])
        lot = np.random.default_rng(sources.seed).random(len(site))
        samples = {
            flux: Sample(site, week, light, bins, pool[flux][0], pool[flux][1:]).where(
                rows & (lot < size / np.count_nonzero(rows))
            )
            for flux, rows in counted.items()
            if rows.any()
        }
        return thresholds, samples

    def _draw(self, site: str, share: float) -> dict[str, NDArray]:
        sources = self.sources
        lots = site_generator(sources.seed, site).random(sources.lengths[site], np.float32)
        rows = np.flatnonzero(lots < share)
        names = {"time", "SWdown", *sources.lake.grid.limits}
        drawn = {n: v[rows] for n, v in read_series(sources.observations[site], names).items()}
        for flux in self.fluxes:
            errors = self.errors(site, flux, rows)
            drawn[flux] = np.abs(np.vstack([errors.own, errors.rivals]))
        return drawn


def _number_weeks(site: NDArray, time: NDArray) -> NDArray[np.intp]:
    """A number for each week of each site, counting up."""
    weeks = select(render("analysis/weeks"), timesteps=pa.table({"time": to_arrow(time)}))
    week = weeks["week"].to_numpy()
    return np.cumsum((np.diff(week, prepend=week[0]) != 0) | (np.diff(site, prepend=0) != 0))
