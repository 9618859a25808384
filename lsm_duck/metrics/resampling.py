"""Seeded resampling of whole blocks, sites or weeks, since timesteps are far from independent."""

import zlib
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

FEWEST_FOR_PERCENTILES = 5


def site_generator(seed: int, site: str, *purpose: int) -> np.random.Generator:
    """Seeded by the site's name, so that other sites coming or going change nothing."""
    return np.random.default_rng([seed, zlib.crc32(site.encode()), *purpose])


@lru_cache(maxsize=1)
def block_weights(blocks: int, resamples: int, seed: int) -> NDArray[np.float64]:
    """How often each block (column) is drawn in each resample (row)."""
    chances = np.full(blocks, 1 / blocks)
    weights = np.random.default_rng(seed).multinomial(blocks, chances, resamples).astype(np.float64)
    weights.flags.writeable = False
    return weights


def resampled_ratios(
    numerators: NDArray, denominators: NDArray, weights: NDArray
) -> NDArray[np.floating]:
    """The pooled ratio in each resample (last axis), from sums by block (last axis); else NaN."""
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.divide(numerators @ weights.T, denominators @ weights.T, dtype=np.float64)


def interval(draws: NDArray, blocks: NDArray | int) -> tuple[NDArray, NDArray]:
    """The 95 % interval along the last axis, skipping NaN; NaN with fewer than two blocks.

    Plain percentiles are too narrow with few blocks, so they are widened as Student's t widens
    a normal interval (Hesterberg's expanded percentile interval). No percentile can reach past
    the blocks themselves, so with very few of them the t interval is taken as it is.
    """
    # Only here, since most jobs want no interval and would wait a tenth of a second for SciPy.
    from scipy.special import ndtr, stdtrit

    blocks = np.asarray(blocks)
    enough = np.maximum(blocks, 2)
    reach = np.sqrt(enough / (enough - 1)) * stdtrit(enough - 1, 0.975)
    ordered = np.sort(draws, axis=-1)
    counted = np.count_nonzero(~np.isnan(ordered), axis=-1)
    last = np.maximum(counted - 1, 0)
    first = np.floor(ndtr(-reach) * last).astype(np.intp)
    low, high = (
        np.take_along_axis(ordered, np.asarray(index)[..., None], axis=-1)[..., 0]
        for index in (first, last - first)
    )
    if (few := (blocks < FEWEST_FOR_PERCENTILES) & (counted > 0)).any():
        centre = np.nanmean(ordered[few], axis=-1)
        half = np.broadcast_to(reach, few.shape)[few] * np.nanstd(ordered[few], axis=-1)
        low[few], high[few] = (
            np.minimum(low[few], centre - half),
            np.maximum(high[few], centre + half),
        )
    return np.where(blocks < 2, np.nan, low), np.where(blocks < 2, np.nan, high)


def percentage_interval(hits: NDArray, n: NDArray, weights: NDArray) -> tuple[NDArray, NDArray]:
    """For 100 × hits / n, from counts by block (last axis).

    Blocks that happen to agree cannot make it narrower than independent timesteps would
    (Wilson's interval).
    """
    # Counts up to 16 million are exact in float32, which multiplies twice as fast.
    draws = resampled_ratios(*(each.astype(np.float32) for each in (hits, n, weights)))
    low, high = interval(draws, np.count_nonzero(n, axis=-1))
    hits, n, z2 = hits.sum(axis=-1), n.sum(axis=-1), 1.96**2
    centre = (hits + z2 / 2) / (n + z2)
    half = np.sqrt(z2 * (hits * (n - hits) / n + z2 / 4)) / (n + z2)
    low, high = np.minimum(low, centre - half), np.maximum(high, centre + half)
    return 100 * low.clip(0, 1), 100 * high.clip(0, 1)


def week_weights(weeks: NDArray, seed: int, site: str, draws: range) -> tuple[NDArray, NDArray]:
    """Each timestep's week, counted from 0, and how often each draw (row) takes each week."""
    distinct, numbers = np.unique(weeks, return_inverse=True)
    count = len(distinct)
    drawn = (site_generator(seed, site, draw).integers(count, size=count) for draw in draws)
    return numbers, np.array([np.bincount(each, minlength=count) for each in drawn], np.float64)
