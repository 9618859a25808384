"""Lay a series on a tower's axis, and find the shift at which two copies of SWdown agree."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from lsm_duck.catalog.spec import Stamp
from lsm_duck.core.variables import DAY, HOUR
from lsm_duck.ingest.formats.clock import from_noleap, to_noleap
from lsm_duck.ingest.records import Axis
from lsm_duck.ingest.series import Series

# Time zones reach 14 hours; a stamp adds one more step.
FURTHEST_ZONE = 14 * HOUR
STAMPS: tuple[Stamp, ...] = ("start", "middle", "end")


@dataclass(frozen=True)
class Placement:
    """How to read a series' stamps: where each lies in its step, and the seconds to add."""

    stamp: Stamp = "start"
    shift: int = 0

    def lead(self, series: Series) -> int:
        return STAMPS.index(self.stamp) * series.step // 2

    def offset(self, step: int) -> int:
        """The seconds from a stamp to the start of its step on the tower's clock."""
        return self.shift - STAMPS.index(self.stamp) * step // 2

    def span(self, series: Series) -> tuple[int, int]:
        """When the first step starts and the last one ends."""
        first, last = series.first - self.lead(series), series.last - self.lead(series)
        if series.noleap:
            first, last = from_noleap(first), from_noleap(last)
        return first + self.shift, last + series.step + self.shift

    def fits(self, series: Series, axis: Axis) -> bool:
        """Whether the steps begin where the axis's do."""
        return (series.first - self.lead(series) + self.shift - axis.start) % series.step == 0


def place(series: Series, name: str, placement: Placement, axis: Axis) -> NDArray[np.float32]:
    """Finer steps are averaged, and a step that lacks one of its parts is missing."""
    values, parts = series.values[name], axis.step // series.step
    if series.noleap:
        starts = axis.start + np.arange(axis.length) * axis.step
        return _gather(series, values, placement, starts, parts)
    skip = (axis.start - placement.span(series)[0]) // series.step
    count = axis.length * parts
    if skip >= 0 and skip + count <= series.length:
        fine = values[skip : skip + count]
    else:
        fine = np.full(count, np.nan, np.float32)
        held = values[max(skip, 0) : max(skip + count, 0)]
        fine[max(-skip, 0) :][: len(held)] = held
    return fine if parts == 1 else mean_of_parts(fine.reshape(-1, parts))


def match_sunlight(
    series: Series, sunlight: NDArray, axis: Axis, exactly: bool = False
) -> int | None:
    """The seconds to add to the stamps for the series' SWdown to be the tower's, step for step.

    None unless it is plainly a copy: a similar series is no proof of timing.
    """
    if "SWdown" not in series.values:
        return None
    first, last = Placement().span(series)
    rows = sample_rows(
        sunlight, (first - axis.start) // axis.step, (last - axis.start) // axis.step
    )
    starts, seen = axis.start + rows * axis.step, sunlight[rows]
    reach = FURTHEST_ZONE // series.step + 2
    base = (axis.start - series.first) % series.step
    shifts = sorted((base + np.arange(-reach, reach) * series.step).tolist(), key=abs)
    # Days counted from 1, or from a far origin in the wrong calendar.
    slips = [base + days * DAY - lead for days in (-1, 1, -2, 2) for lead in (0, series.step)]
    misfits = {}
    for shift in shifts if exactly else shifts + slips:
        own = _gather(
            series, series.values["SWdown"], Placement("start", shift), starts,
            axis.step // series.step,
        )  # fmt: skip
        both = np.isfinite(own) & np.isfinite(seen)
        if (seen[both] > 10).sum() >= 5 and np.ptp(seen[both]) > 10:
            misfits[shift] = np.abs(own - seen)[both].sum() / np.abs(seen[both]).sum()
            if misfits[shift] < 1e-4:
                return shift
    # Under clear skies one day's sunlight is nearly the next's, so a slip must be exact.
    best, *others = sorted(filter(misfits.__contains__, shifts), key=misfits.__getitem__) or [0]
    clear = others and misfits[best] < min(0.03, misfits[others[0]] / 3)
    return best if clear and not exactly else None


def sample_rows(values: NDArray, low: int, high: int, size: int = 1500) -> NDArray[np.int64]:
    """About `size` rows of low..high, spread over the seasons and over the hours of the day."""
    low, high = max(low, 0), min(high, len(values))
    stride = max((high - low) // size, 1)
    while np.gcd(stride, DAY) > 1:
        stride += 1
    return np.arange(low, high, stride)


def _gather(
    series: Series, values: NDArray, placement: Placement, starts: NDArray, parts: int
) -> NDArray[np.float32]:
    times = starts[:, None] + np.arange(parts) * series.step - placement.shift
    exists: NDArray | bool = True
    if series.noleap:
        local, exists_locally = to_noleap(times + placement.shift)
        times, exists = to_noleap(times)
        # Nothing tells on which clock the leap day was left out, so the hours between are not used.
        exists = exists & exists_locally & (local - placement.shift == times)
    rows = (times + placement.lead(series) - series.first) // series.step
    held = exists & (rows >= 0) & (rows < series.length)
    return mean_of_parts(np.where(held, values.take(rows, mode="clip"), np.nan))


def mean_of_parts(parts: NDArray) -> NDArray[np.float32]:
    """Of each row. It is missing if any of its parts is."""
    return parts.mean(1, np.float64).astype(np.float32)
