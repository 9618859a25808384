"""The few numbers about one run that the guards weigh. All come from a sample, for speed."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from lsm_duck.core.variables import FLUXES
from lsm_duck.ingest.time.clock import DAY
from lsm_duck.ingest.time.placing import Axis, sample_rows

# Beyond these, a value is not weather. Real towers pass 1,000 W/m2.
WILD = {name: float(flux.possible[1]) for name, flux in FLUXES.items()}
FEWEST = 48
HEAT = ("Qle", "Qh")


def weigh(
    modelled: dict[str, NDArray], observed: dict[str, NDArray], axis: Axis, rows: NDArray
) -> dict[str, Any]:
    """`modelled` may hold SWdown beside the fluxes; `rows` is the sample."""
    evidence: dict[str, Any] = {}
    tamed = {}
    for flux in filter(modelled.__contains__, WILD):
        own, seen = modelled[flux][rows].astype(np.float64), observed[flux][rows]
        if np.count_nonzero(np.isfinite(own + seen)) < 4 * FEWEST:
            # A run or a tower that is mostly gaps needs a sample of its own.
            shared = np.flatnonzero(~np.isnan(modelled[flux] + observed[flux]))
            shared = shared[sample_rows(shared, 0, len(shared))]
            evidence[flux] = _compare(modelled[flux][shared], observed[flux][shared])
        else:
            evidence[flux] = _compare(own, seen)
        if flux in HEAT:
            tamed[flux] = np.minimum(np.maximum(own, -WILD[flux]), WILD[flux])
    angle = (rows * axis.step % DAY) * np.float32(2 * np.pi / DAY)
    waves = np.stack([np.cos(angle.astype(np.float32)), np.sin(angle.astype(np.float32))])
    phases: list[tuple[str, Any, Any]] = []
    if tamed:
        seen = sum(observed[flux][rows] for flux in tamed)
        seen = observed["SWdown"][rows] if np.isnan(seen).all() else seen
        phases.append((" + ".join(tamed), sum(tamed.values()), seen))
    if "SWdown" in modelled:
        phases.append(("SWdown", modelled["SWdown"][rows], observed["SWdown"][rows]))
    lags = {name: _lag_hours(own, seen, waves) for name, own, seen in phases}
    return evidence | {"lags": {name: lag for name, lag in lags.items() if lag is not None}}


def _paired(own: NDArray, seen: NDArray) -> NDArray | slice:
    total = own + seen
    return np.isfinite(total) if not np.isfinite(total.sum()) else slice(None)


def _compare(own: NDArray, seen: NDArray) -> dict[str, float]:
    both = _paired(own, seen)
    pair = np.array([own[both], seen[both]], np.float64)
    count = pair.shape[1]
    if count < FEWEST:
        return {}
    ranks = [int(share * (count - 1)) for share in (0.02, 0.05, 0.5, 0.95, 0.98)]
    quantiles = np.sort(pair.astype(np.float32))[:, ranks]
    (_, low, mid, high, _), (_, seen_low, seen_mid, seen_high, _) = quantiles.tolist()
    if seen_high == seen_low:
        return {}
    if high == low:
        return {"spread": 0.0}
    clipped = np.minimum(np.maximum(pair, quantiles[:, :1]), quantiles[:, -1:])
    size = np.abs(pair[0])
    measures = {
        "spread": (high - low) / (seen_high - seen_low),
        "corr": _correlation(clipped[0], clipped[1]),
        # Which way the long tail points: a flipped sign turns it, a shifted clock does not.
        "tail": (high + low - 2 * mid) / (high - low),
        "seen_tail": (seen_high + seen_low - 2 * seen_mid) / (seen_high - seen_low),
        "ordinary": np.count_nonzero((size > 0) & (size < 3 * max(seen_high, -seen_low))) / count,
        "peak": float(size.max()) / (high - low),
    }
    # Short, since every build reads them again.
    return {name: float(f"{value:.3g}") for name, value in measures.items()}


def _correlation(first: NDArray, second: NDArray) -> float:
    first, second = first - first.sum() / len(first), second - second.sum() / len(second)
    scale = float(first @ first) ** 0.5 * float(second @ second) ** 0.5
    return float(first @ second) / scale if scale else 0.0


def _lag_hours(own: NDArray, seen: NDArray, waves: NDArray) -> float | None:
    """How much later the model's daily cycle peaks; None unless both have a clear one."""
    both = _paired(own, seen)
    pair, waves = np.array([own[both], seen[both]], np.float64), waves[:, both]
    count = pair.shape[1]
    if count < FEWEST:
        return None
    pair -= pair.sum(1, keepdims=True) / count
    waves = waves - waves.sum(1, keepdims=True) / count
    # A least-squares fit of one daily wave, which gaps at night do not bias.
    (a, b), (_, d) = (waves @ waves.T).tolist()
    if a * d - b * b < 0.01 * count**2:
        return None
    moments = pair @ waves.T
    fits = moments @ np.array([[d, -b], [-b, a]]) / (a * d - b * b)
    if ((fits * moments).sum(1) <= 0.15 * (pair * pair).sum(1)).any():
        return None
    turn = complex(*fits[0]) / complex(*fits[1])
    return round(float(np.angle(turn)) * 12 / np.pi, 2)
