"""Inputs derived from one site's forcing: lagged means and changes since dawn."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from lsm_duck.core.empirical_models import Feature, Spec
from lsm_duck.empirical.sites import Columns, SiteFile
from lsm_duck.lake.series import read_series

DAWN_SWDOWN = 5.0
# One lost half-hour should not cost the next 180 days.
MAX_MISSING_SHARE = 0.1
# A site has an optional input if no more than this share of it is missing.
MOST_BRIDGED = 0.25


class History:
    """Means of one variable over earlier windows of any length, each in a single pass."""

    def __init__(self, values: NDArray, step: int) -> None:
        present = ~np.isnan(values)
        self._step = step
        self._complete = bool(present.all())
        self._sums = _running_total(values if self._complete else np.where(present, values, 0))
        self._counts = np.arange(len(values), dtype=float)
        if not self._complete:
            self._counts = _running_total(present)

    def mean(self, start: int, end: int = 0) -> NDArray:
        """NaN where the window begins before the record, or too much of it is missing."""
        steps = (start - end) / self._step
        means = self._between(self._sums, start, end)
        if self._complete:
            means /= steps
        else:
            counts = self._between(self._counts, start, end)
            means /= np.where(counts >= steps * (1 - MAX_MISSING_SHARE) - 1e-9, counts, np.nan)
        means[: -(-start // self._step)] = np.nan
        return means

    def _between(self, totals: NDArray, start: int, end: int) -> NDArray:
        return self._earlier(totals, end) - self._earlier(totals, start)

    def _earlier(self, totals: NDArray, seconds: int) -> NDArray:
        """A value holds throughout its step, so a window may take a part of one."""
        steps, rest = divmod(seconds, self._step)
        if rest:
            share = rest / self._step
            return (1 - share) * _delayed(totals, steps) + share * _delayed(totals, steps + 1)
        return _delayed(totals, steps)


def _running_total(values: NDArray) -> NDArray:
    """The sum of all values before each one."""
    totals = np.zeros(len(values))
    np.cumsum(values[:-1], dtype=float, out=totals[1:])
    return totals


def _delayed(totals: NDArray, steps: int) -> NDArray:
    steps = min(steps, len(totals))
    return np.concatenate([np.zeros(steps), totals[:-steps]]) if steps else totals


def latest_dawn(swdown: NDArray) -> NDArray:
    """Each step's latest dawn as an index, or -1. A gap counts as the light last seen."""
    known = np.flatnonzero(~np.isnan(swdown))
    light = swdown[known] > DAWN_SWDOWN
    dawns = known[1:][light[1:] & ~light[:-1]]
    return np.repeat([-1, *dawns], np.diff([0, *dawns, len(swdown)]))


def feature_rows(features: Sequence[Feature], series: Columns, step: int) -> NDArray:
    """Feature by timestep, in float64, NaN where a value cannot be had."""
    lagged = {feature.variable for feature in features if feature.start}
    histories = {name: History(series[name], step) for name in lagged}
    rows = np.empty((len(features), len(series[features[0].variable])))
    for row, feature in zip(rows, features, strict=True):
        row[:] = series[feature.variable]
        if feature.kind == "since_dawn":
            dawn = latest_dawn(series["SWdown"])
            row -= np.where(dawn >= 0, row[dawn], np.nan)
        elif feature.start:
            mean = histories[feature.variable].mean(feature.start, feature.end)
            row[:] = mean - row if feature.kind == "mean_minus_now" else mean
    return rows


def has_all(series: Columns, names: Sequence[str]) -> NDArray:
    """The timesteps that have a value for each of these variables."""
    return ~np.logical_or.reduce([np.isnan(series[name]) for name in names])


def read_inputs(spec: Spec, file: SiteFile) -> Columns:
    """Gaps in an optional input are bridged or, if there are too many, it is left out as NaN."""
    series = read_series(file.path, spec.required + spec.optional)
    for name in spec.optional:
        usable = np.isnan(series[name]).mean() <= MOST_BRIDGED
        series[name] = bridged(name, series[name]) if usable else np.full_like(series[name], np.nan)
    return series


def bridged(name: str, values: NDArray) -> NDArray:
    """With its gaps filled, unless it has no value at all."""
    missing = np.isnan(values)
    if missing.all() or not missing.any():
        return values
    if name in ("SWdown", "Precip"):
        # A line from one shower or one noon would carry it across the whole gap.
        return np.where(missing, values[~missing].mean(), values)
    known = np.flatnonzero(~missing)
    return np.interp(np.arange(len(values)), known, values[known]).astype(np.float32)
