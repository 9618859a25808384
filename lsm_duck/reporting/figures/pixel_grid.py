"""A grid of fingerprints, with a row per pair of drivers.

A hundred matplotlib axes would take seconds to draw. Here the whole grid is a few paths, one per
colour, so it is quick, and stays sharp in PDF and SVG.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import polars as pl
from matplotlib.collections import LineCollection
from matplotlib.patches import PathPatch, Rectangle
from matplotlib.path import Path
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from lsm_duck.core.variables import axis_label, display_unit
from lsm_duck.reporting.figures.canvas import Canvas, Frame, Spacing, sentences, text_width, wrap
from lsm_duck.reporting.figures.request import split
from lsm_duck.reporting.figures.styles import MUTED, SMALL, colour_classes, short_number
from lsm_duck.reporting.palette import THIN_TIMESTEPS, Scale

SPACING = Spacing(left=0.75, gap=0.07, width=0.95, most=14, narrowest=0.75, widest=1.6)
TICK = 0.035
BACKGROUND = "#e0e0e0"
# A thin pixel keeps its colour and shrinks: a paler one would read as another class.
THIN_SIDE = 0.6
# Shares of a panel's side, for the strip of a missing driver and for where the bins then begin.
STRIP, AFTER_STRIP = 0.06, 0.1
NO_DRIVER = "n/a"
PLACE = ("x_variable", "y_variable", "x_bin", "y_bin", "x_low", "x_high", "y_low", "y_high")


class PixelColumn(NamedTuple):
    title: str
    # The columns of PLACE, n and value.
    pixels: pl.DataFrame
    scale: Scale

    @classmethod
    def of(cls, title: str, pixels: pl.DataFrame, value: str, scale: Scale) -> "PixelColumn":
        return cls(title, pixels.select(*PLACE, "n", value=pl.col(value).cast(float)), scale)


class DriverAxis:
    """A driver's occupied bins, as shares of a panel's side."""

    # The shares between which the driver meets a condition, if there is one.
    outline: tuple[float, float] | None = None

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
            ticks += [tick for tick in self._marks(most) if self._fits(*tick, side)]
            if all(
                (after[0] - tick[0]) * side > self._reach(tick[1]) + self._reach(after[1]) + 0.06
                for tick, after in pairwise(ticks)
            ):
                break
        return ticks

    def _marks(self, most: int) -> list[tuple[float, str]]:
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
        return first - 1e-9 <= share <= 1 - reach and (share - reach) * side > -SPACING.gap


class Ink:
    """Rectangles by layer and colour, and tick marks, until they are drawn at once."""

    BACK, SOLID, THIN = range(3)

    def __init__(self) -> None:
        self.rectangles: dict[tuple[int, str], list[NDArray]] = defaultdict(list)
        self.lines: list[list[tuple[float, float]]] = []

    def fill(self, layer: int, colour: str, frame: Frame, shares: NDArray) -> None:
        """`shares` has a row of left, right, bottom and top for each rectangle."""
        origin = np.repeat([frame.left, frame.bottom], 2)
        self.rectangles[layer, colour].append(
            origin + shares * np.repeat([frame.width, -frame.height], 2)
        )

    def draw(self, canvas: Canvas) -> None:
        for (layer, colour), parts in sorted(self.rectangles.items()):
            corners = np.concatenate(parts)[:, [0, 2, 1, 2, 1, 3, 0, 3]].reshape(-1, 4, 2)
            path = Path.make_compound_path_from_polys(corners)
            # Smoothing would leave seams between neighbours, but keeps small squares even.
            smooth = layer == self.THIN
            canvas.add(
                PathPatch(path, facecolor=colour, linewidth=0, antialiased=smooth, snap=False)
            )
            if layer == self.BACK:
                canvas.add(
                    PathPatch(path, fill=False, edgecolor="#999999", linewidth=0.4, zorder=2)
                )
        canvas.add(LineCollection(self.lines, colors=MUTED, linewidths=0.5))


def grid_caption(columns: Sequence[PixelColumn]) -> str:
    has_strip = any(column.pixels[f"{side}_bin"].has_nulls() for column in columns for side in "xy")
    return sentences(
        f"Shrunken pixels hold fewer than {THIN_TIMESTEPS} timesteps, and grey holds none.",
        f"The strip at {NO_DRIVER} holds the timesteps that lack that driver." * has_strip,
    )


def draw_grid(
    canvas: Canvas,
    columns: Sequence[PixelColumn],
    pairs: Sequence[tuple[str, str]],
    axis: Callable[[str, str, pl.DataFrame], DriverAxis] = DriverAxis,
) -> None:
    pixels = pl.concat(column.pixels.drop("value", "n") for column in columns)
    across = {x: axis(x, "x", pixels) for x in {x for x, _ in pairs}}
    rows = [(across[x], axis(y, "y", pixels)) for x, y in pairs]
    ink = Ink()
    for block in canvas.rows(columns, SPACING):
        _draw_block(canvas, ink, block, rows)
    ink.draw(canvas)
    canvas.colour_keys(column.scale for column in columns)


def _draw_block(
    canvas: Canvas,
    ink: Ink,
    block: list[tuple[PixelColumn, Frame]],
    rows: list[tuple[DriverAxis, DriverAxis]],
) -> None:
    canvas.headings((column.title, frame) for column, frame in block)
    panels = [split(column.pixels, "x_variable", "y_variable") for column, _ in block]
    for row, (x, y) in enumerate(rows):
        frames = [canvas.at(frame, frame.width) for _, frame in block]
        for frame, (column, _), panel in zip(frames, block, panels, strict=True):
            _draw_panel(canvas, ink, frame, panel(x.variable, y.variable), column.scale, (x, y))
        _label_rows(canvas, ink, frames[0], y)
        canvas.y = frames[0].bottom + SPACING.gap
        if row + 1 == len(rows) or rows[row + 1][0] is not x:
            _label_columns(canvas, ink, frames, x)
            canvas.y += 0.35


def _draw_panel(
    canvas: Canvas,
    ink: Ink,
    frame: Frame,
    pixels: pl.DataFrame,
    scale: Scale,
    axes: tuple[DriverAxis, DriverAxis],
) -> None:
    pixels = pixels.filter(pl.col("value").is_not_nan())
    if pixels.is_empty():
        canvas.missing(frame)
        return
    across, up = ([(axis.start, 1)] + [(0, STRIP)] * axis.has_strip for axis in axes)
    ink.fill(Ink.BACK, BACKGROUND, frame, np.array([(*x, *y) for x in across for y in up]))
    shares = np.column_stack([*axes[0].edges(pixels), *axes[1].edges(pixels)])
    thin = pixels["n"].to_numpy() < THIN_TIMESTEPS
    shares[thin] += (shares[thin][:, [1, 0, 3, 2]] - shares[thin]) * (1 - THIN_SIDE) / 2
    found = colour_classes(scale, pixels["value"].to_numpy())
    for index in np.unique(found):
        for layer, chosen in ((Ink.SOLID, ~thin), (Ink.THIN, thin)):
            if len(own := shares[chosen & (found == index)]):
                ink.fill(layer, scale.colours[index], frame, own)
    if any(axis.outline for axis in axes):
        (left, right), (bottom, top) = (axis.outline or (0, 1) for axis in axes)
        corner = frame.left + left * frame.width, frame.bottom - bottom * frame.height
        size = (right - left) * frame.width, (bottom - top) * frame.height
        canvas.add(Rectangle(corner, *size, fill=False, linewidth=1.3, zorder=3))


def _label_rows(canvas: Canvas, ink: Ink, frame: Frame, axis: DriverAxis) -> None:
    canvas.side_label(frame, wrap(axis_label(axis.variable), frame.height), 0.36)
    for share, label in axis.ticks(frame.height):
        y = frame.top + frame.height * (1 - share)
        ink.lines.append([(frame.left - TICK, y), (frame.left, y)])
        canvas.text(frame.left - TICK - 0.02, y, label, ha="right", size=SMALL)


def _label_columns(canvas: Canvas, ink: Ink, frames: list[Frame], axis: DriverAxis) -> None:
    y = frames[0].bottom
    for share, label in axis.ticks(frames[0].width):
        for frame in frames:
            x = frame.left + frame.width * share
            ink.lines.append([(x, y), (x, y + TICK)])
            canvas.text(x, y + TICK + 0.02, label, ha="center", va="top", size=SMALL)
    middle = (frames[0].left + frames[-1].left + frames[-1].width) / 2
    canvas.text(middle, y + 0.26, axis_label(axis.variable), ha="center")
