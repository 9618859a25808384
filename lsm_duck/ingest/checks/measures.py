"""Measure one flux of a run against the tower's. All comes from a sample, for speed."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray

from lsm_duck.core.variables import DAY, FLUXES
from lsm_duck.ingest.checks.evidence import FluxEvidence
from lsm_duck.ingest.quantities import Conversion
from lsm_duck.ingest.time.placing import sample_rows

FEWEST = 48
# The measures ignore the outer 2 % at each end, so fewer wild values than this do not touch them.
UNSTABLE_SHARE = 0.02
YEAR = 360 * DAY
# The years of three real models differ in size by 3.5 times at most, and none has a correlation
# below -0.2.
UNEVEN_SIZE, UNEVEN_SIGN = 100, 0.4


def wild_limit(flux: str) -> float:
    """Beyond this, a value is not weather."""
    return max(map(abs, FLUXES[flux].possible))


def measure(
    flux: str, own: NDArray, seen: NDArray, step: int, conversion: Conversion
) -> FluxEvidence:
    limit = wild_limit(flux)
    whole = -limit <= own.min() and own.max() <= limit
    missing = np.zeros(1, bool) if whole else np.isnan(own)
    wild = 0 if whole else np.count_nonzero(np.abs(own) > limit) / np.count_nonzero(~missing)
    gaps, where_worst = _count_gaps(own, seen, missing) if missing.any() else (0, 0)
    found = FluxEvidence(
        sign=conversion.sign,
        units_stated=conversion.units_stated,
        wild=float(wild),
        unstable=bool(wild > UNSTABLE_SHARE),
        gaps=gaps,
        gaps_where_worst=where_worst,
    )
    pair, stride = _shared_sample(own, seen)
    if pair.shape[1] < FEWEST:
        return found
    ends = np.sort(pair)[:, [int(share * (pair.shape[1] - 1)) for share in (0.02, 0.98)]]
    clipped = pair.clip(ends[:, :1], ends[:, 1:]).astype(np.float64)
    sizes = np.abs(ends).max(1)
    if sizes[0] < sizes[1]:
        # GPP may rest at zero nearly all the time, and still be in the right unit.
        sizes[0] = max(sizes[0], min(np.abs(pair[0]).max() / 3, sizes[1]))
    if not sizes.all():
        return found
    years = min(pair.shape[1] * stride * step // YEAR, pair.shape[1] // FEWEST)
    # Without its daily cycle, an honest flux can run against the tower's for a year.
    is_comparable = years > 1 and step < DAY and FLUXES[flux].sign_shown_by != "itself"
    if is_comparable and (what := _uneven(clipped, years)):
        found["uneven"] = what
    lean = clipped[0].sum() / (np.abs(clipped[0]).sum() or 1)
    clipped -= clipped.mean(1, keepdims=True)
    (a, b), (_, d) = clipped @ clipped.T
    found["size"], found["lean"] = _short(sizes[0] / sizes[1]), _short(lean)
    found["correlation"] = _short(b / (a * d) ** 0.5 if a * d else 0)
    # A wrong unit makes every value large, where an unstable run has ordinary ones or huge spikes.
    magnitudes = np.abs(pair[0])
    ordinary = np.mean((magnitudes > 0) & (magnitudes < 3 * sizes[1]))
    uniform = 3 < found["size"] < 1e12 and magnitudes.max() < 20 * sizes[0]
    if uniform and (abs(found["correlation"]) > 0.3 or ordinary < 0.2):
        found["unstable"] = False
    return found


def _uneven(pair: NDArray, years: int) -> Literal["sign", "size"] | None:
    """A run may be joined from files that were written in different ways."""
    parts = pair[:, : pair.shape[1] // years * years].reshape(2, years, -1)
    own, seen = np.abs(parts).mean(2) + 1e-30
    if (own / seen).max() > UNEVEN_SIZE * (own / seen).min():
        return "size"
    parts = parts - parts.mean(2, keepdims=True)
    correlations = parts.prod(0).mean(1) / (parts.std(2).prod(0) + 1e-30)
    return "sign" if min(-correlations.min(), correlations.max()) > UNEVEN_SIGN else None


def _short(value: float) -> float:
    """Since every build reads the evidence again."""
    return float(f"{value:.3g}")


def _shared_sample(own: NDArray, seen: NDArray) -> tuple[NDArray, int]:
    """The sample, and the number of steps that each of its values stands for."""
    rows = sample_rows(own, 0, len(own))
    if np.count_nonzero(~np.isnan(own[rows] + seen[rows])) < len(rows) / 2:
        # A run or a tower that is mostly gaps needs a sample of its own.
        rows = np.flatnonzero(~np.isnan(own + seen))
        rows = rows[sample_rows(rows, 0, len(rows))]
    pair = np.array([own[rows], seen[rows]])
    return pair.compress(~np.isnan(pair).any(0), 1), int(np.diff(rows).min(initial=len(own)))


def _count_gaps(own: NDArray, seen: NDArray, missing: NDArray) -> tuple[int, int]:
    """The model's last value stands in for the one that it lacks, and likewise at every step."""
    errors = np.abs(own[:-1] - seen[1:])
    known = ~np.isnan(errors)
    at_gaps, elsewhere = errors[known & missing[1:]], errors[known & ~missing[1:]]
    if not (at_gaps.size and elsewhere.size):
        return 0, 0
    return len(at_gaps), int(np.count_nonzero(at_gaps > np.quantile(elsewhere, 0.9)))
