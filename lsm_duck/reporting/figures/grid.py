"""A grid of fingerprints, with a row per pair of drivers.

A hundred matplotlib axes would take seconds to draw. Here the whole grid is a few paths, one per
colour, so it is quick, and stays sharp in PDF and SVG.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import polars as pl
from matplotlib.collections import LineCollection
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from lsm_duck.core.variables import axis_label, display_unit
from lsm_duck.reporting.figures.page import (
    MARGIN,
    MUTED,
    SMALL,
    Box,
    Page,
    height_of,
    in_rows,
    text_width,
    wrap,
)
from lsm_duck.reporting.figures.scales import classes, draw_keys
from lsm_duck.reporting.figures.source import split
from lsm_duck.reporting.figures.styles import short_number
from lsm_duck.reporting.palette import THIN_TIMESTEPS, Scale

MOST_COLUMNS = 14
LEFT, GAP, TICK = 0.75, 0.07, 0.035
BACKGROUND = "#e0e0e0"
# A thin pixel keeps its colour and shrinks: a paler one would read as another class.
THIN_SIDE = 0.6
# Shares of a panel's side, for the strip of a missing driver and for where the bins then begin.
STRIP, AFTER_STRIP = 0.06, 0.1
NO_DRIVER = "n/a"


class Column(NamedTuple):
    title: str
    # x_variable, y_variable, x_bin, y_bin, their edges, n and value.
    pixels: pl.DataFrame
    scale: Scale


class Axis:
    """A driver's occupied bins, as shares of a panel's side."""

    def __init__(self, variable: str, side: str, pixels: pl.DataFrame) -> None:
        self.variable, self._side = variable, side
        own = pixels.filter(pl.col(f"{side}_variable") == variable)
        self.has_strip = own[f"{side}_bin"].has_nulls()
        self.start = AFTER_STRIP * self.has_strip
        edges = own.select(f"{side}_low", f"{side}_high").drop_nulls().to_numpy()
        self._span = (edges.min(), edges.max()) if len(edges) else None

    def _share(self, values: NDArray) -> NDArray:
        low, high = self._span or (0, 1)
        return self.start + (1 - self.start) * (values - low) / (high - low)

    def edges(self, pixels: pl.DataFrame) -> tuple[NDArray, NDArray]:
        low, high = (self._share(pixels[f"{self._side}_{e}"].to_numpy()) for e in ("low", "high"))
        return np.nan_to_num(low, nan=0), np.nan_to_num(high, nan=STRIP)

    def ticks(self, side: float) -> list[tuple[float, str]]:
        """As many as stay clear of each other and of the next panel's, in a side of that length."""
        for most in (6, 5, 4, 3, 2):
            ticks = [(STRIP / 2, NO_DRIVER)] * self.has_strip
            ticks += [tick for tick in self._round_values(most) if self._fits(*tick, side)]
            if all(
                (after[0] - tick[0]) * side > self._reach(tick[1]) + self._reach(after[1]) + 0.06
                for tick, after in pairwise(ticks)
            ):
                break
        return ticks

    def _round_values(self, most: int) -> list[tuple[float, str]]:
        if self._span is None:
            return []
        unit = display_unit(self.variable)
        low, high = (edge * unit.scale + unit.offset for edge in self._span)
        values = np.asarray(MaxNLocator(most, steps=[1, 2, 3, 5, 10]).tick_values(low, high))
        shares = self._share((values - unit.offset) / unit.scale)
        return list(zip(shares, map(short_number, values), strict=True))

    def _reach(self, label: str) -> float:
        return text_width(label, SMALL) / 2 if self._side == "x" else 0.05

    def _fits(self, share: float, label: str, side: float) -> bool:
        reach = self._reach(label) / side
        first = self.has_strip * (STRIP / 2 + reach + (self._reach(NO_DRIVER) + 0.07) / side)
        # A label may hang over the start of a panel, so none may hang over the end.
        return first - 1e-9 <= share <= 1 - reach and (share - reach) * side > -GAP


class Ink:
    """Rectangles by layer and colour, and tick marks, until they are drawn at once."""

    BACK, SOLID, THIN = range(3)

    def __init__(self) -> None:
        self.rectangles: dict[tuple[int, str], list[NDArray]] = defaultdict(list)
        self.lines: list[list[tuple[float, float]]] = []

    def fill(self, layer: int, colour: str, box: Box, shares: NDArray) -> None:
        """`shares` has a row of left, right, bottom and top for each rectangle."""
        origin = np.repeat([box.left, box.top + box.height], 2)
        self.rectangles[layer, colour].append(
            origin + shares * np.repeat([box.width, -box.height], 2)
        )

    def draw(self, page: Page) -> None:
        for (layer, colour), parts in sorted(self.rectangles.items()):
            corners = np.concatenate(parts)[:, [0, 2, 1, 2, 1, 3, 0, 3]].reshape(-1, 4, 2)
            path = Path.make_compound_path_from_polys(corners)
            # Smoothing would leave seams between neighbours, but keeps small squares even.
            smooth = layer == self.THIN
            page.add(PathPatch(path, facecolor=colour, linewidth=0, antialiased=smooth, snap=False))
            if layer == self.BACK:
                page.add(PathPatch(path, fill=False, edgecolor="#999999", linewidth=0.4, zorder=2))
        page.add(LineCollection(self.lines, colors=MUTED, linewidths=0.5))


def draw_grid(
    page: Page, columns: Sequence[Column], pairs: Sequence[tuple[str, str]], caption: str
) -> None:
    blocks = in_rows(columns, MOST_COLUMNS)
    side = float(np.clip(6.6 / len(blocks[0]), 0.85, 1.3))
    page.begin(LEFT + len(blocks[0]) * (side + GAP) + MARGIN)
    pixels = pl.concat(column.pixels.drop("value", "n") for column in columns)
    across = {x: Axis(x, "x", pixels) for x in {x for x, _ in pairs}}
    rows = [(across[x], Axis(y, "y", pixels)) for x, y in pairs]
    ink = Ink()
    for block in blocks:
        _draw_block(page, ink, block, rows, side)
    ink.draw(page)
    draw_keys(page, list(dict.fromkeys(column.scale for column in columns)))
    has_strip = any(axis.has_strip for row in rows for axis in row)
    page.caption(
        caption,
        f"Shrunken pixels hold fewer than {THIN_TIMESTEPS} timesteps, and grey holds none.",
        f"The strip at {NO_DRIVER} holds the timesteps that lack that driver." * has_strip,
    )


def _draw_block(
    page: Page, ink: Ink, columns: Sequence[Column], rows: list[tuple[Axis, Axis]], side: float
) -> None:
    titles = [wrap(column.title, side + GAP / 3) for column in columns]
    page.y += height_of(titles) + 0.04
    panels = [split(column.pixels, "x_variable", "y_variable") for column in columns]
    for row, (x, y) in enumerate(rows):
        boxes = [Box(LEFT + i * (side + GAP), page.y, side, side) for i in range(len(columns))]
        for box, title, column, panel in zip(boxes, titles, columns, panels, strict=True):
            if row == 0:
                page.heading(box, title)
            _draw_panel(page, ink, box, panel(x.variable, y.variable), column.scale, (x, y))
        _label_rows(page, ink, boxes[0], y)
        page.y += side + GAP
        if row + 1 == len(rows) or rows[row + 1][0] is not x:
            _label_columns(page, ink, boxes, x)
            page.y += 0.38


def _draw_panel(
    page: Page, ink: Ink, box: Box, pixels: pl.DataFrame, scale: Scale, axes: tuple[Axis, Axis]
) -> None:
    pixels = pixels.filter(pl.col("value").is_not_nan())
    if pixels.is_empty():
        page.missing(box)
        return
    across, up = ([(axis.start, 1)] + [(0, STRIP)] * axis.has_strip for axis in axes)
    ink.fill(Ink.BACK, BACKGROUND, box, np.array([(*x, *y) for x in across for y in up]))
    shares = np.column_stack([*axes[0].edges(pixels), *axes[1].edges(pixels)])
    thin = pixels["n"].to_numpy() < THIN_TIMESTEPS
    shares[thin] += (shares[thin][:, [1, 0, 3, 2]] - shares[thin]) * (1 - THIN_SIDE) / 2
    found = classes(scale, pixels["value"].to_numpy())
    for index in np.unique(found):
        for layer, chosen in ((Ink.SOLID, ~thin), (Ink.THIN, thin)):
            if len(own := shares[chosen & (found == index)]):
                ink.fill(layer, scale.colours[index], box, own)


def _label_rows(page: Page, ink: Ink, box: Box, axis: Axis) -> None:
    page.side_label(MARGIN + 0.08, box, axis_label(axis.variable).replace(" ", "\n"))
    for share, label in axis.ticks(box.height):
        y = box.top + box.height * (1 - share)
        ink.lines.append([(box.left - TICK, y), (box.left, y)])
        page.text(box.left - TICK - 0.02, y, label, ha="right", size=SMALL)


def _label_columns(page: Page, ink: Ink, boxes: list[Box], axis: Axis) -> None:
    y = boxes[0].top + boxes[0].height
    for share, label in axis.ticks(boxes[0].width):
        for box in boxes:
            x = box.left + box.width * share
            ink.lines.append([(x, y), (x, y + TICK)])
            page.text(x, y + TICK + 0.02, label, ha="center", va="top", size=SMALL)
    middle = (boxes[0].left + boxes[-1].left + boxes[-1].width) / 2
    page.text(middle, y + 0.26, axis_label(axis.variable), ha="center")
