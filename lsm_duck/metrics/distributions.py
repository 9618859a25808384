"""A series is sorted once. Its distribution under any filter or resample then needs no sorting."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from lsm_duck.metrics import loops
from lsm_duck.metrics.density import Points, bandwidth

# A resample's block spans at most a quarter of the density's bandwidth, and a 512th of the values.
BLOCKS_PER_BANDWIDTH, FEWEST_BLOCKS = 4, 512
# Blocks much finer than the density's grid would gain nothing.
MOST_BLOCKS_IN_RANGE = 8192


class SortedSeries:
    """One flux at one site, with NaN where it is missing."""

    def __init__(self, series: NDArray) -> None:
        self.series = np.array(series, np.float32 if series.dtype == np.float32 else np.float64)
        self.present = ~np.isnan(self.series)
        self._sorted: tuple[NDArray, NDArray] | None = None

    def sorted(self) -> tuple[NDArray, NDArray]:
        """The values that are present, in rising order, and their timesteps."""
        if self._sorted is None:
            self._sorted = _sort_with_steps(self.series, self.present)
        return self._sorted

    def samples(self, keeps: Sequence[NDArray]) -> list[NDArray]:
        """For each of `keeps`, which keep only values that are present, those in rising order."""
        if len(keeps) == 1 and self._sorted is None:
            # One sample has no need of the timesteps, and sorts twice as fast without them.
            return [np.sort(self.series if keeps[0].all() else self.series.compress(keeps[0]))]
        return [self.kept(keep) for keep in keeps]

    def kept(self, keep: NDArray, beside: NDArray | None = None) -> NDArray:
        """One such sample, or what stands `beside` its values."""
        values, order = self.sorted()
        values = values if beside is None else beside.take(order)
        if (count := np.count_nonzero(keep)) == len(values):
            return values
        picked = np.empty(count + 1, values.dtype)
        loops.pick(values, order, keep, picked)
        return picked[:-1]


def _sort_with_steps(series: NDArray, present: NDArray) -> tuple[NDArray, NDArray]:
    if series.dtype == np.float64:
        order = series.argsort()[: np.count_nonzero(present)].astype(np.uint32)
        return series.take(order), order
    # Each value carries its timestep through a plain sort, at thrice an argsort's speed.
    tagged = np.empty(len(series), np.int64)
    loops.tag(series.view(np.int32), tagged)
    tagged = tagged if present.all() else tagged[present]
    tagged.sort()
    values, order = np.empty(len(tagged), np.float32), np.empty(len(tagged), np.uint32)
    loops.untag(tagged, order, values.view(np.int32))
    return values, order


class Filtered:
    """Samples that each hold a timestep once or not at all, from their values in rising order."""

    def __init__(self, samples: Sequence[NDArray]) -> None:
        self.points: Sequence[Points] = [(values, None) for values in samples]

    def at_ranks(self, ranks: NDArray) -> NDArray:
        pairs = zip(self.points, ranks.astype(np.intp), strict=True)
        return np.array([values[own] for (values, _), own in pairs], np.float64)


class Resampled:
    """Samples that each hold a timestep as often as its week is drawn: `weights`, draw by week.

    Quantiles are exact. For the rest, each short block of the values stands as one point.
    """

    def __init__(
        self, values: NDArray, weeks: NDArray, weights: NDArray, tower_range: float
    ) -> None:
        self._values, self._weeks = values.astype(np.float64), weeks
        self._weights = np.ascontiguousarray(weights.T, np.float32)
        self._starts = _block_starts(self._values, tower_range)
        counts, rises = np.zeros((2, len(self._starts) - 1, len(weights)), np.float32)
        loops.sum_by_block(self._values, weeks, self._starts, self._weights, counts, rises)
        self._counts = counts.T.copy()
        means = self._values[self._starts[:-1]] + (rises / counts.clip(1)).T.copy()
        self.points: Sequence[Points] = list(zip(means, self._counts, strict=True))

    def at_ranks(self, ranks: NDArray) -> NDArray:
        found = np.empty(ranks.shape, np.intp)
        loops.find_ranks(self._weeks, self._starts, self._weights, self._counts, ranks, found)
        return self._values[found]


def _block_starts(values: NDArray, tower_range: float) -> NDArray:
    n = len(values)
    iqr = values[3 * n // 4] - values[n // 4]
    width = float(bandwidth(values.std(), iqr, values.mean(), np.array(n))) / BLOCKS_PER_BANDWIDTH
    width = max(width, tower_range / MOST_BLOCKS_IN_RANGE)
    begins = np.diff(np.floor(values / width), prepend=np.nan, append=np.nan) != 0
    begins[:: n // FEWEST_BLOCKS + 1] = True
    return np.flatnonzero(begins).astype(np.uint32)
