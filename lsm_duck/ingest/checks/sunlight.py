"""Whether a run's own SWdown is the tower's, day by day.

An honest model may interpolate, average or clip its copy. None of that changes how much sun a day
has, or moves the hour about which it is centred by more than half a step.
"""

import numpy as np
from numpy.typing import NDArray

from lsm_duck.core.variables import DAY
from lsm_duck.ingest.records import Axis

# A duller day than this mean, in W/m2, says too little.
DULL = 10.0
# How far a day's total may differ, as a share, and its centre, in steps.
TOTAL, CENTRE = 0.2, 0.75
# The share of days that may differ by chance, in a copy that is not exact on the others: of the
# whole run, and of any ten in a row.
CHANCE, CHANCE_IN_TEN = 0.1, 0.5


def foreign_days(own: NDArray, tower: NDArray, axis: Axis) -> tuple[list[int], int]:
    """The first rows of the days on which `own` is not `tower`, and the number of days compared."""
    per_day, lead = DAY // axis.step, axis.start % DAY // axis.step
    if np.array_equal(own, tower):
        return [], -(-len(own) // per_day)
    pair = np.zeros((2, -(-(lead + len(own)) // per_day) * per_day))
    shared = ~np.isnan(own + tower)
    floor = np.min(own, where=own > 0, initial=np.inf)
    clipped = np.where((tower < floor) & (own == 0), 0, np.minimum(tower, np.fmax.reduce(own)))
    pair[:, lead : lead + len(own)] = np.where(shared, [own, clipped], 0).clip(0)
    days = pair.reshape(2, -1, per_day)
    sunny = np.flatnonzero(days.mean(2).max(0) > DULL)
    if not sunny.size:
        return [], 0
    days = days[:, sunny]
    totals = days.sum(2) + 1e-9
    # Round the clock, since the sun may shine at midnight.
    centres = days @ np.exp(2j * np.pi * np.arange(per_day) / per_day)
    late = np.angle(centres[0] * centres[1].conj()) * per_day / (2 * np.pi)
    ratios = totals[0] / totals[1]
    foreign = (np.abs(late) > CENTRE) | (np.abs(ratios / np.median(ratios) - 1) > TOTAL)
    exact = np.abs(days[0] - days[1]).sum(1) < 1e-3 * totals[1]
    bunched = np.convolve(foreign, np.ones(10)).max() > 10 * CHANCE_IN_TEN
    if foreign.mean() <= CHANCE and not bunched and exact.mean() < 0.5:
        return [], len(sunny)
    return (sunny[foreign] * per_day - lead).clip(0).tolist(), len(sunny)
