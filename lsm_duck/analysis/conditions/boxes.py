"""The box, on up to three drivers, in which a model stands out most from its rivals."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from functools import cache
from operator import itemgetter

import numpy as np
from numpy.typing import NDArray

from lsm_duck.analysis.conditions.sample import Sample
from lsm_duck.analysis.conditions.tree import Tree
from lsm_duck.metrics.loops import group_sums

# For each driver's row in the sample, the bins from the first number to before the second.
Box = dict[int, tuple[int, int]]

MOST_DRIVERS, PROPOSALS = 3, 5
LEAST_SHARE, MOST_SHARE = 0.003, 0.6
TREE_DEPTH, TREE_TIMESTEPS = 5, 20_000
# The shares of its merit that a box pays for a driver, a threshold, and a digit of a threshold.
DRIVER_PRICE, THRESHOLD_PRICE, DIGIT_PRICE = 0.08, 0.01, 0.005


class BoxFinder(ABC):
    """A regression tree proposes boxes, and the best of them have their sides tidied."""

    # Whether the symptoms alone show that a box is special, even if errors are as large elsewhere.
    SETS_BOX_APART = False

    def __init__(self, sample: Sample, shares: tuple[float, float] = (0, 1)) -> None:
        """`shares` are further limits on the share of the timesteps that a box may hold."""
        self._least, self._most = max(shares[0], LEAST_SHARE), min(shares[1], MOST_SHARE)
        self.sample, self.thresholds = sample, sample.thresholds
        # For each driver, the price of each edge of its bins. The two open ends are free.
        self._prices = [
            np.r_[0, THRESHOLD_PRICE + DIGIT_PRICE * each.digits, 0] for each in self.thresholds
        ]

    def proposals(self, drivers: Sequence[int], most: int = PROPOSALS) -> list[Box]:
        """Boxes on different sets of drivers, the best first."""
        nodes = sorted(self._tree_nodes(drivers), key=itemgetter(0), reverse=True)
        tidied = (self._tidied(node, drivers) for _, node in nodes[:most])
        distinct = {frozenset(box): (m, box) for m, box in sorted(tidied, key=itemgetter(0)) if m}
        return [box for _, box in sorted(distinct.values(), key=itemgetter(0), reverse=True)]

    def best(self, drivers: Sequence[int]) -> Box | None:
        return next(iter(self.proposals(drivers, 1)), None)

    def inside(self, box: Box) -> NDArray[np.bool_]:
        inside = np.ones(len(self.sample), bool)
        for driver, (start, stop) in box.items():
            inside &= (self.sample.bins[driver] >= start) & (self.sample.bins[driver] < stop)
        return inside

    def symptom_of(self, inside: NDArray[np.bool_]) -> NDArray[np.float64]:
        """How far each timestep shows the mix of symptoms that those `inside` show."""
        weighted = len(inside) * self.weight * self._symptoms
        return (weighted @ inside) @ weighted

    @abstractmethod
    def _strength(self, share: NDArray, excess: NDArray, correlations: NDArray) -> NDArray:
        """A box's merit before prices, from its share of the timesteps, its sum of the excess, and
        its correlation with each symptom."""

    def _look_at(self, symptoms: NDArray, weight: NDArray) -> None:
        """Set the signs of a fault (rows) at each timestep, and how much each timestep counts."""
        self.weight = weight / weight.sum()
        centred = symptoms - (symptoms @ self.weight)[:, None]
        self._symptoms = centred / (np.sqrt(centred**2 @ self.weight)[:, None] + 1e-30)
        # What is summed over a box.
        share = np.full(len(weight), 1 / len(weight))
        terms = share, self.sample.excess, self.weight, *(self.weight * self._symptoms)
        self._terms = np.stack(terms)
        # Both by a driver, and the spans of the others.
        self._best_spans: dict[tuple[int, frozenset], tuple[float, Box]] = {}
        self._sums: dict[tuple[int, frozenset], NDArray[np.float64]] = {}

    def _tree_nodes(self, drivers: Sequence[int]) -> Iterator[tuple[float, Box]]:
        """Each with its merit. The tree is grown on a part of the sample."""
        rows = _tree_rows(len(self.sample))
        bins = self.sample.bins[list(drivers)].take(rows, 1)
        tree = Tree(bins, self._symptoms.take(rows, 1), self.weight[rows], LEAST_SHARE)
        return self._below(tree, drivers, {}, np.arange(len(rows)), TREE_DEPTH)

    def _below(
        self, tree: Tree, drivers: Sequence[int], box: Box, rows: NDArray[np.intp], depth: int
    ) -> Iterator[tuple[float, Box]]:
        if not depth or not (split := tree.split(rows)):
            return
        driver = drivers[split.driver]
        start, stop = box.get(driver, (0, self.thresholds[driver].bins))
        for own, span in zip(split.sides, ((start, split.cut), (split.cut, stop)), strict=True):
            narrower = self._with_span(box, driver, span)
            if len(narrower) <= MOST_DRIVERS and span[0] < span[1]:
                yield self._merit(narrower, driver), narrower
                yield from self._below(tree, drivers, narrower, own, depth - 1)

    def _tidied(self, box: Box, drivers: Sequence[int]) -> tuple[float, Box]:
        """A tree never goes back on a split. So move, drop or add one bound while that helps."""
        merit = self._merit(box, min(box, default=0))
        while True:
            moves = (self._best_span(box, d) for d in drivers if len({*box, d}) <= MOST_DRIVERS)
            best = max(moves, key=itemgetter(0))
            if best[0] <= 1.001 * merit:
                return merit, box
            merit, box = best

    def _best_span(self, box: Box, driver: int) -> tuple[float, Box]:
        others = without(box, driver)
        key = driver, frozenset(others.items())
        if key not in self._best_spans:
            starts, stops = _spans(self.thresholds[driver].bins)
            below = self._sums_below(others, driver)
            merits = self._worth(below.take(stops, 1) - below.take(starts, 1))
            merits *= self._after_prices(driver, starts, stops) * self._after_all_prices(others)
            best = merits.argmax()
            span = int(starts[best]), int(stops[best])
            self._best_spans[key] = merits[best], self._with_span(others, driver, span)
        return self._best_spans[key]

    def _sums_below(self, box: Box, driver: int) -> NDArray[np.float64]:
        """Of each term (row) in the box, below each edge of the driver's bins."""
        key = driver, frozenset(box.items())
        if key not in self._sums:
            # After the bins stands one for missing values.
            bins, rows = self.thresholds[driver].bins + 1, np.flatnonzero(self.inside(box))
            sums = np.zeros((len(self._terms), bins + 1))
            sums[:, 1:] = group_sums(self.sample.bins[driver], bins, self._terms, rows).T
            self._sums[key] = sums.cumsum(axis=1)
        return self._sums[key]

    def _with_span(self, box: Box, driver: int, span: tuple[int, int]) -> Box:
        return box if span == (0, self.thresholds[driver].bins) else box | {driver: span}

    def _merit(self, box: Box, driver: int) -> float:
        """Any `driver` gives the same, and boxes that differ only in it share the work."""
        below = self._sums_below(without(box, driver), driver)
        # Without a span, the driver's missing values are inside too.
        start, stop = box.get(driver, (0, -1))
        return float(self._worth(below[:, stop] - below[:, start])) * self._after_all_prices(box)

    def _after_all_prices(self, box: Box) -> float:
        return math.prod(float(self._after_prices(driver, *span)) for driver, span in box.items())

    def _after_prices(self, driver: int, start: NDArray | int, stop: NDArray | int) -> NDArray:
        price = self._prices[driver][start] + self._prices[driver][stop]
        return 1 - price - DRIVER_PRICE * (price > 0)

    def _worth(self, sums: NDArray) -> NDArray:
        """From a box's sums of the terms."""
        share, excess, weight = sums[:3]
        with np.errstate(invalid="ignore", divide="ignore"):
            strength = self._strength(share, excess, sums[3:] / np.sqrt(weight * (1 - weight)))
        return np.where((share >= self._least) & (share <= self._most), strength, 0)


def without(box: Box, driver: int) -> Box:
    return {other: span for other, span in box.items() if other != driver}


def _tree_rows(count: int) -> NDArray[np.intp]:
    return np.flatnonzero(np.random.default_rng(0).random(count) < TREE_TIMESTEPS / count)


@cache
def _spans(bins: int) -> tuple[NDArray[np.intp], ...]:
    """The starts and stops of all runs of bins."""
    return np.triu_indices(bins + 1, 1)
