"""From a tower's and a model's series to the `Summary` of each sample of their timesteps."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_128_digest

from lsm_duck.core.variables import OVERLAP_MINIMUM
from lsm_duck.metrics import loops
from lsm_duck.metrics.density import bandwidth, shared_area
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
        # Likewise its latest resamples, which a model shares with its benchmarks.
        self._draws: tuple[bytes, Resampled] | None = None

    def summarise(
        self, simulated: NDArray, keeps: Sequence[NDArray] | None = None, name: str | None = None
    ) -> list[Summary]:
        """One for each of the boolean `keeps`, or one for all timesteps."""
        model, known = self._recall(simulated, name)
        paired = self._tower.present & model.present
        masks = [paired] if keeps is None else [paired & keep for keep in keeps]
        keys = list(map(xxh3_128_digest, masks))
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
        key = xxh3_128_digest(keep) + xxh3_128_digest(weights.astype(np.int16).tobytes())
        if key not in known:
            sizes = weights @ np.bincount(weeks[keep], minlength=weights.shape[1])
            rows = self._resampled(model, key, keep, weeks, weights[sizes >= 2])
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
        if new := [key for key in keeps if key not in self._latest]:
            self._latest = {key: own for key, own in self._latest.items() if key in keeps}
            self._latest |= zip(new, self._tower.samples([keeps[key] for key in new]), strict=True)
        samples = [self._latest[key] for key in keeps], model.samples(list(keeps.values()))
        medians = np.array([[_median(each) for each in side] for side in samples])
        whole = np.array([0, len(model.series)])
        sums = [
            self._sum_powers(model, keep, origins, whole)
            for keep, origins in zip(keeps.values(), medians.T, strict=True)
        ]
        return _summaries([Filtered(side) for side in samples], medians, np.concatenate(sums).T)

    def _resampled(
        self, model: SortedSeries, key: bytes, keep: NDArray, weeks: NDArray, weights: NDArray
    ) -> Iterator[Summary]:
        numbers = weeks.astype(np.uint32)
        observed, simulated = self._tower.kept(keep), model.kept(keep)
        tower_range = float(observed[-1] - observed[0])
        if not self._draws or self._draws[0] != key:
            tower_weeks = self._tower.kept(keep, numbers)
            self._draws = key, Resampled(observed, tower_weeks, weights, tower_range)
        own = Resampled(simulated, model.kept(keep, numbers), weights, tower_range)
        medians = np.array([_median(observed), _median(simulated)])
        starts = weeks.searchsorted(np.arange(weights.shape[1] + 1))
        sums = np.einsum("dw,ws->sd", weights, self._sum_powers(model, keep, medians, starts))
        yield from _summaries([self._draws[1], own], medians[:, None], sums)

    def _sum_powers(
        self, model: SortedSeries, keep: NDArray, origins: NDArray, starts: NDArray
    ) -> NDArray:
        sums, edges = np.empty((len(starts) - 1, 12)), starts.astype(np.uint32)
        loops.sum_powers(
            self._tower.series, model.series, origins[0], origins[1], keep, edges, sums
        )
        return sums


def _median(ordered: NDArray) -> float:
    """Powers are summed about it, so that neither an offset nor a wild value costs precision."""
    return float(ordered[len(ordered) // 2])


class _Sides:
    """Each attribute has the tower's row and the model's, and a column for each sample."""

    def __init__(
        self, samples: Sequence[Filtered | Resampled], n: NDArray, origins: NDArray, powers: NDArray
    ) -> None:
        self.points = [side.points for side in samples]
        quantiles = _quantiles(samples, n, (0, 0.05, 0.25, 0.75, 0.95, 1))
        self.least, self.p5, p25, p75, self.p95, self.most = quantiles
        first, second, third, fourth = powers.reshape(2, 4, -1).swapaxes(0, 1)
        shift = first / n
        self.mean = (origins + shift).clip(self.least, self.most)
        # Rounding must not give a constant series a spread.
        self.varies = self.most > self.least
        self.squares, self.cubes, self.fourths = self.varies * np.array([
            (second - shift * first).clip(0),
            third - shift * (3 * second - 2 * shift * first),
            fourth - shift * (4 * third - shift * (6 * second - 3 * shift * first)),
        ])  # fmt: skip
        self.bandwidth = bandwidth(np.sqrt(self.squares / (n - 1)), p75 - p25, self.mean, n)

    def tower_deviations(self) -> NDArray:
        pairs = zip(self.points[0], self.mean[0].tolist(), strict=True)
        return self.varies[0] * [loops.sum_deviations(*points, mean) for points, mean in pairs]

    def shared_density(self, n: NDArray) -> NDArray:
        """NaN where it is undefined."""
        (tower_least, model_least), (tower_most, model_most) = self.least, self.most
        # At most one observed range to either side, or a wild value would coarsen the grid.
        reach = tower_most - tower_least
        low = model_least.clip(tower_least - reach, tower_least)
        high = model_most.clip(tower_most, tower_most + reach)
        shared = shared_area(self.points, n, self.bandwidth, low, high)
        return np.where((n >= OVERLAP_MINIMUM) & self.varies[0], shared, np.nan)


def _quantiles(
    samples: Sequence[Filtered | Resampled], n: NDArray, shares: tuple[float, ...]
) -> NDArray:
    """Share by side by sample, linearly interpolated."""
    last = n[:, None] - 1
    rank, part = np.divmod(last * shares, 1)
    ranks = np.stack([rank, np.minimum(rank + 1, last)], axis=-1).reshape(len(n), -1)
    values = np.array([side.at_ranks(ranks) for side in samples])
    return (values[..., ::2] + part * (values[..., 1::2] - values[..., ::2])).transpose(2, 0, 1)


def _summaries(
    samples: Sequence[Filtered | Resampled], origins: NDArray, sums: NDArray
) -> Iterator[Summary]:
    """From the tower's and the model's samples, and the rows of `loops.sum_powers` for each."""
    n, (products, absolute_errors, squared_errors) = sums[0], sums[9:]
    sides = _Sides(samples, n, origins, sums[1:9])
    columns = {
        f"{side}_{name}": getattr(sides, name)[row]
        for row, side in enumerate(("observed", "simulated"))
        for name in ("mean", "squares", "p5", "p95", "cubes", "fourths")
    } | {
        "products": products - sums[1] * sums[5] / n,
        "absolute_errors": absolute_errors,
        "squared_errors": squared_errors,
        "observed_deviations": sides.tower_deviations(),
        "shared_density": sides.shared_density(n),
    }
    numbers = (columns[field].tolist() for field in Summary._fields[1:])
    return map(Summary._make, zip(n.astype(int).tolist(), *numbers, strict=True))
