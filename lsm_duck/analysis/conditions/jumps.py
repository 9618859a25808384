"""Finding a fault by the jump in the flux at its edges."""

from collections.abc import Iterator, Sequence
from copy import copy
from operator import itemgetter
from typing import Self

import numpy as np
from numpy.typing import NDArray

from lsm_duck.analysis.conditions.boxes import Box, BoxFinder, without
from lsm_duck.analysis.conditions.excess import ExcessFinder
from lsm_duck.analysis.conditions.sample import Sample, group_means
from lsm_duck.analysis.conditions.trend import Trend

# The correlation with the ratio, beyond the trend, at which a box is worth a closer look, and at
# which it is a jump.
PROMISING, LEAST_JUMP = 0.15, 0.2
# This share of a jump must come within so many bins of each side, or it is a bend in the trend.
SHARPNESS, SIDE_BINS = 0.4, 3
# The share of the usual error below which a flux is too small to show a jump.
SMALL_FLUX = 0.15
# The search starts again from the best box and its neighbours, up to so many times in all.
ROUNDS = 3


class JumpFinder(BoxFinder):
    """Finds a fault with sharp edges, such as a wrong switch, even if it is mild.

    The symptom is the ratio of the model's flux to the rivals'. A model's other departures from
    them drown a mild fault, but they change smoothly with the drivers, so their trend is set aside.
    """

    SETS_BOX_APART = True

    def __init__(self, sample: Sample, shares: tuple[float, float] = (0, 0.5)) -> None:
        """A jump has two sides, and by default the box is the smaller."""
        super().__init__(sample, shares)
        sizes, usual = sample.sizes, sample.usual_error
        own, theirs = sizes + SMALL_FLUX * usual
        # A ratio says little where either flux is near zero.
        weight = (1 - usual / (sizes.min(axis=0) + usual)) ** 2 + 1e-3
        self._trend = Trend(sample, weight)
        self._rest = self._trend.leaves(np.log(own / theirs))
        self._weight = weight / (group_means(sample.light, weight * self._rest**2) + 1e-6)
        self._look_at(self._rest[None], self._weight)

    def clear_jump(self, drivers: Sequence[int], hints: Sequence[Box]) -> Box | None:
        """`hints` are boxes found in another way, which may hold part of a jump."""
        merit, box = self._best_jump(drivers, hints)
        return box if merit > LEAST_JUMP and self._fitted_with(box)._is_sharp(box) else None

    def best(self, drivers: Sequence[int]) -> Box | None:
        _, box = self._best_jump(drivers, ExcessFinder(self.sample).proposals(drivers))
        return box or None

    def _best_jump(self, drivers: Sequence[int], hints: Sequence[Box]) -> tuple[float, Box]:
        best: tuple[float, Box] = 0, {}
        starts = [*self.proposals(drivers), *hints]
        for _ in range(ROUNDS):
            tidied = (self._fitted_with(box)._tidied(box, drivers) for box in starts)
            boxes = ((self._correlation(box), box) for merit, box in tidied if merit)
            earlier, best = best, max([best, *boxes], key=itemgetter(0))
            if best is earlier or best[0] < PROMISING:
                break
            starts = [best[1], *self._neighbours(best[1])]
        return best

    def _neighbours(self, box: Box) -> Iterator[Box]:
        """With one side opened, or moved across it: the trend may hide part of a jump, and leaves
        a hollow beside it."""
        for driver, _, beyond in self._sides(box):
            others = without(box, driver)
            opened = min(*box[driver], *beyond), max(*box[driver], *beyond)
            yield from filter(None, (self._with_span(others, driver, s) for s in (beyond, opened)))

    def _sides(self, box: Box) -> Iterator[tuple[int, int, tuple[int, int]]]:
        """For each threshold: its driver, its edge among the bins, and the bins beyond it."""
        for driver, (start, stop) in box.items():
            if start > 0:
                yield driver, start, (0, start)
            if stop < (end := self.thresholds[driver].bins):
                yield driver, stop, (stop, end)

    def _correlation(self, box: Box) -> float:
        """After prices, of what the trend leaves of the box and of the ratio."""
        beyond_trend = self._trend.leaves(self.inside(box))
        weighted = self.weight * beyond_trend
        spread = np.sqrt(weighted @ beyond_trend + 1e-9)
        return float(abs(weighted @ self._symptoms[0]) / spread) * self._after_all_prices(box)

    def _fitted_with(self, box: Box) -> Self:
        """A jump tilts the trend, which then hides part of it. So fit the two together."""
        inside = self.inside(box)
        beyond_trend = self._trend.leaves(inside)
        weighted = self._weight * beyond_trend
        jump = weighted @ self._rest / (weighted @ beyond_trend + 1e-9)
        fitted = copy(self)
        fitted._look_at((self._rest + jump * (inside - beyond_trend))[None], self._weight)
        return fitted

    def _is_sharp(self, box: Box) -> bool:
        def mean(part: Box) -> float:
            weight = self.weight * self.inside(part)
            return float(self._symptoms[0] @ weight / (weight.sum() + 1e-30))

        def beside(driver: int, edge: int, span: tuple[int, int]) -> float:
            near = max(span[0], edge - SIDE_BINS), min(span[1], edge + SIDE_BINS)
            return mean(box | {driver: near})

        steps = (beside(d, e, box[d]) - beside(d, e, beyond) for d, e, beyond in self._sides(box))
        # The symptom's mean is zero, so this is its mean inside less that outside.
        jump = mean(box) / (1 - self.weight @ self.inside(box))
        return all(step / jump > SHARPNESS for step in steps)

    def _strength(self, share: NDArray, excess: NDArray, correlations: NDArray) -> NDArray:
        return abs(correlations[0])
