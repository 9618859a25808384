"""The box, on up to three drivers, in which a model stands out most from its rivals."""

import math
from collections.abc import Iterator, Sequence
from operator import itemgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lsm_duck.analysis.conditions.sample import Sample, group_means
from lsm_duck.core.compiling import compiled

# For each driver's row in the sample, the bins from the first number to before the second.
Box = dict[int, tuple[int, int]]

MOST_DRIVERS = 3
LEAST_SHARE, MOST_SHARE = 0.003, 0.6
TREE_DEPTH, TREE_TIMESTEPS = 5, 20_000
# Daylight alone has a concentration of 2 to 2.5. A box loses merit for falling short of this.
CONCENTRATION = 4.5
# Of two boxes that stand out as far, the one with twice the excess has a quarter more merit.
EXCESS_POWER = 1 / 3
# The shares of its merit that a box pays for a driver, a threshold, and a digit of a threshold.
DRIVER_PRICE, THRESHOLD_PRICE, DIGIT_PRICE = 0.08, 0.01, 0.005
# The share of a site's usual symptoms that is put down to the place, and not to its weather.
SITE_DISCOUNT = 0.7


class BoxFinder:
    """A regression tree proposes boxes, and the best of them have their sides tidied."""

    def __init__(self, sample: Sample, shares: tuple[float, float] = (0, 1)) -> None:
        """`shares` are further limits on the share of the timesteps that a box may hold."""
        self._least, self._most = max(shares[0], LEAST_SHARE), min(shares[1], MOST_SHARE)
        self.sample, self.thresholds = sample, sample.thresholds
        self.weight, self._symptoms = _symptoms(sample)
        self._terms = np.stack(
            [
                np.ones(len(sample)),
                self.weight,
                *(self.weight * self._symptoms),
                sample.error - sample.rival_error,
            ]
        )
        self._totals = self._terms.sum(axis=1)
        # For each driver, the price of each edge of its bins. The two open ends are free.
        self._prices = [
            np.r_[0, THRESHOLD_PRICE + DIGIT_PRICE * each.digits, 0] for each in self.thresholds
        ]

    def proposals(self, drivers: Sequence[int], most: int) -> list[Box]:
        """Boxes on different sets of drivers, the best first."""
        nodes = sorted(self._tree_nodes(drivers), key=self._merit, reverse=True)
        tidied = (self._tidied(node, drivers) for node in nodes[:most])
        distinct = {frozenset(box): (m, box) for m, box in sorted(tidied, key=itemgetter(0)) if m}
        return [box for _, box in sorted(distinct.values(), key=itemgetter(0), reverse=True)]

    def inside(self, box: Box) -> NDArray[np.bool_]:
        inside = np.ones(len(self.sample), bool)
        for driver, (start, stop) in box.items():
            inside &= (self.sample.bins[driver] >= start) & (self.sample.bins[driver] < stop)
        return inside

    def symptom_of(self, inside: NDArray[np.bool_]) -> NDArray[np.float64]:
        """How far each timestep shows the mix of symptoms that those `inside` show."""
        weighted = self.weight * self._symptoms
        return (weighted @ inside) @ weighted

    def _tree_nodes(self, drivers: Sequence[int]) -> Iterator[Box]:
        # Only here, since every worker of every build would otherwise wait for it.
        from sklearn.tree import DecisionTreeRegressor

        rows = np.random.default_rng(0).random(len(self.sample)) < TREE_TIMESTEPS / len(self.sample)
        tree = DecisionTreeRegressor(
            max_depth=TREE_DEPTH, min_samples_leaf=LEAST_SHARE, random_state=0
        ).fit(self.sample.bins[list(drivers)].T[rows], self._symptoms.T[rows], self.weight[rows])
        return self._below(tree.tree_, drivers, 0, {})

    def _below(self, nodes: Any, drivers: Sequence[int], node: int, box: Box) -> Iterator[Box]:
        if nodes.children_left[node] < 0:
            return
        driver, cut = drivers[nodes.feature[node]], int(nodes.threshold[node]) + 1
        start, stop = box.get(driver, (0, self.thresholds[driver].bins))
        children = nodes.children_left[node], nodes.children_right[node]
        for child, span in zip(children, ((start, cut), (cut, stop)), strict=True):
            narrower = self._with_span(box, driver, span)
            if len(narrower) <= MOST_DRIVERS and span[0] < span[1]:
                yield narrower
                yield from self._below(nodes, drivers, child, narrower)

    def _tidied(self, box: Box, drivers: Sequence[int]) -> tuple[float, Box]:
        """A tree never goes back on a split. So move, drop or add one bound while that helps."""
        merit = self._merit(box)
        while True:
            moves = (self._best_span(box, d) for d in drivers if len({*box, d}) <= MOST_DRIVERS)
            best = max(moves, key=itemgetter(0))
            if best[0] <= 1.001 * merit:
                return merit, box
            merit, box = best

    def _best_span(self, box: Box, driver: int) -> tuple[float, Box]:
        others = {other: span for other, span in box.items() if other != driver}
        bins = self.thresholds[driver].bins
        # Before the bins stands a row of zeros, and after them one for missing values.
        sums = np.zeros((bins + 2, len(self._terms)))
        rows = np.flatnonzero(self.inside(others))
        _sum_by_bin(self._terms, self.sample.bins[driver], rows, sums[1:])
        running, (starts, stops) = sums.cumsum(axis=0).T, np.triu_indices(bins + 1, 1)
        merits = self._strength(running.take(stops, 1) - running.take(starts, 1))
        merits *= self._after_prices(driver, starts, stops) * self._after_all_prices(others)
        best = merits.argmax()
        return merits[best], self._with_span(others, driver, (int(starts[best]), int(stops[best])))

    def _with_span(self, box: Box, driver: int, span: tuple[int, int]) -> Box:
        return box if span == (0, self.thresholds[driver].bins) else box | {driver: span}

    def _merit(self, box: Box) -> float:
        return float(self._strength(self._terms @ self.inside(box))) * self._after_all_prices(box)

    def _after_all_prices(self, box: Box) -> float:
        return math.prod(float(self._after_prices(driver, *span)) for driver, span in box.items())

    def _after_prices(self, driver: int, start: NDArray | int, stop: NDArray | int) -> NDArray:
        price = self._prices[driver][start] + self._prices[driver][stop]
        return 1 - price - DRIVER_PRICE * (price > 0)

    def _strength(self, sums: NDArray) -> NDArray:
        """From a box's sums of the terms: how far its symptoms stand out, and what it holds."""
        n, weight, larger_errors, other_size, excess = sums
        share, weight = n / self._totals[0], weight / self._totals[1]
        is_fault = (larger_errors > 0) & (excess > 0)
        with np.errstate(invalid="ignore", divide="ignore"):
            standing_out = np.hypot(larger_errors, other_size) / np.sqrt(weight * (1 - weight))
            held = excess / np.maximum(excess, self._totals[4])
            strength = standing_out * held**EXCESS_POWER * (held / share / CONCENTRATION).clip(0, 1)
        return np.where(is_fault & (share >= self._least) & (share <= self._most), strength, 0)


@compiled
def _sum_by_bin(terms: NDArray, bins: NDArray, rows: NDArray, sums: NDArray) -> None:
    for row in rows:
        for term in range(len(terms)):
            sums[bins[row], term] += terms[term, row]


def _symptoms(sample: Sample) -> tuple[NDArray, NDArray]:
    """Each timestep's weight, and two signs of a fault (rows), each with a spread of 1.

    One is a larger error than the rivals', in square roots so that no spike decides. The other is
    a larger or smaller flux than theirs, which shows a mild fault as it holds none of the tower's
    noise. Both are relative to the usual error in that light, which is also the weight.
    """
    usual = group_means(sample.light, sample.error + sample.rival_error) / 2 + 1e-30
    errors = (np.sqrt(sample.error) - np.sqrt(sample.rival_errors).mean(axis=0)) / np.sqrt(usual)
    own, theirs = (abs(flux) + usual / 2 for flux in (sample.simulated, sample.rivals.mean(axis=0)))
    symptoms, weight = np.stack([errors, np.log(own / theirs)]), usual / usual.mean()
    for symptom in symptoms:
        symptom -= SITE_DISCOUNT * group_means(sample.site_and_light, symptom)
        symptom -= np.average(symptom, weights=weight)
        symptom /= np.sqrt(np.average(symptom**2, weights=weight)) or 1
    return weight, symptoms
