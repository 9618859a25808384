"""Figures and their intervals, from sums by site and week."""

from functools import lru_cache

import numpy as np
import polars as pl
from numpy.typing import NDArray
from polars import col

from lsm_duck.analysis.conditions.confirmation import LEAST_TIMESTEPS
from lsm_duck.analysis.selections import FEW_SITES
from lsm_duck.catalog.spec import Analysis
from lsm_duck.diagnosis.results import Figures
from lsm_duck.metrics.resampling import (
    block_weights,
    interval,
    percentage_interval,
    resampled_ratios,
)
from lsm_duck.metrics.verdicts import Estimate

_SUMS = col(
    *("n", "judged", "losses", "rival_losses"),
    *("error", "rival_error", "absolute", "rival_absolute", "departure"),
).sum()


def estimate(value: float, draws: NDArray, blocks: int, resampled: str) -> Estimate:
    return _within(value, interval(draws, blocks), blocks, resampled)


def _within(value: float, ends: tuple[NDArray, NDArray], blocks: int, resampled: str) -> Estimate:
    low, high = map(float, ends)
    return Estimate(value) if np.isnan(low) else Estimate(value, low, high, resampled, blocks)


@lru_cache(maxsize=256)
def _weights(blocks: int, resamples: int, seed: int) -> NDArray[np.uint8]:
    """Drawing them costs far more than using them, and many sites have as many weeks."""
    return block_weights(blocks, resamples, seed).astype(np.uint8)


def pooled_ratio(numerators: NDArray, counts: NDArray, blocks: str, analysis: Analysis) -> Estimate:
    """From sums by block, where `blocks` says what a block is."""
    weights = _weights(len(counts), analysis.resamples, analysis.seed)
    draws = resampled_ratios(numerators.astype(np.float64), counts.astype(np.float64), weights)
    return estimate(float(numerators.sum() / counts.sum()), draws, len(counts), blocks)


def _loss_ratio(sums: pl.DataFrame, blocks: str, analysis: Analysis) -> Estimate:
    losses, judged = sums.filter(col("judged") > 0).select("losses", "judged").to_numpy().T * 1.0
    weights = _weights(len(judged), analysis.resamples, analysis.seed)
    ends = percentage_interval(losses, judged, weights)
    return _within(100 * float(losses.sum() / judged.sum()), ends, len(judged), blocks)


def figures(tallies: pl.DataFrame, total: int, analysis: Analysis, versions: bool) -> Figures:
    """From rows of `tally`, out of `total` timesteps. With `versions`, the rival can lose too."""
    sums, blocks = tallies.group_by("site", maintain_order=True).agg(_SUMS), "sites"
    n_sites = len(sums)
    if (sums["n"] >= LEAST_TIMESTEPS).sum() < FEW_SITES:
        sums, blocks = tallies.group_by("site", "week", maintain_order=True).agg(_SUMS), "weeks"
    whole = sums.select(_SUMS).row(0, named=True)
    n, judged = whole["n"], whole["judged"]
    excess = (sums["absolute"] - sums["rival_absolute"]).to_numpy()
    return Figures(
        n=n,
        n_sites=n_sites,
        timesteps_pct=100 * n / total,
        loss_ratio=_loss_ratio(sums, blocks, analysis) if judged else None,
        reference_loss_ratio=100 * whole["rival_losses"] / judged if judged and versions else None,
        mean_error=whole["error"] / n,
        reference_mean_error=whole["rival_error"] / n,
        absolute_error=whole["absolute"] / n,
        reference_absolute_error=whole["rival_absolute"] / n,
        departure=whole["departure"] / n,
        excess=pooled_ratio(excess, sums["n"].to_numpy(), blocks, analysis),
    )
