"""Proposing regions of the weather in which a model's errors stand out."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lsm_duck.diagnosis.boxes import MOST_SHARE, Box, Plane
from lsm_duck.diagnosis.sample import Sample, Strata
from lsm_duck.diagnosis.thresholds import Bound, Thresholds

Pair = tuple[int, int]
PAIRS_REFINED = 4
# Powers of a box's size: one finds the core of a fault, the other all of an uneven one.
SHARP, WHOLE = 0.5, 0.25


class Lens(NamedTuple):
    """One way to look for a region. No single one suits every fault on every model."""

    # The attribute of `Sample` that should be high in the region.
    score: str
    # For each pass, what its background is taken by, and its power. A pass takes the background
    # from outside the region of the pass before.
    passes: tuple[tuple[Strata, float], ...]
    drivers: int = 2


# Between two versions of a model, the place where they differ at all.
FOOTPRINT = Lens("changed", ((Strata.NONE, SHARP),))
# A background by site keeps a site that is hard in all weathers from passing for a kind of
# weather; one by light does the same for the time of day. Each hides the fault that fills it.
LENSES = (
    FOOTPRINT,
    Lens("log_ratio", ((Strata.NONE, WHOLE), (Strata.SITE, WHOLE))),
    Lens("log_ratio", ((Strata.BOTH, SHARP), (Strata.BOTH, WHOLE))),
    Lens("root_difference", ((Strata.LIGHT, SHARP), (Strata.BOTH, SHARP))),
    Lens("root_difference", ((Strata.SITE, SHARP), (Strata.SITE, WHOLE)), drivers=1),
)


class Region(NamedTuple):
    lens: Lens
    pair: Pair
    box: Box


class Finder:
    def __init__(self, sample: Sample, thresholds: Sequence[Thresholds]) -> None:
        self.sample, self.thresholds = sample, thresholds
        self._pixels: dict[Pair, tuple[NDArray[np.uint16], NDArray]] = {}

    def pairs(self, lens: Lens) -> list[Pair]:
        """One driver is paired with itself."""
        drivers = range(len(self.thresholds))
        return list(combinations(drivers, 2)) if lens.drivers == 2 else [(d, d) for d in drivers]

    def proposals(self) -> list[Region]:
        return [region for lens in LENSES if (region := self.best(lens, self.pairs(lens)))]

    def best(self, lens: Lens, pairs: Sequence[Pair]) -> Region | None:
        scores = getattr(self.sample, lens.score)
        if lens == FOOTPRINT and not 0 < scores.mean() <= MOST_SHARE:
            return None
        outside = np.ones(len(self.sample), bool)
        for strata, power in lens.passes:
            centred = self.sample.centred(scores, outside, strata)
            planes = {pair: self._plane(pair, centred, power) for pair in pairs}
            boxes = {pair: plane.rough_box() for pair, plane in planes.items()}
            pairs = sorted(pairs, key=lambda pair: -boxes[pair].merit)[: 2 * PAIRS_REFINED]
            boxes = {pair: planes[pair].refined(boxes[pair]) for pair in pairs}
            pairs = sorted(pairs, key=lambda pair: -boxes[pair].merit)[:PAIRS_REFINED]
            if not (pairs and boxes[pairs[0]].merit > 0):
                return None
            x, y = pair = pairs[0]
            roundness = self.thresholds[x].roundness, self.thresholds[y].roundness
            region = Region(lens, pair, planes[pair].rounded(boxes[pair], roundness))
            outside = ~self.inside(region)
        return region

    def _plane(self, pair: Pair, scores: NDArray[np.float64], power: float) -> Plane:
        rows, columns = (self.thresholds[driver].bins + 1 for driver in pair)
        if pair not in self._pixels:
            x, y = (self.sample.bins[driver] for driver in pair)
            pixels = x * np.uint16(columns) + (y if pair[0] != pair[1] else np.uint16(0))
            self._pixels[pair] = pixels, np.bincount(pixels, None, rows * columns)
        pixels, counts = self._pixels[pair]
        # The last row and column hold the timesteps at which a driver is missing.
        counts, sums = (
            totals.reshape(rows, columns)[:-1, :-1]
            for totals in (counts, np.bincount(pixels, scores, rows * columns))
        )
        return Plane(counts, sums, len(scores), power)

    def _limited(self, region: Region) -> list[tuple[int, int, int]]:
        spans = list(zip(region.pair, (region.box.x, region.box.y), strict=True))
        return [
            (driver, *span)
            for driver, span in spans[: region.lens.drivers]
            if span != (0, self.thresholds[driver].bins)
        ]

    def inside(self, region: Region) -> NDArray[np.bool_]:
        inside = np.ones(len(self.sample), bool)
        for driver, start, stop in self._limited(region):
            bins = self.sample.bins[driver]
            inside &= (bins >= int(start)) & (bins < int(stop))
        return inside

    def bounds(self, region: Region) -> tuple[Bound, ...]:
        return tuple(self.thresholds[d].bound(*span) for d, *span in self._limited(region))
