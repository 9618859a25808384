"""Testing a box on timesteps that had no say in where its sides lie."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lsm_duck.analysis.conditions.boxes import Box, BoxFinder
from lsm_duck.analysis.conditions.sample import LIGHTS, Sample
from lsm_duck.analysis.selections import FEW_SITES

FOLDS = 4
# A site counts as having a condition if it has this many of its timesteps.
LEAST_TIMESTEPS = 30
LEAST_OVERLAP = 0.4
# With millions of timesteps, a hair's difference is significant.
LEAST_SURPLUS = 0.05
# The sites are few, and the test over weeks has already allowed for every choice.
CHANCE_OVER_SITES = 0.05
# A mean outside a box leans on a broader one by so many timesteps, plus a share of those inside.
PRIOR_TIMESTEPS, PRIOR_SHARE = 20, 0.2


class Confirmation(NamedTuple):
    # None if weeks take turns instead.
    site_folds: dict[str, int] | None
    # For each fold, the box that the other folds drew.
    boxes: list[Box]


def confirm(finder: BoxFinder, box: Box, level: float, choices: int) -> Confirmation | None:
    """Each fold of the sites is tested in the box that the others draw on the same drivers.

    It is within a factor of two in size, or a fault's core could be tested by its whole.
    `level` is the chance of a false alarm, and the drivers were the best of `choices` sets.
    """
    sample, inside = finder.sample, finder.inside(box)
    by_site = np.bincount(sample.site, inside, len(sample.site_names))
    on_sites = np.count_nonzero(by_site >= LEAST_TIMESTEPS) >= FEW_SITES
    site_folds = np.argsort(np.argsort(-by_site, kind="stable")) % FOLDS
    fold = site_folds.take(sample.site) if on_sites else sample.week % FOLDS
    symptom = finder.symptom_of(inside)

    def holds(rows: NDArray[np.bool_]) -> bool:
        error = sample.error @ rows
        surpluses = [sample.error - expected for expected in _expected_errors(sample, rows)]
        return (
            finder.weight @ (rows & inside) >= LEAST_OVERLAP * (finder.weight @ (rows | inside))
            # Doubled, since the folds chose each other's boxes and may be wholly dependent.
            and _chance(symptom, rows, sample.site_and_week, variance_factor=2) < level / choices
            and (not on_sites or _chance(symptom, rows, sample.site) < CHANCE_OVER_SITES)
            and all(surplus @ rows > LEAST_SURPLUS * error for surplus in surpluses)
            and all(_chance(surplus, rows, sample.site_and_week) < level for surplus in surpluses)
        )

    # A box that fails on the very timesteps that chose it is not worth the folds' work.
    if len(np.unique(fold)) < FOLDS or not holds(inside):
        return None
    shares = inside.mean() / 2, inside.mean() * 2
    others = (BoxFinder(sample.where(fold != each), shares) for each in range(FOLDS))
    boxes = [drawn for each in others for drawn in each.proposals(list(box), most=1)]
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


def _expected_errors(sample: Sample, inside: NDArray[np.bool_]) -> list[NDArray]:
    """The model's errors if there were nothing special about `inside`, in five ways.

    They are the rivals' errors as they are, or changed as they must be to match the model's
    elsewhere at the same site and in the same light: by an amount, a factor or a floor. Few sites
    may be left in that light, so the last is the factor that holds everywhere else.
    """
    counts, theirs = (_sums(sample, ~inside), _sums(sample, inside)), sample.rival_error
    own, rival = (
        _mean_outside(_sums(sample, e * ~inside), *counts) for e in (sample.error, theirs)
    )
    here = _sums(sample, theirs * inside) / np.maximum(counts[1], 1)
    # A constant bias hides in large errors and shows in small ones, much as cubes add.
    floor = np.cbrt(here**3 + np.maximum(own**3 - rival**3, 0)) - here
    factor = own / np.maximum(rival, np.finfo(np.float32).tiny)
    amount, factor, floor = (x.take(sample.site_and_light) for x in (own - rival, factor, floor))
    overall = sample.error @ ~inside / (theirs @ ~inside + 1e-30)
    return [theirs, theirs + amount, theirs * factor, theirs + floor, theirs * overall]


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
