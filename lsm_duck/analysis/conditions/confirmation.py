"""Testing a box on timesteps that had no say in where its sides lie."""

from collections.abc import Sequence
from math import comb
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lsm_duck.analysis.conditions.boxes import MOST_DRIVERS, Box, BoxFinder
from lsm_duck.analysis.conditions.sample import LIGHTS, Sample, group_means
from lsm_duck.analysis.selections import FEW_SITES

FOLDS = 4
# A site counts as having a condition if it has this many of its timesteps.
LEAST_TIMESTEPS = 30
LEAST_OVERLAP = 0.4
# With millions of timesteps, a hair's difference is significant.
LEAST_SURPLUS = 0.05
# With many sites, half of all weather may be surely a little worse. That points at no process.
LEAST_CONCENTRATION = 1.6
# The sites are few, and the test over weeks has already allowed for every choice.
CHANCE_OVER_SITES = 0.05
# A mean outside a box leans on a broader one by so many timesteps, plus a share of those inside.
PRIOR_TIMESTEPS, PRIOR_SHARE = 20, 0.2


class Confirmation(NamedTuple):
    # None if weeks take turns instead.
    site_folds: dict[str, int] | None
    # For each fold, the box that the other folds drew.
    boxes: list[Box]


def confirm(
    finder: BoxFinder, box: Box, drivers: Sequence[int], level: float
) -> Confirmation | None:
    """Each fold of the sites is tested in the box that the others draw on the same drivers.

    It is within a factor of two in size, or a fault's core could be tested by its whole.
    `level` is the chance of a false alarm, and the box had its choice among `drivers`.
    """
    sample, inside = finder.sample, finder.inside(box)
    excess = sample.excess @ inside
    least = LEAST_CONCENTRATION * inside.mean() * max(excess, sample.excess.sum())
    if excess < least and not finder.SETS_BOX_APART:
        return None
    by_site = np.bincount(sample.site, inside, len(sample.site_names))
    on_sites = np.count_nonzero(by_site >= LEAST_TIMESTEPS) >= FEW_SITES
    site_folds = np.argsort(np.argsort(-by_site, kind="stable")) % FOLDS
    fold = site_folds.take(sample.site) if on_sites else sample.week % FOLDS
    choices = sum(comb(len(drivers), count) for count in range(1, MOST_DRIVERS + 1))
    symptom = finder.symptom_of(inside)

    def stands_out(error: NDArray, rows: NDArray[np.bool_]) -> bool:
        expected = [sample.rival_error]
        if not finder.SETS_BOX_APART:
            expected += _errors_as_elsewhere(sample, error, rows)
        return all(
            surplus @ rows > LEAST_SURPLUS * (error @ rows)
            and _chance(surplus, rows, sample.site_and_week) < level
            for surplus in (error - each for each in expected)
        )

    def holds(rows: NDArray[np.bool_]) -> bool:
        return (
            finder.weight @ (rows & inside) >= LEAST_OVERLAP * (finder.weight @ (rows | inside))
            # Doubled, since the folds chose each other's boxes and may be wholly dependent.
            and _chance(symptom, rows, sample.site_and_week, variance_factor=2) < level / choices
            and (not on_sites or _chance(symptom, rows, sample.site) < CHANCE_OVER_SITES)
            and stands_out(sample.error, rows)
            and stands_out(_without_site_biases(sample, rows), rows)
        )

    # A box that fails on the very timesteps that chose it is not worth the folds' work.
    if np.count_nonzero(np.bincount(fold)) < FOLDS or not holds(inside):
        return None
    shares = inside.mean() / 2, inside.mean() * 2
    others = (type(finder)(sample.where(fold != each), shares) for each in range(FOLDS))
    boxes = [drawn for each in others if (drawn := each.best(list(box)))]
    if len(boxes) < FOLDS or not holds(np.choose(fold, [finder.inside(each) for each in boxes])):
        return None
    by_name = dict(zip(sample.site_names, site_folds.tolist(), strict=True))
    return Confirmation(by_name if on_sites else None, boxes)


def _chance(
    values: NDArray, inside: NDArray[np.bool_], blocks: NDArray[np.intp], variance_factor: int = 1
) -> float:
    """The one-sided p-value of a positive mean `inside`, with whole blocks as independent units."""
    # Only here, like the tree.
    from scipy.special import stdtr

    sums, counts = (np.bincount(blocks[inside], w) for w in (values[inside], None))
    units = np.count_nonzero(counts)
    if units < 2:
        return 1.0
    deviations = sums - counts * sums.sum() / counts.sum()
    spread = np.sqrt(variance_factor * (deviations @ deviations) * units / (units - 1))
    return float(stdtr(units - 1, -sums.sum() / (spread + 1e-30)))


def _without_site_biases(sample: Sample, inside: NDArray[np.bool_]) -> NDArray[np.float64]:
    """The model's errors, once its mean departure from the rivals outside the box is taken off at
    each site. Otherwise a box could stand out just by picking the sites with the largest biases."""
    departure = sample.simulated - sample.rivals.mean(axis=0)
    # Where next to nothing is outside, the whole site has to tell.
    weight = np.where(inside, 0.01, 1)
    bias = group_means(sample.site, weight * departure) / group_means(sample.site, weight)
    return np.abs(sample.simulated - bias - sample.observed)


def _errors_as_elsewhere(
    sample: Sample, error: NDArray, inside: NDArray[np.bool_]
) -> list[NDArray]:
    """What the model's `error` would be if nothing were special about `inside`, in three ways.

    They are the rivals' errors, changed as they must be to match the model's elsewhere at the same
    site and in the same light: by an amount or a factor. Few sites may be left in that light, so
    the last is the factor that holds everywhere else.
    """
    counts, theirs = (_sums(sample, ~inside), _sums(sample, inside)), sample.rival_error
    own, rival = (_mean_outside(_sums(sample, e * ~inside), *counts) for e in (error, theirs))
    factor = own / np.maximum(rival, np.finfo(np.float32).tiny)
    amount, factor = (each.take(sample.site_and_light) for each in (own - rival, factor))
    overall = error @ ~inside / (theirs @ ~inside + 1e-30)
    return [theirs + amount, theirs * factor, theirs * overall]


def _sums(sample: Sample, values: NDArray) -> NDArray:
    """By site (row) and light (column)."""
    size = (sample.site.max() + 1) * LIGHTS
    return np.bincount(sample.site_and_light, values, size).reshape(-1, LIGHTS)


def _mean_outside(sums: NDArray, counts: NDArray, inside: NDArray) -> NDArray[np.float64]:
    """By site and light. A handful of timesteps must not speak for a multitude `inside`, so the
    same light at all sites fills in, and for that all lights."""
    mean = sums.sum() / max(counts.sum(), 1)
    for totals in ((sums.sum(0), counts.sum(0), inside.sum(0)), (sums, counts, inside)):
        prior = PRIOR_TIMESTEPS + PRIOR_SHARE * totals[2]
        mean = (totals[0] + prior * mean) / (totals[1] + prior)
    return mean
