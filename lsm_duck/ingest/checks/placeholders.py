"""Values that stand where a flux should be: a constant, a stalled stretch, a recurring fill."""

from collections.abc import Container

import numpy as np
from numpy.typing import NDArray

from lsm_duck.core.variables import DRIVERS, FLUXES, HEAT, HOUR
from lsm_duck.ingest.dialects import record_of
from lsm_duck.ingest.formats.numbers import LARGEST
from lsm_duck.ingest.series import Values
from lsm_duck.ingest.subject import Subject

# Hours of changing sunlight through which one flux, or both heat fluxes at once, must stand still.
STALLED_ALONE, STALLED_TOGETHER = 16, 3
# A tower's gap-filling may hold a value for days, and so may output that is coarsely rounded:
# such output repeats its last value at this share of its other steps.
STALLED_LONG, ROUNDED = 200, 0.1
# A flux has faded to rest if, the day before, it came no further from that value than this share
# of its usual range. A soil that dries out does that, and a crash does not.
FADED = 0.03
# Sunlight, in W/m2, that any surface answers.
BRIGHT = 300


def leave_out_fills(values: Values, subject: Subject, among: Container[str] = FLUXES) -> None:
    """Before any averaging, which would hide them."""
    for name in [name for name in values if name.removesuffix("_cor") in among]:
        if fills := _recurring(name, values[name]):
            shown = " or ".join(f"{value:g}" for value in fills[:3])
            words = f"is exactly {shown} again and again, which looks like an undeclared fill value"
            subject.leave_out(values, name, np.isin(values[name], fills), "fill", words)


def _recurring(name: str, values: NDArray) -> list[float]:
    """Far-out values that recur exactly, and far more often than the values near them."""
    sample = np.unique(values[:: 1 + 6 * (len(values) // 4000)])
    sample = sample[~np.isnan(sample)]
    if len(sample) < 20:
        return []
    low, middle, high = sample[[len(sample) // 50, len(sample) // 2, -1 - len(sample) // 50]]
    outer = values.compress((values < low) | (values > high))
    outer.sort()
    least, most = record_of(name).possible
    # Nearly every series ends here: its outer values are all possible, and none comes thrice.
    if not outer.size or (
        least <= outer[0] and outer[-1] <= most and (outer[2:] > outer[:-2]).all()
    ):
        return []
    tails, counts = np.unique(outer, return_counts=True)
    reach = 0.1 * np.abs(tails - middle)
    first, last = np.searchsorted(tails, [tails - reach, tails + reach])
    totals = np.r_[0, counts.cumsum()]
    nearby = (totals[last] - totals[first] - counts) / np.maximum(last - first - 1, 1)
    impossible = (tails < least) | (tails > most)
    remote = (nearby == 0) & (
        np.abs(tails - middle) > 2.5 * np.where(tails < low, middle - low, high - middle)
    )
    # Weather repeats its extremes: one downpour may be spread over many steps.
    remote &= name not in DRIVERS
    recurs = (counts >= 3 - impossible + 5 * nearby) & (tails != 0) & (np.abs(tails) < LARGEST)
    # Gap-filling and regressions repeat values too, but not such as -99.9 or 888.
    return [
        value
        for value, far in zip(tails[recurs], (impossible | remote)[recurs], strict=True)
        if (far or _is_typed(value)) and _is_jumped_to(values, value, middle)
    ]


def _is_typed(value: float) -> bool:
    return abs(value) > 50 and len(set(f"{abs(value):.6g}".replace(".", ""))) == 1


def _is_jumped_to(values: NDArray, value: float, middle: float) -> bool:
    """A model that caps a flux comes to its cap by degrees."""
    held = values == value
    edges = np.flatnonzero(held[1:] != held[:-1])
    jumps = np.abs(values[edges] - values[edges + 1])
    jumps = jumps[~np.isnan(jumps)]
    return not jumps.size or bool(np.median(jumps) > 0.4 * abs(value - middle))


def leave_out_still_values(fluxes: Values, sunlight: NDArray, step: int, subject: Subject) -> None:
    """Placeholders that only the sunlight shows up, once the fluxes are on the tower's times."""
    _leave_out_still(fluxes, sunlight, step, subject)
    if subject.is_model:
        _leave_out_zeros(fluxes, sunlight, subject)


def _leave_out_zeros(fluxes: Values, sunlight: NDArray, subject: Subject) -> None:
    """Gaps that were filled with zeros. In bright sun, the heat fluxes are never both zero."""
    if not all(name in fluxes for name in HEAT):
        return
    zeros = np.logical_and.reduce([fluxes[name] == 0 for name in HEAT])
    if np.count_nonzero(sunlight[zeros] > BRIGHT) > max(2, 0.05 * np.count_nonzero(zeros)):
        words = "is exactly 0 where both heat fluxes are, even in full sun, like a fill value"
        for name in list(fluxes):
            subject.leave_out(fluxes, name, zeros & (fluxes[name] == 0), "fill", words)


def _leave_out_still(fluxes: Values, sunlight: NDArray, step: int, subject: Subject) -> None:
    """A flux that is a constant, and the stretches in which one has stopped varying."""
    still = {name: values[1:] == values[:-1] for name, values in fluxes.items()}
    still = {name: rows for name, rows in still.items() if rows.any()}
    if not still:
        return
    changing = np.abs(np.diff(sunlight)) > 20
    sunny_hours = np.r_[0, changing.cumsum()] * (step / HOUR)
    # At a long step, a few equal values in a row may be no more than rounding.
    alone, together = (max(n, 4 * step // HOUR) for n in (STALLED_ALONE, STALLED_TOGETHER))
    if not subject.is_model:
        alone = together = STALLED_LONG
    crashed = []
    if all(name in still for name in HEAT):
        both = np.logical_and.reduce([still[name] for name in HEAT])
        crashed = _stretches(both, sunny_hours, together)
    for name, same in still.items():
        values = fluxes[name]
        known = values[~np.isnan(values)]
        if np.count_nonzero(known == known[len(known) // 2]) > 0.99 * len(known) > 24:
            words = f"is always {known[len(known) // 2]:g}, which looks like a placeholder"
            subject.leave_out(fluxes, name, ~np.isnan(values), "constant", words)
            continue
        stalled = [rows for rows in crashed if same[rows.start : rows.stop - 1].mean() > 0.99]
        long = _stretches(same, sunny_hours, alone)
        held = sum(rows.stop - rows.start - 1 for rows in long)
        if np.count_nonzero(same) - held > ROUNDED * (len(known) - held):
            long = _stretches(same, sunny_hours, STALLED_LONG)
        stalled += [rows for rows in long if not _is_at_rest(name, values, rows, 24 * HOUR // step)]
        if stalled:
            mask = np.zeros(len(values), bool)
            for rows in stalled:
                mask[rows] = True
            words = f"stops varying and stays at {values[stalled[0].start]:g}, as after a crash"
            subject.leave_out(fluxes, name, mask, "stalled", words)


def _stretches(same: NDArray, sunny_hours: NDArray, hours: float) -> list[slice]:
    """The runs of equal values that last through so many hours of changing sunlight."""
    starts, ends = np.flatnonzero(np.diff(same, prepend=False, append=False)).reshape(-1, 2).T
    long = sunny_hours[ends] - sunny_hours[starts] >= hours
    return [slice(start, end + 1) for start, end in zip(starts[long], ends[long], strict=True)]


def _is_at_rest(name: str, values: NDArray, rows: slice, per_day: int) -> bool:
    level = values[rows.start]
    if abs(level) < 1e-3 and name in FLUXES and FLUXES[name].sign_shown_by == "itself":
        return True
    before = values[max(rows.start - per_day, 0) : rows.start]
    beside = before if rows.start >= per_day else values[rows.stop :][:per_day]
    others = values[np.isfinite(values) & (values != level)]
    usual = np.ptp(np.quantile(others, [0.05, 0.95])) if others.size else 0
    return bool(beside.size and np.fmax.reduce(np.abs(beside - level)) < FADED * usual)
