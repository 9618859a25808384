"""Round thresholds on the drivers, in words and in SQL."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from lsm_duck.core.variables import display_unit

# About one threshold in each percent of the timesteps, and more of them in the tails.
_TAIL = np.array([0.001, 0.0025, 0.005])
_LEVELS = np.concatenate([_TAIL, np.linspace(0.01, 0.99, 99), 1 - _TAIL[::-1]])
MOST_DIGITS = 4


@dataclass(frozen=True)
class Bound:
    """`above < driver <= up_to`, in `unit`. None leaves a side open."""

    driver: str
    above: float | None
    up_to: float | None
    unit: str

    @property
    def stored(self) -> tuple[float | None, float | None]:
        """The two sides in the unit in which the driver is stored."""
        low, high = (
            None if side is None else _stored(self.driver, side)
            for side in (self.above, self.up_to)
        )
        return low, high

    def words(self) -> str:
        return f"{self.driver} {self.range_words()}"

    def range_words(self) -> str:
        if self.above is None and self.up_to is None:
            return "any"
        if self.above is None:
            span = f"up to {self.up_to:g}"
        elif self.up_to is None:
            span = f"above {self.above:g}"
        else:
            span = f"between {self.above:g} and {self.up_to:g}"
        return f"{span} {self.unit}".rstrip()

    def holds(self, values: NDArray[np.float32]) -> NDArray[np.bool_]:
        """As `sql` does, which compares in single precision."""
        low, high = self.stored
        above = values > np.float32(-np.inf if low is None else low)
        return above if high is None else above & (values <= np.float32(high))

    def sql(self) -> str:
        return " and ".join(
            f"{self.driver} {sign} {np.format_float_positional(side, trim='-')}"
            for sign, side in zip((">", "<="), self.stored, strict=True)
            if side is not None
        )


def _stored(driver: str, shown: float) -> float:
    unit = display_unit(driver)
    return float(f"{(shown - unit.offset) / unit.scale:.7g}")


class Thresholds:
    """One driver's candidate thresholds. Bin `i` lies above threshold `i - 1`, up to the next."""

    def __init__(self, driver: str, values: NDArray[np.float32]) -> None:
        self.driver, unit = driver, display_unit(driver)
        ordered = np.sort(values[np.isfinite(values)])
        # Rain and snow are mostly zero, so their positive values get thresholds of their own.
        marks = _marks(ordered)
        if len(marks) < len(_LEVELS) * 0.75:
            marks = np.union1d(marks, _marks(ordered[ordered > 0])[::3])
        shown = marks.astype(np.float64) * unit.scale + unit.offset
        steps = dict(filter(None, (_roundest(*ends) for ends in pairwise(shown))))
        self._shown = sorted(steps)
        self.stored = np.array([_stored(driver, value) for value in self._shown], np.float32)
        self.bins = len(self._shown) + 1
        # For each threshold, the digits that it needs beyond those of the driver's whole range.
        self.digits = np.log10([max(np.ptp(shown) / steps[v], 1) for v in self._shown])
        self._share_below = ordered.searchsorted(self.stored, "right") / max(len(ordered), 1)

    def even_cuts(self, ranges: int) -> NDArray[np.intp]:
        """The ends, and round edges of bins that cut the values into about so many even ranges."""
        misses = abs(self._share_below * ranges - np.arange(1, ranges)[:, None])
        cuts = (misses + self.digits / 2).argmin(axis=1) + 1 if self.bins > 1 else []
        return np.union1d([0, self.bins], cuts).astype(np.intp)

    def bin(self, values: NDArray[np.float32]) -> NDArray[np.uint8]:
        """A missing value is in bin `self.bins`, beyond all the others."""
        return np.where(np.isnan(values), self.bins, self.stored.searchsorted(values)).astype("u1")

    def bound(self, start: int, stop: int) -> Bound:
        """The bins from `start` to before `stop`."""
        edges = [None, *self._shown, None]
        return Bound(self.driver, edges[start], edges[stop], display_unit(self.driver).label)


def _marks(ordered: NDArray[np.float32]) -> NDArray[np.float32]:
    if not len(ordered):
        return ordered
    return np.unique(ordered[(_LEVELS * len(ordered)).astype(np.intp)])


def _roundest(low: float, high: float) -> tuple[float, float] | None:
    """The roundest number from `low` to below `high`, and the step of which it is a multiple."""
    magnitude = math.floor(math.log10(max(abs(low), abs(high))))
    for power in range(magnitude + 1, magnitude - MOST_DIGITS, -1):
        for step in (5 * 10.0**power, 10.0**power):
            value = round(math.ceil(low / step) * step, -power)
            if value < high:
                return value + 0.0, step if value else math.inf
    return None
