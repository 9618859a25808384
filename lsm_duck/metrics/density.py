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

    # The grid's margins are eight bandwidths in all, so the FFT needs no padding against wrapping.
    spectrum = np.fft.rfft(_bin_linearly(inside, grid, step))
    kernel = _kernel_spectrum(width / step) / (step * len(ordered))
    smooth = np.fft.irfft(spectrum[: len(kernel)] * kernel, POINTS)
    return np.interp(low + (high - low) / (POINTS - 1) * _STEPS, grid, smooth)


def _kernel_spectrum(width: float) -> NDArray[np.float64]:
    """Of a Gaussian that is `width` grid steps wide and sums to 1, as far as it is not nil."""
    if width > 3:
        # Sampled this finely, it has the spectrum of the continuous one.
        spread = POINTS / (2 * np.pi * width)
        return np.exp(-0.5 * (_STEPS[: int(_REACH * spread) + 1] / spread) ** 2)
    kernel, lags = np.zeros(POINTS), np.arange(-3 * _REACH, 3 * _REACH + 1)
    kernel[lags] = np.exp(-0.5 * (lags / width) ** 2)
    return np.fft.rfft(kernel).real / kernel.sum()


def _bin_linearly(
    ordered: NDArray[np.float64], grid: NDArray[np.float64], step: float
) -> NDArray[np.float64]:
    """Share each value between its two grid points, from each interval's count and sum."""
    starts = ordered.searchsorted(grid)
    starts[0], starts[-1] = 0, len(ordered)
    counts = starts[1:] - starts[:-1]
    filled = counts.nonzero()[0]
    counts = counts[filled]
    upper = (np.add.reduceat(ordered, starts[filled]) - counts * grid[filled]) / step
    mass = np.zeros(POINTS)
    mass[filled] = counts - upper
    mass[filled + 1] += upper
    return mass
