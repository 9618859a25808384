"""Testing a region on timesteps that had no say in where its sides lie."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtr

from lsm_duck.analysis.selections import FEW_SITES
from lsm_duck.diagnosis.regions import Finder, Region
from lsm_duck.diagnosis.sample import Sample, Strata
from lsm_duck.metrics.resampling import block_weights, interval, resampled_ratios

# A site counts as having a condition if it has this many of its timesteps.
LEAST_TIMESTEPS = 30
LEAST_OVERLAP = 0.4
# With millions of timesteps, a hair's difference is significant.
LEAST_SURPLUS = 0.05


def confirm(finder: Finder, region: Region, level: float, seed: int) -> str | None:
    """What the region holds up on, "sites" or "weeks"; None if it does not hold up.

    Each half of the sites draws its own region on the same pair of drivers, and that region is
    applied to the other half. `level` must allow for the choice among pairs.
    """
    sample, inside = finder.sample, finder.inside(region)
    by_site = np.bincount(sample.site, inside)
    on_sites = np.count_nonzero(by_site >= LEAST_TIMESTEPS) >= FEW_SITES
    half = _deal(by_site).take(sample.site) if on_sites else sample.week % 2 == 1
    if half.all() or not half.any():
        return None
    held_out, expectations, reliance = _cross_apply(finder, region, half)
    if np.count_nonzero(held_out & inside) < LEAST_OVERLAP * np.count_nonzero(held_out | inside):
        return None
    for expected in expectations:
        surplus = sample.own - expected
        if not (
            surplus @ held_out > LEAST_SURPLUS * (expected @ held_out)
            and _chance_in_weeks(sample, surplus, held_out, reliance) < level
            and (not on_sites or _holds_across_sites(sample, surplus, held_out, seed))
        ):
            return None
    return "sites" if on_sites else "weeks"


def _cross_apply(finder: Finder, region: Region, half: NDArray[np.bool_]) -> list[NDArray]:
    """Whether each timestep is in the other half's region, its expected errors, and its reliance.

    What is expected comes from the timestep's own half: the other half chose what to leave out.
    """
    halves = [Finder(finder.sample.where(rows), finder.thresholds) for rows in (half, ~half)]
    parts = []
    for tested, drawing in (halves, halves[::-1]):
        found, sample = drawing.best(region.lens, [region.pair]), tested.sample
        inside = tested.inside(found) if found else np.zeros(len(sample), bool)
        parts.append((inside, sample.expected_errors(inside), sample.reliance(inside)))
    places = np.argsort(np.argsort(~half, kind="stable"))
    return [np.concatenate(each, -1).take(places, -1) for each in zip(*parts, strict=True)]


def _deal(sizes: NDArray) -> NDArray[np.bool_]:
    """Two halves of about equal size: the largest to one, the next two to the other, and so on."""
    return np.isin(np.argsort(np.argsort(-sizes, kind="stable")) % 4, (1, 2))


def _chance_in_weeks(
    sample: Sample, surplus: NDArray, inside: NDArray[np.bool_], reliance: NDArray
) -> float:
    """The one-sided p-value of the mean surplus, with whole weeks as the independent units."""
    sums, counts = (np.bincount(sample.week[inside], w) for w in (surplus[inside], None))
    weeks = np.count_nonzero(counts)
    if weeks < 2:
        return 1.0
    deviations = sums - counts * sums.sum() / counts.sum()
    # What was expected rests on the timesteps outside, which may be few.
    residuals = sample.centred(surplus, ~inside, Strata.LIGHT)
    doubts = np.bincount(sample.week, residuals * reliance)
    # Doubled, since each half chose the other's region and the two may be wholly dependent.
    variance = 2 * (deviations @ deviations + doubts @ doubts) * weeks / (weeks - 1)
    return float(stdtr(weeks - 1, -sums.sum() / np.sqrt(variance))) if variance else 0.0


def _holds_across_sites(
    sample: Sample, surplus: NDArray, inside: NDArray[np.bool_], seed: int
) -> bool:
    sums, counts = (np.bincount(sample.site[inside], w) for w in (surplus[inside], None))
    sums, counts = sums[counts > 0], counts[counts > 0]
    draws = resampled_ratios(sums, counts, block_weights(len(sums), 1000, seed))
    return bool(interval(draws, len(sums))[0] > 0)
