"""Sums by site and week over every timestep, and the figures that follow from them."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lsm_duck.analysis.selections import FEW_SITES
from lsm_duck.diagnosis.confirmation import LEAST_TIMESTEPS
from lsm_duck.diagnosis.contest import Errors
from lsm_duck.diagnosis.results import Estimate, Figures
from lsm_duck.diagnosis.sources import Sources
from lsm_duck.metrics.resampling import (
    block_weights,
    interval,
    percentage_interval,
    resampled_ratios,
)


class Sums(NamedTuple):
    """Each has one value per timestep, or per week or site once summed."""

    n: NDArray
    judged: NDArray
    losses: NDArray
    reference_losses: NDArray
    error: NDArray
    reference_error: NDArray
    absolute: NDArray
    reference_absolute: NDArray

    @classmethod
    def of(cls, errors: Errors) -> "Sums":
        own, rivals = np.abs(errors.own), np.abs(errors.rivals)
        return cls(
            errors.counted,
            ~np.isnan(errors.bar),
            own > errors.bar,
            rivals[0] > errors.bar,
            errors.own,
            errors.rivals.mean(axis=0),
            own,
            rivals.mean(axis=0),
        )

    @property
    def excess(self) -> NDArray:
        return self.absolute - self.reference_absolute

    def by_week(self, weeks: NDArray, keep: NDArray[np.bool_]) -> "Sums":
        rows = slice(None) if keep.all() else np.flatnonzero(keep)
        kept = weeks[rows]
        starts = np.flatnonzero(np.diff(kept, prepend=kept[:1] - 1))
        return Sums(*(np.add.reduceat(values[rows], starts, dtype=np.float64) for values in self))


def estimate(value: float, draws: NDArray, blocks: int, resampled: str) -> Estimate:
    return _within(value, interval(draws, blocks), blocks, resampled)


def _within(value: float, ends: tuple[NDArray, NDArray], blocks: int, resampled: str) -> Estimate:
    low, high = map(float, ends)
    return Estimate(value) if np.isnan(low) else Estimate(value, low, high, resampled, blocks)


@lru_cache(maxsize=256)
def _weights(blocks: int, resamples: int, seed: int) -> NDArray[np.uint8]:
    """Drawing them costs far more than using them, and many sites have as many weeks."""
    return block_weights(blocks, resamples, seed).astype(np.uint8)


def pooled_ratio(numerators: NDArray, counts: NDArray, blocks: str, sources: Sources) -> Estimate:
    """From sums by block, where `blocks` says what a block is."""
    numerators, counts = numerators[counts > 0], counts[counts > 0]
    weights = _weights(len(counts), sources.resamples, sources.seed)
    draws = resampled_ratios(numerators, counts, weights)
    return estimate(float(numerators.sum() / counts.sum()), draws, len(counts), blocks)


def _loss_ratio(sums: Sums, blocks: str, sources: Sources) -> Estimate:
    losses, judged = sums.losses[sums.judged > 0], sums.judged[sums.judged > 0]
    ends = percentage_interval(
        losses, judged, _weights(len(judged), sources.resamples, sources.seed)
    )
    return _within(100 * float(losses.sum() / judged.sum()), ends, len(judged), blocks)


def figures(sites: Sequence[Sums], total: float, sources: Sources, versions: bool) -> Figures:
    """From each site's weekly sums. With `versions`, the reference is a model that can lose too."""
    by_site = Sums(*np.array([[values.sum() for values in site] for site in sites]).T)
    if np.count_nonzero(by_site.n >= LEAST_TIMESTEPS) >= FEW_SITES:
        sums, blocks = by_site, "sites"
    else:
        sums, blocks = Sums(*np.concatenate(sites, axis=1)), "weeks"
    n, judged = float(sums.n.sum()), float(sums.judged.sum())
    return Figures(
        n=int(n),
        n_sites=int(np.count_nonzero(by_site.n)),
        timesteps_pct=100 * n / total,
        loss_ratio=_loss_ratio(sums, blocks, sources) if judged else None,
        reference_loss_ratio=(
            100 * float(sums.reference_losses.sum()) / judged if judged and versions else None
        ),
        mean_error=float(sums.error.sum()) / n,
        reference_mean_error=float(sums.reference_error.sum()) / n,
        absolute_error=float(sums.absolute.sum()) / n,
        reference_absolute_error=float(sums.reference_absolute.sum()) / n,
        excess=pooled_ratio(sums.excess, sums.n, blocks, sources),
    )
