"""Gaussian kernel densities, computed as R's `density` does. Arrays have a row for each sample."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from lsm_duck.metrics import loops

POINTS = 2048
# Beyond nine bandwidths the kernel is below the precision of a double.
_REACH = 9

# Values in rising order, and how many timesteps each stands for: one, if None.
Points = tuple[NDArray, NDArray | None]


def bandwidth(sd: NDArray, iqr: NDArray, mean: NDArray, n: NDArray) -> NDArray:
    """Silverman's rule, with R's fallbacks for a series without spread."""
    spread = np.minimum(sd, iqr / 1.34)
    for fallback in (sd, np.abs(mean), 1):
        spread = np.where(spread > 0, spread, fallback)
    return 0.9 * spread * n**-0.2


def density(
    samples: Iterable[Points], n: NDArray, width: NDArray, low: NDArray, high: NDArray
) -> NDArray:
    """At `POINTS` points from `low` to `high`. Values outside them count, but add no density."""
    span = high - low + 8 * width
    step = span / (POINTS - 1)
    mass = np.zeros((len(n), POINTS))
    grids = np.column_stack([low, high, low - 4 * width, step]).tolist()
    for (points, counts), (least, most, first, gap), row in zip(samples, grids, mass, strict=True):
        loops.bin_linearly(points, counts, least, most, first, gap, row)
    # The grid's margins are eight bandwidths in all, so the FFT needs no padding against wrapping.
    kernel = _kernel_spectrum(width / step) / (step * n)[:, None]
    spectrum = np.fft.rfft(mass)
    spectrum[:, : kernel.shape[1]] *= kernel
    spectrum[:, kernel.shape[1] :] = 0
    loops.interpolate(np.fft.irfft(spectrum), 4 * width / step, (high - low) / span, mass)
    return mass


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
    return np.exp(-0.5 * np.minimum(np.abs(x) / width[:, None], 2 * _REACH) ** 2)
