"""From a tower's and a model's series to the `Summary` of each sample of their timesteps."""

from collections.abc import Iterator, Sequence
from hashlib import sha1

import numpy as np
from numpy.typing import NDArray

from lsm_duck.core.variables import OVERLAP_MINIMUM
from lsm_duck.metrics import loops
from lsm_duck.metrics.density import POINTS, bandwidth, density
from lsm_duck.metrics.distributions import Filtered, Resampled, SortedSeries
from lsm_duck.metrics.summary import Summary

# Filters are taken several at a time, up to this many timesteps in all.
TIMESTEPS_AT_ONCE = 4_000_000


class Summariser:
    """One flux at one tower. Only timesteps at which both series have a value ever count.

    A series that is given a `name` is remembered with its results, for when it comes again.
    """

    def __init__(self, observed: NDArray) -> None:
        self._tower = SortedSeries(observed)
        self._named: dict[str, tuple[SortedSeries, dict[bytes, list[Summary]]]] = {}
        # The tower's latest samples. Weather filters keep the same timesteps for most models.
        self._latest: dict[bytes, NDArray] = {}

    def summarise(
        self, simulated: NDArray, keeps: Sequence[NDArray] | None = None, name: str | None = None
    ) -> list[Summary]:
        """One for each of the boolean `keeps`, or one for all timesteps."""
        model, known = self._recall(simulated, name)
        paired = self._tower.present & model.present
        masks = [paired] if keeps is None else [paired & keep for keep in keeps]
        keys = [_digest(np.packbits(mask)) for mask in masks]
        new = {key: mask for key, mask in zip(keys, masks, strict=True) if key not in known}
        known |= {key: [Summary(int(np.count_nonzero(mask)))] for key, mask in new.items()}
        due = [key for key in new if known[key][0].n >= 2]
        size = max(1, TIMESTEPS_AT_ONCE // len(paired))
        for first in range(0, len(due), size):
            batch = {key: new[key] for key in due[first : first + size]}
            rows = self._filtered(model, batch)
            known |= {key: [row] for key, row in zip(batch, rows, strict=True)}
        return [known[key][0] for key in keys]

    def summarise_resamples(
        self,
        simulated: NDArray,
        keep: NDArray,
        weeks: NDArray,
        weights: NDArray,
        name: str | None = None,
    ) -> list[Summary]:
        """One for each draw, with `weeks` and `weights` as from `resampling.week_weights`.

        The overlap may be off by 0.02 points and NME by 1 in 10,000. All the rest is exact.
        """
        model, known = self._recall(simulated, name)
        keep = keep & self._tower.present & model.present
        if (key := _digest(np.packbits(keep), weights.astype(np.int16))) not in known:
            sizes = weights @ np.bincount(weeks[keep], minlength=weights.shape[1])
            rows = self._resampled(model, keep, weeks, weights[sizes >= 2])
            known[key] = [next(rows) if n >= 2 else Summary(int(n)) for n in sizes.tolist()]
        return known[key]

    def _recall(
        self, simulated: NDArray, name: str | None
    ) -> tuple[SortedSeries, dict[bytes, list[Summary]]]:
        if name is None:
            return SortedSeries(simulated), {}
        if name not in self._named:
            self._named[name] = SortedSeries(simulated), {}
        return self._named[name]

    def _filtered(self, model: SortedSeries, keeps: dict[bytes, NDArray]) -> Iterator[Summary]:
        self._latest = {
            key: self._latest[key] if key in self._latest else self._tower.kept(keep)
            for key, keep in keeps.items()
        }
        samples = list(self._latest.values()), [model.kept(keep) for keep in keeps.values()]
        medians = np.array([[_median(each) for each in side] for side in samples])
        whole = np.array([0, len(model.series)])
        sums = [
            self._sum_powers(model, keep, origins, whole)
            for keep, origins in zip(keeps.values(), medians.T, strict=True)
        ]
        return _summaries([Filtered(side) for side in samples], medians, np.concatenate(sums).T)

    def _resampled(
        self, model: SortedSeries, keep: NDArray, weeks: NDArray, weights: NDArray
    ) -> Iterator[Summary]:
        numbers = weeks.astype(np.uint32)
        sides = [(side.kept(keep), side.kept(keep, numbers)) for side in (self._tower, model)]
        medians = np.array([_median(values) for values, _ in sides])
        starts = weeks.searchsorted(np.arange(weights.shape[1] + 1))
        sums = np.einsum("dw,ws->sd", weights, self._sum_powers(model, keep, medians, starts))
        tower_range = float(np.ptp(sides[0][0]))
        samples = [Resampled(*side, weights, tower_range) for side in sides]
        yield from _summaries(samples, medians, sums)

    def _sum_powers(
        self, model: SortedSeries, keep: NDArray, origins: NDArray, starts: NDArray
    ) -> NDArray:
        sums, edges = np.empty((len(starts) - 1, 12)), starts.astype(np.uint32)
        loops.sum_powers(
            self._tower.series, model.series, origins[0], origins[1], keep, edges, sums
        )
        return sums


def _digest(*arrays: NDArray) -> bytes:
    return sha1(b"".join(each.tobytes() for each in arrays), usedforsecurity=False).digest()


def _median(ordered: NDArray) -> float:
    """Powers are summed about it, so that neither an offset nor a wild value costs precision."""
    return float(ordered[len(ordered) // 2])


class _Side:
    """The tower or the model. Each attribute has a value for each sample."""

    def __init__(
        self, samples: Filtered | Resampled, n: NDArray, origin: NDArray, powers: NDArray
    ) -> None:
        self.points = samples.points
        quantiles = _quantiles(samples, n, (0, 0.05, 0.25, 0.75, 0.95, 1))
        self.least, self.p5, p25, p75, self.p95, self.most = quantiles
        first, second, third, fourth = powers
        shift = first / n
        self.mean = (origin + shift).clip(self.least, self.most)
        # Rounding must not give a constant series a spread.
        self.varies = self.most > self.least
        self.squares, self.cubes, self.fourths = self.varies * np.array([
            (second - shift * first).clip(0),
            third - shift * (3 * second - 2 * shift * first),
            fourth - shift * (4 * third - shift * (6 * second - 3 * shift * first)),
        ])  # fmt: skip
        self.bandwidth = bandwidth(np.sqrt(self.squares / (n - 1)), p75 - p25, self.mean, n)

    def deviations(self) -> NDArray:
        pairs = zip(self.points, self.mean.tolist(), strict=True)
        return self.varies * [loops.sum_deviations(*points, mean) for points, mean in pairs]


def _quantiles(samples: Filtered | Resampled, n: NDArray, shares: tuple[float, ...]) -> NDArray:
    """Share by sample, linearly interpolated."""
    last = n[:, None] - 1
    rank, part = np.divmod(last * shares, 1)
    ranks = np.stack([rank, np.minimum(rank + 1, last)], axis=-1).reshape(len(n), -1)
    values = samples.at_ranks(ranks)
    return (values[:, ::2] + part * (values[:, 1::2] - values[:, ::2])).T


def _summaries(
    samples: Sequence[Filtered | Resampled], origins: NDArray, sums: NDArray
) -> Iterator[Summary]:
    """From the tower's and the model's samples, and the rows of `loops.sum_powers` for each."""
    n, (products, absolute_errors, squared_errors) = sums[0], sums[9:]
    tower = _Side(samples[0], n, origins[0], sums[1:5])
    model = _Side(samples[1], n, origins[1], sums[5:9])
    columns = {
        "observed_mean": tower.mean,
        "simulated_mean": model.mean,
        "observed_squares": tower.squares,
        "simulated_squares": model.squares,
        "products": products - sums[1] * sums[5] / n,
        "absolute_errors": absolute_errors,
        "observed_deviations": tower.deviations(),
        "observed_p5": tower.p5,
        "simulated_p5": model.p5,
        "observed_p95": tower.p95,
        "simulated_p95": model.p95,
        "shared_density": _shared_density(tower, model, n),
        "squared_errors": squared_errors,
        "observed_cubes": tower.cubes,
        "observed_fourths": tower.fourths,
        "simulated_cubes": model.cubes,
        "simulated_fourths": model.fourths,
    }
    numbers = (columns[field].tolist() for field in Summary._fields[1:])
    return map(Summary._make, zip(n.astype(int).tolist(), *numbers, strict=True))


def _shared_density(tower: _Side, model: _Side, n: NDArray) -> NDArray:
    """NaN where it is undefined."""
    # At most one observed range to either side, or a wild value would coarsen the grid.
    reach = tower.most - tower.least
    low = model.least.clip(tower.least - reach, tower.least)
    high = model.most.clip(tower.most, tower.most + reach)
    curves = [density(side.points, n, side.bandwidth, low, high) for side in (tower, model)]
    shared = np.minimum(*curves).sum(axis=1) * (high - low) / POINTS
    return np.where((n >= OVERLAP_MINIMUM) & tower.varies, shared, np.nan)
