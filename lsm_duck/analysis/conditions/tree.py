"""A regression tree on drivers that are already in bins, so that it needs sums and no sorting."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lsm_duck.metrics.loops import group_sums


class Split(NamedTuple):
    """The timesteps whose bin of a driver is below `cut`, and the others."""

    driver: int
    cut: int
    sides: tuple[NDArray[np.intp], NDArray[np.intp]]


class Tree:
    """`bins` has a row for each driver, and `targets` one for each thing to be predicted."""

    def __init__(
        self, bins: NDArray[np.uint8], targets: NDArray, weight: NDArray, least_share: float
    ) -> None:
        self._bins, self._size = bins, int(bins.max()) + 1
        self._terms = np.stack([np.ones(len(weight)), weight, *(weight * targets)])
        self._fewest = math.ceil(least_share * len(weight))

    def split(self, rows: NDArray[np.intp]) -> Split | None:
        """The one that leaves the least weighted sum of squares about each side's means."""
        sums = np.array([group_sums(own, self._size, self._terms, rows) for own in self._bins])
        # Term by driver by bin: the sums up to and including that bin, and those beyond it.
        below = sums.cumsum(axis=1).transpose(2, 0, 1)
        above = below[..., -1:] - below
        allowed = np.minimum(below[0], above[0]) >= self._fewest
        if not allowed.any():
            return None
        # A side may have no weight, as at night for a flux that is then always zero.
        least = 1e-12 * below[1].max()
        explained = sum((s[2:] ** 2).sum(axis=0) / s[1].clip(least) for s in (below, above))
        explained = np.where(allowed, explained, -1)
        # Of drivers that part the timesteps alike, the first is taken, whatever the rounding.
        is_best = explained >= (1 - 1e-10) * explained.max()
        driver, last = divmod(int(is_best.argmax()), self._size)
        # Halfway across the empty bins between the sides.
        cut = last + 1 + (1 + int(sums[driver, last + 1 :, 0].nonzero()[0][0])) // 2
        is_below = self._bins[driver].take(rows) < cut
        return Split(driver, cut, (rows.compress(is_below), rows.compress(~is_below)))
