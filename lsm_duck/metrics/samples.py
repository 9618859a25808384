"""A series, and the parts of it that filters keep, in time order and sorted."""

from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lsm_duck.metrics.density import bandwidth, density


def total(values: NDArray[np.float64]) -> float:
    """Twice as fast as `sum`, whose care is not needed for float32 data in doubles."""
    return float(np.einsum("i->", values))


class Sample:
    """Two or more values of one series. Whatever does not need a partner is computed once."""

    def __init__(self, values: NDArray[np.float32], ordered: NDArray[np.float32]) -> None:
        self.ordered, self.n = ordered.astype(np.float64), len(values)
        self.mean = total(self.ordered) / self.n
        self.centred = values.astype(np.float64)
        self.centred -= self.mean
        self.squares = float(self.centred @ self.centred)
        self.p5, self.p25, self.p75, self.p95 = map(self._quantile, (0.05, 0.25, 0.75, 0.95))
        self._densities: dict[tuple[float, float], NDArray[np.float64]] = {}

    def _quantile(self, share: float) -> float:
        index, weight = divmod(share * (self.n - 1), 1)
        below, above = self.ordered[int(index) : int(index) + 2].tolist()
        return below + weight * (above - below)

    @cached_property
    def deviations(self) -> float:
        """The sum of absolute deviations from the mean."""
        below = self.ordered[: self.ordered.searchsorted(self.mean)]
        return 2 * (len(below) * self.mean - total(below))

    @cached_property
    def cubes_and_fourths(self) -> tuple[float, float]:
        squared = self.centred * self.centred
        return float(squared @ self.centred), float(squared @ squared)

    def density(self, low: float, high: float) -> NDArray[np.float64]:
        if (low, high) not in self._densities:
            sd = (self.squares / (self.n - 1)) ** 0.5
            width = bandwidth(sd, self.p75 - self.p25, self.mean, self.n)
            self._densities[low, high] = density(self.ordered, width, low, high)
        return self._densities[low, high]


class Series:
    """One flux at one site, as float32 with NaN where it is missing.

    With `many_samples` it is sorted once, and each sample is picked from that order; this pays
    from about eight samples on. Polars does the picking, thirty times as fast as NumPy.
    """

    def __init__(self, values: NDArray[np.float32], many_samples: bool = False) -> None:
        self.present = ~np.isnan(values)
        self._values = pl.Series(values)
        self._many_samples = many_samples

    @cached_property
    def _sorted(self) -> tuple[NDArray[np.int64], pl.Series]:
        order = _argsort(self._values.to_numpy())
        return order, pl.Series(self._values.to_numpy().take(order))

    def sample(self, keep: NDArray[np.bool_]) -> Sample:
        """`keep` picks two or more values, none of them missing."""
        values = self._values.filter(pl.Series(keep)).to_numpy()
        if not self._many_samples:
            return Sample(values, np.sort(values))
        order, ordered = self._sorted
        return Sample(values, ordered.filter(pl.Series(keep.take(order))).to_numpy())


def _argsort(values: NDArray[np.float32]) -> NDArray[np.int64]:
    """Sort each value with its index in one integer: twice as fast as `np.argsort`."""
    bits = values.view(np.int32)
    # Negative floats order backwards as integers, unless their other 31 bits are flipped.
    keys = (bits ^ ((bits >> 31) & 0x7FFFFFFF)).astype(np.int64)
    keys <<= 32
    keys |= np.arange(len(values))
    keys.sort()
    keys &= 0xFFFFFFFF
    return keys
