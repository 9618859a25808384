"""The rectangle of two binned drivers in which a score is highest."""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

LEAST_SHARE, MOST_SHARE = 0.003, 0.6
# A rounder threshold, or none, is taken for this share of the merit.
PRICE_OF_ROUNDING = 0.005
COARSE_BINS = 10

Span = tuple[int, int]


class Box(NamedTuple):
    """On each driver, the bins from the first number to before the second."""

    x: Span
    y: Span
    merit: float


class Plane:
    """Running totals of timesteps and of their scores, so that any box costs four look-ups.

    A box's merit is its summed score over its size to the `power`. A strip is then worth adding
    to a box if its mean score is more than `power` times the box's.
    """

    def __init__(self, counts: NDArray, scores: NDArray, timesteps: int, power: float) -> None:
        self._totals = np.zeros((2, counts.shape[0] + 1, counts.shape[1] + 1))
        self._totals[:, 1:, 1:] = np.stack([counts, scores]).cumsum(1).cumsum(2)
        self._timesteps, self._power = timesteps, power

    def _merit(self, counts: NDArray, scores: NDArray) -> NDArray:
        share = counts / self._timesteps
        allowed = (share >= LEAST_SHARE) & (share <= MOST_SHARE)
        return np.where(allowed, scores, -np.inf) / np.where(allowed, share, 1) ** self._power

    def rough_box(self) -> Box:
        """The best of all boxes on a coarse grid."""
        xs, ys = _coarse(self._totals[0, :, -1]), _coarse(self._totals[0, -1])
        (x_start, x_stop), (y_start, y_stop) = xs[_spans(len(xs))], ys[_spans(len(ys))]
        strips = self._totals[:, x_stop] - self._totals[:, x_start]
        merits = self._merit(*(strips[:, :, y_stop] - strips[:, :, y_start]))
        x, y = np.unravel_index(merits.argmax(), merits.shape)
        return Box((x_start[x], x_stop[x]), (y_start[y], y_stop[y]), merits[x, y])

    def refined(self, box: Box) -> Box:
        """Take the best span of each driver in turn, until neither moves."""
        spans, merit = [box.x, box.y], box.merit
        for turn in range(8):
            axis = turn % 2
            strip = self._strip(axis, spans[1 - axis])
            starts, stops = _spans(strip.shape[1])
            merits = self._merit(*(strip[:, stops] - strip[:, starts]))
            if merits[best := merits.argmax()] > merit:
                spans[axis], merit = (starts[best], stops[best]), merits[best]
            elif turn:
                break
        return Box(spans[0], spans[1], merit)

    def rounded(self, box: Box, roundness: tuple[NDArray, NDArray]) -> Box:
        """Move each side to the roundest edge that does almost as well."""
        spans, merit = [box.x, box.y], box.merit
        for axis in (0, 1):
            strip = self._strip(axis, spans[1 - axis])
            for side in (0, 1):
                fixed = spans[axis][1 - side]
                merits = self._merit(*((strip - strip[:, [fixed]]) * (1 if side else -1)))
                near = np.flatnonzero(merits >= merit - PRICE_OF_ROUNDING * abs(merit))
                edge = near[np.lexsort((merits[near], roundness[axis][near]))[-1]]
                spans[axis], merit = (fixed, edge) if side else (edge, fixed), merits[edge]
        return Box(spans[0], spans[1], merit)

    def _strip(self, axis: int, across: Span) -> NDArray:
        totals = self._totals if axis == 0 else self._totals.swapaxes(1, 2)
        return totals[:, :, across[1]] - totals[:, :, across[0]]


def _coarse(running: NDArray) -> NDArray[np.intp]:
    """Edges that split the timesteps evenly, with one more near each end."""
    shares = np.concatenate([np.arange(1, COARSE_BINS) / COARSE_BINS, [0.03, 0.97]])
    return np.union1d([0, len(running) - 1], running.searchsorted(shares * running[-1]))


@cache
def _spans(edges: int) -> NDArray[np.intp]:
    return np.array(np.triu_indices(edges, 1))
