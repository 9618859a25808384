"""A condition's own fingerprints, on bins of about equal share that are split at its thresholds."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from lsm_duck.analysis.conditions.bounds import Bound, Thresholds
from lsm_duck.analysis.contest import SiteRows
from lsm_duck.lake.database import select
from lsm_duck.lake.templates import render
from lsm_duck.metrics.loops import group_sums

BINS = 16
# A condition on one driver is drawn against the first of these that varies, or else any other.
PARTNERS = ("SWdown", "Tair")


class Axis(NamedTuple):
    """Bin `i` reaches up to edge `i`. After the one beyond all edges, one holds missing values."""

    driver: str
    edges: list[float]
    # The bins that meet the condition.
    inside: slice

    @classmethod
    def of(cls, bound: Bound, thresholds: Thresholds) -> "Axis":
        even = (thresholds.bound(0, cut).stored[1] for cut in thresholds.even_cuts(BINS)[1:])
        edges = sorted({edge for edge in (*even, *bound.stored) if edge is not None})
        low, high = bound.stored
        start = 0 if low is None else edges.index(low) + 1
        stop = len(edges) if high is None else edges.index(high)
        return cls(bound.driver, edges, slice(start, stop + 1))

    @property
    def size(self) -> int:
        return len(self.edges) + 2

    def bin(self, values: NDArray[np.float32]) -> NDArray[np.uint8]:
        """In single precision, as the condition's SQL compares."""
        bins = np.zeros(len(values), np.uint8)
        for edge in np.array(self.edges, np.float32):
            bins += values > edge
        bins[np.isnan(values)] = self.size - 1
        return bins

    def columns(self, name: str, number: int) -> dict[str, object]:
        """`name` is x or y."""
        if number == self.size - 1:
            return {f"{name}_variable": self.driver}
        low, high = [None, *self.edges, None][number : number + 2]
        values = {"variable": self.driver, "bin": number, "low": low, "high": high}
        return {f"{name}_{key}": value for key, value in values.items()}


class ConditionPixels:
    """For each pair of a condition's drivers, sums over the timesteps that meet its third bound."""

    def __init__(self, bounds: Sequence[Bound], thresholds: Sequence[Thresholds]) -> None:
        varying = {each.driver: each for each in thresholds if each.bins > 1}
        if len(bounds) == 1:
            others = varying.keys() - {bounds[0].driver}
            partners = [name for name in (*PARTNERS, *varying) if name in others]
            bounds = [*bounds, *(Bound(name, None, None, "") for name in partners[:1])]
        self.axes = [Axis.of(bound, varying[bound.driver]) for bound in bounds]
        self.shape = tuple(axis.size for axis in self.axes)
        # Of sites, timesteps, losses, errors and excess.
        self.sums = {
            (x, y): np.zeros((5, self.shape[x], self.shape[y]))
            for x, y in combinations(range(len(bounds)), 2)
        }

    def add_site(self, rows: SiteRows, terms: NDArray[np.float64]) -> None:
        boxes = np.zeros(rows.site.rows, np.uint16)
        for axis in self.axes:
            boxes = boxes * axis.size + axis.bin(rows.column(axis.driver))
        cube = group_sums(boxes, math.prod(self.shape), terms).T
        for pair, sums in self.sums.items():
            pixels = cube.reshape(-1, *self.shape)
            for third in {*range(len(self.axes))} - {*pair}:
                pixels = np.moveaxis(pixels, 1 + third, 0)[self.axes[third].inside].sum(axis=0)
            sums[0] += pixels[0] > 0
            sums[1:] += pixels

    def records(self) -> Iterator[Mapping[str, object]]:
        for (x, y), sums in self.sums.items():
            for x_bin, y_bin in np.argwhere(sums[0]).tolist():
                n_sites, n, losses, error, excess = sums[:, x_bin, y_bin].tolist()
                yield {
                    **self.axes[x].columns("x", x_bin),
                    **self.axes[y].columns("y", y_bin),
                    "n": int(n),
                    "losses": int(losses),
                    "loss_ratio": 100 * losses / n,
                    "mean_error": error / n,
                    "excess": excess / n,
                    "n_sites": int(n_sites),
                }


def add_site(rows: SiteRows, flux: str, conditions: Sequence[ConditionPixels]) -> None:
    series = rows.series(flux)
    errors = pa.table({"error": series.errors[0], "bar": rows.bar(flux)})
    lost = select(render("conditions/losses"), errors=errors)[0].to_numpy()
    terms = np.stack([series.counted, lost & series.counted, series.errors[0], series.excess])
    for pixels in conditions:
        pixels.add_site(rows, terms)
