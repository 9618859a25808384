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
from lsm_duck.analysis.queries import chain, render_steps
from lsm_duck.analysis.study import ModelFlux
from lsm_duck.lake.database import select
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


def axes_of(bounds: Sequence[Bound], thresholds: Sequence[Thresholds]) -> list[Axis]:
    varying = {each.driver: each for each in thresholds if each.bins > 1}
    if len(bounds) == 1:
        others = varying.keys() - {bounds[0].driver}
        partners = [name for name in (*PARTNERS, *varying) if name in others]
        bounds = [*bounds, *(Bound(name, None, None, "") for name in partners[:1])]
    return [Axis.of(bound, varying[bound.driver]) for bound in bounds]


class ConditionPixels:
    """For each pair of a condition's drivers, sums over the timesteps that meet its third bound."""

    def __init__(self, axes: Sequence[Axis]) -> None:
        self.axes, self.shape = axes, tuple(axis.size for axis in axes)
        # Of sites, timesteps, losses, errors and excess.
        self.sums = {
            (x, y): np.zeros((5, self.shape[x], self.shape[y]))
            for x, y in combinations(range(len(axes)), 2)
        }

    @classmethod
    def pooled(cls, parts: Sequence["ConditionPixels"]) -> "ConditionPixels":
        """`parts` are of one condition, and share no site."""
        whole = cls(parts[0].axes)
        for pair, sums in whole.sums.items():
            sums += sum(part.sums[pair] for part in parts)
        return whole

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


def add_site(rows: SiteRows, by_flux: Mapping[str, Sequence[ConditionPixels]]) -> None:
    if not (subjects := [ModelFlux(rows.contest.model, flux) for flux in by_flux]):
        return
    errors = {each.column("error"): rows.series(each.flux).errors[0] for each in subjects}
    errors |= {"time": rows.column("time"), **{f"{flux}_bar": rows.bar(flux) for flux in by_flux}}
    steps = render_steps(["losses"], rows.contest.settings, subjects)
    query = chain(steps, [each.column("lost") for each in subjects])
    losses = select(query, errors=pa.table(errors))
    for (flux, conditions), lost in zip(by_flux.items(), losses.columns, strict=True):
        series = rows.series(flux)
        counts = series.counted, lost.to_numpy() & series.counted
        terms = np.stack([*counts, series.errors[0], series.excess])
        for pixels in conditions:
            pixels.add_site(rows, terms)
