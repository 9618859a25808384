"""The few conditions in which a model's errors stand out from its rivals', and hold up."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lsm_duck.analysis.conditions.bounds import Bound
from lsm_duck.analysis.conditions.boxes import Box, BoxFinder
from lsm_duck.analysis.conditions.confirmation import FOLDS, confirm
from lsm_duck.analysis.conditions.excess import ExcessFinder
from lsm_duck.analysis.conditions.jumps import JumpFinder
from lsm_duck.analysis.conditions.sample import Sample, week_numbers
from lsm_duck.analysis.contest import SiteRows
from lsm_duck.lake.database import literal

MOST_CONDITIONS, MOST_FAILURES = 3, 2
# The chance that a command reports any condition where there is none.
FALSE_ALARMS = 0.05
# A later condition with less than this share of the first one's excess is only its fringe.
LEAST_SHARE_OF_FIRST = 0.1
LEAST_SAMPLE = 300


Bounds = tuple[Bound, ...]


class Found(NamedTuple):
    bounds: Bounds
    # For each fold, the bounds that the other folds chose.
    held_out: Sequence[Bounds]
    # Each searched site's fold. None if too few sites have the condition, and weeks take turns.
    site_folds: Mapping[str, int] | None

    @property
    def confirmed_on(self) -> str:
        return "sites" if self.site_folds else "weeks"

    @property
    def words(self) -> str:
        return " and ".join(bound.words() for bound in self.bounds)

    @property
    def predicate(self) -> str:
        return _predicate(self.bounds)

    @property
    def held_out_predicate(self) -> str:
        *cases, last = map(_predicate, self.held_out)
        for fold, predicate in enumerate(cases):
            if self.site_folds:
                sites = (literal(site) for site, own in self.site_folds.items() if own == fold)
                test = f"site in ({', '.join(sites)})"
            else:
                test = f"abs(floor(epoch(time) / {7 * 86400})) % {FOLDS} = {fold}"
            cases[fold] = f"when {test} then {predicate}"
        return f"case {' '.join(cases)} else {last} end"

    def meets(self, rows: SiteRows) -> NDArray[np.bool_]:
        """As `predicate` does."""
        return _within(rows, self.bounds)

    def meets_held_out(self, rows: SiteRows) -> NDArray[np.bool_]:
        """As `held_out_predicate` does."""
        if self.site_folds:
            return _within(rows, self.held_out[self.site_folds.get(rows.site.name, -1)])
        folds = week_numbers(rows.column("time")) % FOLDS
        return np.choose(folds, [_within(rows, bounds) for bounds in self.held_out])


def _predicate(bounds: Bounds) -> str:
    return " and ".join(bound.sql() for bound in bounds)


def _within(rows: SiteRows, bounds: Bounds) -> NDArray[np.bool_]:
    return np.logical_and.reduce([bound.holds(rows.column(bound.driver)) for bound in bounds])


def find_conditions(sample: Sample, searches: int) -> Iterator[Found]:
    """Each is sought among the timesteps that earlier ones leave, whether or not they held up.

    `searches` is the number of those like this one that share the chance of a false alarm.
    """
    level = FALSE_ALARMS / searches
    drivers = [row for row, each in enumerate(sample.thresholds) if each.bins > 1]
    found, failures, least = 0, 0, 0.0
    while found < MOST_CONDITIONS and failures < MOST_FAILURES:
        if not (candidates := _candidates(sample, drivers, with_jump=not (found or failures))):
            return
        for finder, box in candidates:
            inside = finder.inside(box)
            excess = float(sample.excess @ inside)
            if excess > least and (held := confirm(finder, box, drivers, level)):
                held_out = [_bounds(sample, each) for each in held.boxes]
                yield Found(_bounds(sample, box), held_out, held.site_folds)
                found, least = found + 1, least or LEAST_SHARE_OF_FIRST * excess
                break
        else:
            finder, box = candidates[0]
            failures, inside = failures + 1, finder.inside(box)
        sample = sample.where(~inside)


def _candidates(
    sample: Sample, drivers: Sequence[int], with_jump: bool
) -> list[tuple[BoxFinder, Box]]:
    """The best first. A jump leads, or its worst part would be taken for the whole, unless it
    is itself only part of the main fault."""
    if not drivers or len(sample) < LEAST_SAMPLE:
        return []
    finder = ExcessFinder(sample)
    boxes = finder.proposals(drivers)
    candidates: list[tuple[BoxFinder, Box]] = [(finder, box) for box in boxes]
    if with_jump and (box := (jumps := JumpFinder(sample)).clear_jump(drivers, boxes)):
        is_part = bool(boxes) and _is_part(sample, finder.inside(box), finder.inside(boxes[0]))
        candidates.insert(int(is_part), (jumps, box))
    return candidates


def _is_part(sample: Sample, jump: NDArray[np.bool_], fault: NDArray[np.bool_]) -> bool:
    """An added amount, say, shows as a jump in the ratio at only some sizes of the flux."""
    lies_within = np.count_nonzero(jump & fault) > 0.9 * np.count_nonzero(jump)
    return bool(lies_within and sample.excess @ jump < 0.8 * (sample.excess @ fault))


def _bounds(sample: Sample, box: Box) -> Bounds:
    return tuple(sample.thresholds[driver].bound(*span) for driver, span in sorted(box.items()))
