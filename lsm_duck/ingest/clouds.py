"""The one test of timing: fluxes follow passing clouds within a step, whatever their thermal lag.

It correlates the step-to-step changes of SWdown and of a flux, each less its mean daily course.
It may stop a build or leave out a tower's year, but it never moves data.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lsm_duck.core.variables import DAY

# The daily course is the mean over this many days, and lags are sought as far either way.
DAYS = 15
# At 29 real towers, no year of a tower or of an honest run had a weaker correlation than this.
FAINTEST = 0.14
# Daily means follow the sun much more closely.
FAINTEST_DAILY = 0.35
# A correlation that stands this high, and above those beside it, is not searched for a rival.
PLAIN = 0.3
# In fewer steps than this, chance could make it so.
FEWEST = 300
# Sunlight whose changes are smaller than this, in W/m2, has no clouds to follow.
CLEAR_SKY = 15.0
# Seconds of daylight in about two months.
LONG = 30 * DAY
# How many standard errors make a difference sure, given the many lags and stretches that are tried.
SURE = 4.0
# The steps by which one flux may be off the clouds. A plate in the soil feels them hours later.
_LEEWAY, _USUAL_LEEWAY = {"Qle": 1, "Qh": 1, "Qg": 8}, 3


class Verdict(NamedTuple):
    """How a flux answers the clouds over some stretch of time."""

    # The steps by which it follows them, if it surely does.
    lag: int | None = None
    # The correlation at that lag: negative if the flux falls when the sun comes out.
    correlation: float = 0.0
    # Whether it surely does not follow them when it should.
    failed: bool = False


def cloud_signal(values: NDArray, step: int) -> NDArray[np.float32]:
    """Changes from the last step, less their daily course and clipped; 0 where one is missing."""
    per_block = DAYS * DAY // step
    changes = np.full(-(-len(values) // per_block) * per_block, np.nan, np.float32)
    np.subtract(values[1:], values[:-1], out=changes[1 : len(values)])
    blocks = changes.reshape(-1, DAYS, DAY // step)
    unknown = np.flatnonzero(np.isnan(changes))
    changes[unknown] = 0
    slots = unknown // per_block * blocks.shape[2] + unknown % blocks.shape[2]
    days = DAYS - np.bincount(slots, minlength=changes.size // DAYS).reshape(len(blocks), 1, -1)
    blocks -= blocks.sum(1, keepdims=True) / np.maximum(days, 1, dtype=np.float32)
    changes[unknown] = 0
    sizes = np.abs(changes[:: 1 + 10 * (len(values) // 10_000)])
    sizes = np.sort(sizes[sizes > 0])
    limit = sizes[int(0.99 * len(sizes))] if len(sizes) else 0
    return changes.clip(-limit, limit, out=changes)[: len(values)]


def judge_timing(
    clouds: NDArray, signal: NDArray, step: int, on_time: range, plain: float = PLAIN
) -> Verdict:
    """Both series come from `cloud_signal`. `on_time` holds the lags that are not a fault."""
    if len(clouds) < DAY // step:
        return Verdict()
    (lag,), (correlation,) = _near_peaks(clouds, signal, len(clouds), on_time)
    if abs(correlation) > plain and len(clouds) > FEWEST:
        return Verdict(int(lag), float(correlation))

    # A gap in either series must not dilute the other.
    shared = (clouds != 0) & (signal != 0)
    sizes = _norm(clouds * shared), _norm(signal * shared)
    if not (scale := sizes[0] * sizes[1]) or sizes[0] < CLEAR_SKY * shared.sum() ** 0.5:
        return Verdict()
    lags, correlations = _cross_correlate(clouds, signal, DAYS * DAY // step)
    strengths = np.abs(correlations) / scale
    peak = int(strengths.argmax())
    best = strengths[(lags >= on_time.start) & (lags < on_time.stop)].max()
    found = Verdict(int(lags[peak]), float(correlations[peak] / scale))
    # Standard errors, each at its own lag: two cloudy days in a clear month may match by chance.
    noise, peak_noise = (
        _norm(np.multiply(*_paired(clouds, signal, lag))) / scale for lag in (0, int(lags[peak]))
    )
    if strengths[peak] > max(best + SURE * noise, 1.5 * best, (SURE + 1) * peak_noise):
        return found._replace(failed=True)
    if best > SURE * noise:
        return found if found.lag in on_time else Verdict()
    # An honest model can have a month in which it hardly follows the clouds, but not a season.
    is_long = shared.sum() * step > LONG
    return Verdict(
        failed=bool(is_long and best + 3 * noise < (FAINTEST_DAILY if step == DAY else FAINTEST))
    )


def doubtful_stretches(
    clouds: NDArray, signal: NDArray, length: int, on_time: range
) -> list[slice]:
    """The stretches of `length` steps that are not plainly on time. All are screened at once."""
    starts = np.arange(0, len(clouds), length)
    is_plain = np.zeros(len(starts), bool)
    if FEWEST < length <= len(clouds):
        _, correlations = _near_peaks(clouds, signal, length, on_time)
        is_plain[: len(correlations)] = np.abs(correlations) > PLAIN
    return [slice(start, start + length) for start in starts[~is_plain].tolist()]


def judge_alone(flux: str, clouds: NDArray, values: NDArray, step: int) -> Verdict:
    """One flux need not follow the clouds, so it fails only if it follows them at another time."""
    leeway = _LEEWAY.get(flux, _USUAL_LEEWAY)
    on_time = range(-leeway, leeway + 1)
    verdict = judge_timing(clouds, cloud_signal(values, step), step, on_time, FAINTEST)
    return verdict if abs(verdict.correlation) >= FAINTEST else Verdict()


def calendar_years(time: NDArray[np.datetime64]) -> dict[int, slice]:
    """The rows of each year."""
    first, last = time[[0, -1]].astype("datetime64[Y]")
    years = np.arange(first, last + 2)
    edges = np.searchsorted(time, years.astype(time.dtype)).tolist()
    return {
        int(str(year)): slice(low, high)
        for year, low, high in zip(years, edges, edges[1:], strict=False)
    }


def _near_peaks(
    clouds: NDArray, signal: NDArray, length: int, on_time: range
) -> tuple[NDArray, NDArray]:
    """For each whole stretch, the best lag and its correlation: 0 if a lag beside it is better."""
    lags, count = np.arange(on_time.start - 1, on_time.stop + 1), len(clouds) // length
    padded = np.zeros(len(signal) + len(lags), np.float32)
    padded[-lags[0] :][: len(signal)] = signal
    moved = np.ndarray((len(lags), count, length), "f4", padded, strides=(4, 4 * length, 4))
    stretches, own = clouds[: count * length].reshape(count, length), moved[-lags[0]]
    scales = np.sqrt(np.vecdot(stretches, stretches)) * np.sqrt(np.vecdot(own, own))
    correlations = np.vecdot(moved, stretches) / (scales + 1e-30)
    best = np.abs(correlations).argmax(0)
    return lags[best], correlations[best, np.arange(count)] * ((best > 0) & (best < len(lags) - 1))


def _norm(values: NDArray) -> float:
    return float(values @ values) ** 0.5


def _paired(clouds: NDArray, signal: NDArray, lag: int) -> tuple[NDArray, NDArray]:
    count = len(clouds) - abs(lag)
    return clouds[max(-lag, 0) :][:count], signal[max(lag, 0) :][:count]


def _cross_correlate(clouds: NDArray, signal: NDArray, reach: int) -> tuple[NDArray, NDArray]:
    reach = min(reach, len(clouds) // 2)
    # Lengths with small factors are quick to transform.
    size = min(base << ((len(clouds) + reach) // base).bit_length() for base in (4, 5, 6))
    spectra = np.fft.rfft([clouds, signal], size)
    lags = np.arange(-reach, reach + 1)
    return lags, np.fft.irfft(spectra[0].conj() * spectra[1], size)[lags]
