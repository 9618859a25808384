"""An error budget in plain sentences. The frames are one model's rows of the lake's tables."""

import numpy as np
import polars as pl
from polars import col

from lsm_duck.analysis.budget import ENERGY

PARTS = {
    "bias": "a steady bias at each site",
    "seasonal": "the seasonal course",
    "daily": "changes from day to day",
    "diurnal": "the shape of the daily cycle",
    "rest": "changes within the day that follow no cycle",
    "available": "the energy that they share (their sum)",
    "partition": "how the energy is split between them",
}
# A smaller lag goes unmentioned, as does one that fewer than this share of the sites have.
LEAST_MINUTES, LEAST_AGREEMENT = 10, 0.7
# A part is named from this share of the excess or, without one, of the best models' error.
LEAST_NAMED_PCT, LEAST_BEHIND_PCT = 15, 2


def pooled(budget: pl.DataFrame) -> pl.DataFrame:
    """By flux and component: n, mse and best_mse over all sites."""
    means = (col("mse", "best_mse") * col("n")).sum() / col("n").sum()
    return budget.group_by("flux", "component", maintain_order=True).agg(col("n").sum(), means)


def median_lag(flux: str, peaks: pl.DataFrame) -> float | None:
    lags = peaks.filter(flux=flux)["lag_minutes"].to_numpy()
    return float(np.median(lags)) if len(lags) else None


def budget_sentences(flux: str, budget: pl.DataFrame, peaks: pl.DataFrame) -> list[str]:
    """Up to three, and none if the model lacks the flux. `flux` may be `Qle+Qh`."""
    parts = pooled(budget).filter(flux=flux)
    if parts.is_empty():
        return []
    own, best = parts.select(col("mse", "best_mse").sum()).row(0)
    subject = "For Qle and Qh together" if flux == ENERGY else f"For {flux}"
    size = f"{own / best:,.2f} times the best models'" if best > 0 else "more than the best models'"
    sentences = [f"{subject}, the mean squared error is {size}."]
    excess = parts.select("component", excess=col("mse") - col("best_mse")).filter(
        col("excess") > 0
    )
    shares = excess.with_columns(excess=100 * col("excess") / col("excess").sum())
    named = [
        f"{share:.0f} % {'lies ' * (place == 0)}in {PARTS[component]}"
        for place, (component, share) in enumerate(shares.sort("excess", descending=True).rows())
        if share >= LEAST_NAMED_PCT
    ]
    if own > best:
        listed = " and ".join(filter(None, (", ".join(named[:-1]), named[-1])))
        sentences.append(f"Of the excess, {listed}.")
    elif behind := [
        PARTS[name] for name, more in excess.rows() if 100 * more > LEAST_BEHIND_PCT * best
    ]:
        sentences.append(f"It is behind them only in {' and in '.join(behind)}.")
    return [*sentences, *_peak_sentences(flux, peaks)]


def _peak_sentences(flux: str, peaks: pl.DataFrame) -> list[str]:
    lag, lags = median_lag(flux, peaks), peaks.filter(flux=flux)["lag_minutes"]
    if lag is None or abs(lag) < LEAST_MINUTES:
        return []
    alike, way = int((lags * lag > 0).sum()), "late" if lag > 0 else "early"
    if alike < LEAST_AGREEMENT * len(lags):
        return []
    sites = f" at {alike} of {len(lags)} sites, typically" if len(lags) > 1 else ""
    return [f"{flux} peaks {way}{sites} by {abs(lag):.0f} minutes."]
