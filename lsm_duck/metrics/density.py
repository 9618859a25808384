"""Gaussian kernel densities, computed as R's `density` does. Arrays end in the samples."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from lsm_duck.metrics import loops

POINTS = 2048
# Beyond nine bandwidths the kernel is below the precision of a double.
_REACH = 9
# Their grids stay in the processor's cache.
SAMPLES_AT_ONCE = 12

# Values in rising order, and how many timesteps each stands for: one, if None.
Points = tuple[NDArray, NDArray | None]


def bandwidth(sd: NDArray, iqr: NDArray, mean: NDArray, n: NDArray) -> NDArray:
    """Silverman's rule, with R's fallbacks for a series without spread."""
    spread = np.minimum(sd, iqr / 1.34)
    for fallback in (sd, np.abs(mean), 1):
        spread = np.where(spread > 0, spread, fallback)
    return 0.9 * spread * n**-0.2


def shared_area(
    sides: Sequence[Sequence[Points]], n: NDArray, width: NDArray, low: NDArray, high: NDArray
) -> NDArray:
    """Under both of two sides' densities, read at `POINTS` points from `low` to `high`.

    `width` has a row for each side. Values beyond the ends count, but add no density.
    """
    span = high - low + 8 * width
    step = span / (POINTS - 1)
    grids = np.stack(np.broadcast_arrays(low, high, low - 4 * width, step), axis=-1)
    sums = np.empty(len(n))
    for start in range(0, len(n), SAMPLES_AT_ONCE):
        some = slice(start, start + SAMPLES_AT_ONCE)
        mass = np.zeros((2, len(n[some]), POINTS))
        for samples, own, rows in zip(sides, grids[:, some].tolist(), mass, strict=True):
            for points, grid, row in zip(samples[some], own, rows, strict=True):
                least, most, first, gap = grid
                loops.bin_linearly(*points, least, most, first, gap, row)
        widths = (width / step)[:, some]
        curves = _smoothed(mass, widths, (step * n)[:, some])
        loops.sum_lower(curves, 4 * widths, ((high - low) / span)[:, some].copy(), sums[some])
    return sums * (high - low) / POINTS


def _smoothed(mass: NDArray, width: NDArray, total: NDArray) -> NDArray:
    # The grid's margins are eight bandwidths in all, so the FFT needs no padding against wrapping.
    spectrum, kernel = np.fft.rfft(mass), _kernel_spectrum(width) / total[..., None]
    spectrum[..., : kernel.shape[-1]] *= kernel
    spectrum[..., kernel.shape[-1] :] = 0
    return np.fft.irfft(spectrum, out=mass)


def _kernel_spectrum(width: NDArray) -> NDArray:
    """Of a Gaussian that is `width` grid steps wide and sums to 1, as far as any has one."""
    # Sampled finely enough, it has the spectrum of the continuous one.
    spread, narrow = POINTS / (2 * np.pi * width), width <= 3
    highest = POINTS // 2 if narrow.any() else int(_REACH * spread.max())
    spectrum = _gaussian(np.arange(highest + 1), spread)
    if narrow.any():
        kernel, lags = np.zeros((narrow.sum(), POINTS)), np.arange(-3 * _REACH, 3 * _REACH + 1)
        kernel[:, lags] = _gaussian(lags, width[narrow])
        spectrum[narrow] = np.fft.rfft(kernel).real / kernel.sum(axis=1, keepdims=True)
    return spectrum


def _gaussian(x: NDArray, width: NDArray) -> NDArray:
    # Cut off, since an exponential that underflows is slow.
    return np.exp(-0.5 * np.minimum(np.abs(x) / width[..., None], 2 * _REACH) ** 2)
