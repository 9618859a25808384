"""Seeded resampling of whole blocks, sites or weeks, since timesteps are far from independent."""

import zlib

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr, stdtrit


def site_generator(seed: int, site: str, *purpose: int) -> np.random.Generator:
    """Seeded by the site's name, so that other sites coming or going change nothing."""
    return np.random.default_rng([seed, zlib.crc32(site.encode()), *purpose])


def block_weights(blocks: int, resamples: int, seed: int) -> NDArray[np.float64]:
    """How often each block (column) is drawn in each resample (row)."""
    chances = np.full(blocks, 1 / blocks)
    return np.random.default_rng(seed).multinomial(blocks, chances, resamples).astype(np.float64)


def resampled_ratios(
    numerators: NDArray, denominators: NDArray, weights: NDArray
) -> NDArray[np.floating]:
    """The pooled ratio in each resample (last axis), from sums by block (last axis); else NaN."""
    with np.errstate(invalid="ignore", divide="ignore"):
        return (numerators @ weights.T) / (denominators @ weights.T)


def interval(draws: NDArray, blocks: NDArray | int) -> tuple[NDArray, NDArray]:
    """The 95 % interval along the last axis, skipping NaN; NaN with fewer than two blocks.

    Plain percentiles are too narrow with few blocks, so they are widened as Student's t widens
    a normal interval (Hesterberg's expanded percentile interval).
    """
    enough = np.maximum(blocks, 2)
    tail = ndtr(np.sqrt(enough / (enough - 1)) * stdtrit(enough - 1, 0.025))
    ordered = np.sort(draws, axis=-1)
    last = np.maximum(np.count_nonzero(~np.isnan(ordered), axis=-1) - 1, 0)
    first = np.floor(tail * last).astype(np.intp)
    low, high = (
        np.where(
            np.asarray(blocks) < 2,
            np.nan,
            np.take_along_axis(ordered, np.asarray(index)[..., None], axis=-1)[..., 0],
        )
        for index in (first, last - first)
    )
    return low, high


def resample_weeks(weeks: NDArray, generator: np.random.Generator) -> NDArray[np.intp]:
    """Row numbers of as many weeks as there are, drawn with replacement. `weeks` is sorted."""
    rows = np.split(np.arange(len(weeks)), np.flatnonzero(np.diff(weeks)) + 1)
    return np.concatenate([rows[index] for index in generator.integers(len(rows), size=len(rows))])
