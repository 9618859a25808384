"""Round thresholds on the drivers, in words and in SQL."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lsm_duck.core.variables import UNITS

# About one threshold in each percent of the timesteps, and more of them in the tails.
_TAIL = np.array([0.001, 0.0025, 0.005])
_LEVELS = np.concatenate([_TAIL, np.linspace(0.01, 0.99, 99), 1 - _TAIL[::-1]])


class Unit(NamedTuple):
    """How a driver is spoken of: (stored - offset) * factor, to at most `decimals` decimals."""

    name: str
    decimals: int
    factor: float = 1
    offset: float = 0


SPOKEN = {
    "SWdown": Unit(UNITS["SWdown"], 0),
    "LWdown": Unit(UNITS["LWdown"], 0),
    "Tair": Unit("°C", 1, offset=273.15),
    "Qair": Unit("g/kg", 1, factor=1000),
    "VPD": Unit(UNITS["VPD"], 1),
    "RH": Unit(UNITS["RH"], 0),
    "Precip": Unit("mm/h", 2, factor=3600),
    "Wind": Unit(UNITS["Wind"], 1),
    "Psurf": Unit("hPa", 0, factor=0.01),
    "CO2air": Unit(UNITS["CO2air"], 0),
    "LAI": Unit("", 2),
}


@dataclass(frozen=True)
class Bound:
    """`above < driver <= up_to`, in `unit`. None leaves a side open."""

    driver: str
    above: float | None
    up_to: float | None
    unit: str

    def words(self) -> str:
        if self.above is None:
            span = f"up to {self.up_to:g}"
        elif self.up_to is None:
            span = f"above {self.above:g}"
        else:
            span = f"between {self.above:g} and {self.up_to:g}"
        return f"{self.driver} {span} {self.unit}".rstrip()

    def sql(self) -> str:
        sides = (">", self.above), ("<=", self.up_to)
        return " and ".join(
            f"{self.driver} {sign} {stored(self.driver, value)}"
            for sign, value in sides
            if value is not None
        )


def stored(driver: str, spoken: float) -> str:
    """A threshold in the unit of `observations`, as an SQL number."""
    unit = SPOKEN[driver]
    value = spoken / unit.factor + unit.offset
    return np.format_float_positional(value, precision=7, fractional=False, trim="-")


class Thresholds:
    """One driver's candidate thresholds. Bin `i` lies above threshold `i - 1`, up to the next."""

    def __init__(self, driver: str, values: NDArray[np.float32]) -> None:
        self.driver, unit = driver, SPOKEN[driver]
        ordered = np.sort(values[np.isfinite(values)])
        # Rain is mostly zero, so its positive values get thresholds of their own.
        marks = _marks(ordered)
        if len(marks) < len(_LEVELS) * 0.75:
            marks = np.union1d(marks, _marks(ordered[ordered > 0])[::3])
        spoken = (marks.astype(np.float64) - unit.offset) * unit.factor
        steps = dict(filter(None, (_roundest(*ends, unit.decimals) for ends in pairwise(spoken))))
        self.spoken = sorted(steps)
        # By edge of a bin. Nothing is rounder than having no threshold at all.
        self.roundness = np.array([np.inf, *(steps[value] for value in self.spoken), np.inf])
        self.bins = len(self.spoken) + 1
        self._stored = np.array([stored(driver, value) for value in self.spoken], np.float32)

    def bin(self, values: NDArray[np.float32]) -> NDArray[np.uint8]:
        """A missing value is in bin `self.bins`, beyond all the others."""
        return np.where(np.isnan(values), self.bins, self._stored.searchsorted(values)).astype("u1")

    def bound(self, start: int, stop: int) -> Bound:
        """The bins from `start` to before `stop`."""
        edges = [None, *self.spoken, None]
        return Bound(self.driver, edges[start], edges[stop], SPOKEN[self.driver].name)


def _marks(ordered: NDArray[np.float32]) -> NDArray[np.float32]:
    if not len(ordered):
        return ordered
    return np.unique(ordered[(_LEVELS * len(ordered)).astype(np.intp)])


def _roundest(low: float, high: float, decimals: int) -> tuple[float, float] | None:
    """The roundest number from `low` to below `high`, and the step of which it is a multiple."""
    for power in range(3, -decimals - 1, -1):
        for step in (5 * 10.0**power, 10.0**power):
            value = round(math.ceil(low / step) * step, decimals)
            if value < high:
                return value + 0.0, step
    return None
