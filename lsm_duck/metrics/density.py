"""Gaussian kernel densities, computed as R's `density` does."""

import numpy as np
from numpy.typing import NDArray

POINTS = 2048
_STEPS = np.arange(POINTS, dtype=np.float64)
# Beyond nine bandwidths the kernel is below the precision of a double.
_REACH = 9


def bandwidth(sd: float, iqr: float, mean: float, n: int) -> float:
    """Silverman's rule, with R's fallbacks for a series without spread."""
    return 0.9 * (min(sd, iqr / 1.34) or sd or abs(mean) or 1) * n**-0.2


def density(
    ordered: NDArray[np.float64], width: float, low: float, high: float
) -> NDArray[np.float64]:
    """At `POINTS` points from `low` to `high`. Values outside them count, but add no density."""
    start, step = low - 4 * width, (high - low + 8 * width) / (POINTS - 1)
    inside = ordered[ordered.searchsorted(low) : ordered.searchsorted(high, "right")]
    if not len(inside):
        return np.zeros(POINTS)
    grid = start + step * _STEPS

    signals = np.zeros((2, POINTS))
    _bin_linearly(inside, grid, step, out=signals[0])
    half = np.exp(-0.5 * (_STEPS[: int(_REACH * width / step) + 1] * (step / width)) ** 2)
    kept = half[: POINTS // 2 + 1]
    signals[1, : len(kept)] = kept
    signals[1, POINTS - len(kept) + 1 :] = kept[:0:-1]
    # The grid's margins are eight bandwidths in all, so the FFT needs no padding against wrapping.
    mass, kernel = np.fft.rfft(signals)
    smooth = np.fft.irfft(mass * kernel.real)
    smooth *= 1 / ((2 * half.sum() - 1) * step * len(ordered))
    return np.interp(low + (high - low) / (POINTS - 1) * _STEPS, grid, smooth)


def _bin_linearly(
    ordered: NDArray[np.float64], grid: NDArray[np.float64], step: float, out: NDArray[np.float64]
) -> None:
    """Share each value between its two grid points, from each interval's count and sum."""
    starts = ordered.searchsorted(grid)
    starts[0], starts[-1] = 0, len(ordered)
    counts = starts[1:] - starts[:-1]
    filled = counts.nonzero()[0]
    counts = counts[filled]
    upper = (np.add.reduceat(ordered, starts[filled]) - counts * grid[filled]) / step
    out[filled] = counts - upper
    out[filled + 1] += upper
