"""The few conditions in which a model's errors stand out from its rivals'."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lsm_duck.core.variables import DEFAULT_FLUXES
from lsm_duck.diagnosis.confirmation import confirm
from lsm_duck.diagnosis.regions import FOOTPRINT, LENSES, SHARP, WHOLE, Finder, Region
from lsm_duck.diagnosis.sample import Sample, Strata
from lsm_duck.diagnosis.thresholds import Bound, Thresholds

MOST_CONDITIONS = 3
# The chance that a command reports any condition where there is none.
FALSE_ALARMS = 0.05
# A later condition with less than this share of the first one's surplus is only its fringe.
LEAST_SHARE_OF_FIRST = 0.1
# A region twice the size of another can take its place only with 7 % more surplus.
WIDE = 0.1


class Found(NamedTuple):
    bounds: tuple[Bound, ...]
    confirmed_on: str

    @property
    def predicate(self) -> str:
        return " and ".join(bound.sql() for bound in self.bounds)


class _Proposal(NamedTuple):
    region: Region
    inside: NDArray[np.bool_]
    # The summed error beyond the most that could be expected there.
    surplus: float

    def merit(self, power: float) -> float:
        return self.surplus / self.inside.mean() ** power


def find_conditions(sample: Sample, thresholds: Sequence[Thresholds], seed: int) -> Iterator[Found]:
    """Each is sought among the timesteps that the earlier ones leave."""
    least = 0.0
    for _ in range(MOST_CONDITIONS):
        finder = Finder(sample, thresholds)
        # Bonferroni, over all that a first condition is chosen from; 2 is for better and worse.
        tests = sum(len(finder.pairs(lens)) for lens in LENSES) * len(DEFAULT_FLUXES) * 2
        proposals = (_weighed(finder, region) for region in finder.proposals())
        for proposal in _in_turn(sample, [each for each in proposals if each.surplus > least]):
            if confirmed_on := confirm(finder, proposal.region, FALSE_ALARMS / tests, seed):
                break
        else:
            return
        yield Found(finder.bounds(proposal.region), confirmed_on)
        least = least or LEAST_SHARE_OF_FIRST * proposal.surplus
        sample = sample.where(~proposal.inside)


def _weighed(finder: Finder, region: Region) -> _Proposal:
    sample, inside = finder.sample, finder.inside(region)
    surplus = sample.own @ inside - (sample.expected_errors(inside) @ inside).max()
    return _Proposal(region, inside, surplus)


def _in_turn(sample: Sample, proposals: list[_Proposal]) -> Iterator[_Proposal]:
    """The sharpest first, but another in its place if that draws the same fault better."""
    yield from (each for each in proposals if each.region.lens == FOOTPRINT)
    proposals = [each for each in proposals if each.region.lens != FOOTPRINT]
    while proposals:
        core = max(proposals, key=lambda each: each.merit(SHARP))
        around = [
            each
            for each in proposals
            if each.inside[core.inside].mean() > 0.5 and each.merit(WIDE) >= core.merit(WIDE)
        ]
        outside = ~np.logical_or.reduce([each.inside for each in around])
        scores = sample.centred(sample.log_ratio, outside, Strata.BOTH)
        chosen = max(around, key=lambda each: scores @ each.inside / each.inside.mean() ** WHOLE)
        yield chosen
        proposals = [each for each in proposals if not np.array_equal(each.inside, chosen.inside)]
