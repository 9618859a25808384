"""Scoring many models on one flux at one site, without redoing what they share."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from lsm_duck.metrics.samples import Sample, Series
from lsm_duck.metrics.statistics import Statistics, pair_statistics

# From this many samples on, it is quicker to sort a series once.
MANY_SAMPLES = 8


@dataclass
class _Timesteps:
    keep: NDArray[np.bool_]
    observed: Sample
    benchmarks: dict[str, Statistics] = field(default_factory=dict)


class Scorer:
    """Under each `label`, the work on the latest timesteps is kept, in case they come again."""

    def __init__(self, observed: NDArray[np.float32], read: Callable[[str], NDArray]) -> None:
        self.observed = Series(observed, many_samples=True)
        self._read = read
        self._benchmarks: dict[str, Series] = {}
        self._latest: dict[str, _Timesteps] = {}

    def series(self, model: str, samples: int) -> Series:
        return Series(self._read(model), many_samples=samples >= MANY_SAMPLES)

    def score(
        self, series: Series, keep: NDArray[np.bool_], label: str, all_ten: bool = False
    ) -> Statistics:
        """`keep` picks only timesteps at which both the tower and `series` have a value."""
        if (n := int(np.count_nonzero(keep))) < 2:
            return Statistics(n)
        return pair_statistics(self._timesteps(keep, label).observed, series.sample(keep), all_ten)

    def score_benchmark(self, name: str, keep: NDArray[np.bool_], label: str) -> Statistics:
        """On those of the `keep` timesteps that the benchmark has."""
        if (n := int(np.count_nonzero(keep))) < 2:
            return Statistics(n)
        if name not in self._benchmarks:
            self._benchmarks[name] = self.series(name, MANY_SAMPLES)
        series, known = self._benchmarks[name], self._timesteps(keep, label).benchmarks
        if name not in known:
            both = keep & series.present
            has_all = np.count_nonzero(both) == n
            known[name] = self.score(series, both, label if has_all else "")
        return known[name]

    def _timesteps(self, keep: NDArray[np.bool_], label: str) -> _Timesteps:
        latest = self._latest.get(label)
        if latest is None or not np.array_equal(latest.keep, keep):
            latest = self._latest[label] = _Timesteps(keep, self.observed.sample(keep))
        return latest
