"""The few conditions in which a model's errors stand out from its rivals', and hold up."""

from collections.abc import Iterator, Sequence
from math import comb
from typing import NamedTuple

from lsm_duck.analysis.conditions.bounds import Bound
from lsm_duck.analysis.conditions.boxes import MOST_DRIVERS, Box, BoxFinder
from lsm_duck.analysis.conditions.confirmation import FOLDS, Confirmation, confirm
from lsm_duck.analysis.conditions.sample import Sample
from lsm_duck.lake.database import literal

MOST_CONDITIONS, MOST_FAILURES = 3, 2
PROPOSALS = 5
# The chance that a command reports any condition where there is none.
FALSE_ALARMS = 0.05
# A later condition with less than this share of the first one's excess is only its fringe.
LEAST_SHARE_OF_FIRST = 0.1
LEAST_SAMPLE = 300


class Found(NamedTuple):
    bounds: tuple[Bound, ...]
    # "sites", or "weeks" if it occurs at too few sites.
    confirmed_on: str
    # As SQL, the same condition with the thresholds that other sites, or other weeks, chose.
    held_out_predicate: str

    @property
    def words(self) -> str:
        return " and ".join(bound.words() for bound in self.bounds)

    @property
    def predicate(self) -> str:
        return _predicate(self.bounds)


def find_conditions(sample: Sample, searches: int) -> Iterator[Found]:
    """Each is sought among the timesteps that earlier ones leave, whether or not they held up.

    `searches` is the number of those like this one that share the chance of a false alarm.
    """
    level = FALSE_ALARMS / searches
    drivers = [row for row, each in enumerate(sample.thresholds) if each.bins > 1]
    choices = sum(comb(len(drivers), count) for count in range(1, MOST_DRIVERS + 1))
    found, failures, least = 0, 0, 0.0
    while found < MOST_CONDITIONS and failures < MOST_FAILURES:
        finder = BoxFinder(sample) if drivers and len(sample) >= LEAST_SAMPLE else None
        if not (finder and (boxes := finder.proposals(drivers, PROPOSALS))):
            return
        for box in boxes:
            inside = finder.inside(box)
            excess = float((sample.error - sample.rival_error) @ inside)
            if excess > least and (held := confirm(finder, box, level, choices)):
                confirmed_on = "sites" if held.site_folds else "weeks"
                yield Found(_bounds(sample, box), confirmed_on, _held_out(sample, held))
                found, least = found + 1, least or LEAST_SHARE_OF_FIRST * excess
                break
        else:
            failures, inside = failures + 1, finder.inside(boxes[0])
        sample = sample.where(~inside)


def _bounds(sample: Sample, box: Box) -> tuple[Bound, ...]:
    return tuple(sample.thresholds[driver].bound(*span) for driver, span in sorted(box.items()))


def _predicate(bounds: Sequence[Bound]) -> str:
    return " and ".join(bound.sql() for bound in bounds)


def _held_out(sample: Sample, held: Confirmation) -> str:
    *cases, last = (_predicate(_bounds(sample, box)) for box in held.boxes)
    for fold, predicate in enumerate(cases):
        if held.site_folds:
            folds = zip(sample.site_names, held.site_folds, strict=True)
            members = (literal(site) for site, own in folds if own == fold)
            test = f"site in ({', '.join(members)})"
        else:
            test = f"abs(floor(epoch(time) / {7 * 86400})) % {FOLDS} = {fold}"
        cases[fold] = f"when {test} then {predicate}"
    return f"case {' '.join(cases)} else {last} end"
