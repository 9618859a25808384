"""Choosing an ensemble whose members make different errors."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray
from polars import col

from lsm_duck.empirical.experiments.contests import Trials, metrics_of, read_frame
from lsm_duck.empirical.experiments.designs import PLUMBER, models_of
from lsm_duck.metrics.ranks import ranks_by_group, site_ranks

MEMBERS = 10


def greedy_ensemble(table: str, trials: Trials, fluxes: Sequence[str]) -> pl.DataFrame:
    models = [model for model in models_of(table) if not trials[model].failure]
    values = metrics_of(models, trials)
    reasons = {model: "PLUMBER benchmark" for model in PLUMBER if model in models}
    candidates = values.filter(~col("model").is_in(PLUMBER))
    for model, won in _winners(candidates, models, fluxes).items():
        reasons[model] = f"best for {' and '.join(won)}"

    correlations = error_correlations([read_frame(trials[model].files[1]) for model in models])
    chosen = choose(correlations, [models.index(model) for model in reasons], MEMBERS)
    members = pl.DataFrame(
        {
            "model": [models[index] for index in chosen],
            "position": range(1, len(chosen) + 1),
            "reason": [reasons.get(models[index], "least correlated errors") for index in chosen],
            "error_correlation": [
                float(correlations[index, chosen[:place]].mean()) if place else np.nan
                for place, index in enumerate(chosen)
            ],
        }
    ).fill_nan(None)
    ranks = _overall_ranks(values.join(members, on="model", how="semi"))
    return members.join(ranks, on="model").sort("position", "flux")


def _overall_ranks(values: pl.DataFrame) -> pl.DataFrame:
    return ranks_by_group(site_ranks(values)).filter(col("metric_group") == "all")


def _winners(
    values: pl.DataFrame, models: Sequence[str], fluxes: Sequence[str]
) -> dict[str, list[str]]:
    """The models with the best mean rank for some flux. A tie goes to the first of `models`."""
    ranks, winners = _overall_ranks(values), dict[str, list[str]]()
    for flux in fluxes:
        best = ranks.filter(col("flux") == flux).filter(col("mean_rank") == col("mean_rank").min())
        if len(best):
            winners.setdefault(min(best["model"], key=models.index), []).append(flux)
    return winners


def error_correlations(errors: Sequence[pl.DataFrame]) -> NDArray:
    """Model by model, averaged over the fluxes, on the timesteps that all the models have."""
    matrices = []
    for flux in errors[0].columns:
        rows = np.stack([frame[flux].to_numpy() for frame in errors])
        rows = rows[:, ~np.isnan(rows).any(axis=0)]
        if rows.shape[1] > 1 and np.ptp(rows, axis=1).all():
            matrices.append(np.atleast_2d(np.corrcoef(rows)))
    return np.mean(matrices, axis=0) if matrices else np.full((len(errors),) * 2, np.nan)


def choose(correlations: NDArray, first: Sequence[int], size: int) -> list[int]:
    """Go on from `first`, each time with the lowest mean correlation to those chosen."""
    chosen = list(first)
    while len(chosen) < size:
        likeness = correlations[:, chosen].mean(axis=1)
        likeness[chosen] = np.nan
        if np.isnan(likeness).all():
            break
        chosen.append(int(np.nanargmin(likeness)))
    return chosen
