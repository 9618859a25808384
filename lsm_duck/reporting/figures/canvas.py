"""A figure laid out from the top down, in inches.

Text has one size at any width: a narrow figure has fewer panels in a row, not smaller letters.
The layout is fixed, which is far cheaper than matplotlib's solver for dozens of panels.
"""

import textwrap
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from functools import cache
from math import ceil, inf
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import matplotlib.style
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Affine2D, ScaledTranslation

from lsm_duck.core.text import printable
from lsm_duck.lake.files import atomic
from lsm_duck.reporting.figures.styles import (
    FONT,
    MUTED,
    SETTINGS,
    SMALL,
    TITLE,
    Style,
    few_ticks,
    short_number,
)
from lsm_duck.reporting.palette import Scale

T = TypeVar("T")

LINE, MARGIN, COLOUR_KEY = 0.14, 0.1, 3.1
# Unless the user gives a width.
NARROWEST = 6.5
# Without a date, the same lake gives the same bytes.
SAVING: dict[str, dict[str, Any]] = {
    "png": {"pil_kwargs": {"compress_level": 3}},
    "pdf": {"metadata": {"CreationDate": None}},
    "svg": {"metadata": {"Date": None}},
}


class Sheet(NamedTuple):
    """One file. `draw` holds all of its numbers, so a worker never opens the lake."""

    # What sets it apart from the figure's other files, such as a flux or a site.
    about: tuple[str, ...]
    title: str
    caption: str
    draw: Callable[["Canvas"], None]


class Finish(NamedTuple):
    """What the user chose for the look of every sheet."""

    inches: float | None = None
    title: bool = True
    caption: bool = True
    label: str = ""


class Frame(NamedTuple):
    left: float
    top: float
    width: float
    height: float

    @property
    def centre(self) -> float:
        return self.left + self.width / 2

    @property
    def bottom(self) -> float:
        return self.top + self.height

    def middles(self, rows: int) -> np.ndarray:
        return self.top + self.height * (np.arange(rows) + 0.5) / rows


class Spacing(NamedTuple):
    """How panels stand side by side."""

    # The room before the first panel, and between two.
    left: float
    gap: float
    # A panel's width, and the most in a row, unless the user gives the figure's width.
    width: float
    most: int
    # How far a panel may shrink or grow to fill a row.
    narrowest: float
    widest: float = inf


class Canvas:
    """Ask for `rows` or `panels`, add things at `y` and move it down. The height follows."""

    def __init__(self, title: str, finish: Finish) -> None:
        self.figure = Figure()
        self.width, self.y = finish.inches or NARROWEST, MARGIN
        self._title, self._finish = title * finish.title, finish
        top_left = ScaledTranslation(0, 1, self.figure.transFigure)  # type: ignore[arg-type]
        self._inches = Affine2D().scale(1, -1) + self.figure.dpi_scale_trans + top_left
        self._frames: dict[Axes, Frame] = {}
        self._begun = False

    @property
    def room(self) -> float:
        return self.width - 2 * MARGIN

    def rows(self, items: Sequence[T], spacing: Spacing) -> list[list[tuple[T, Frame]]]:
        """The items in as many rows as they need, each with its place across the figure."""
        left, gap, width, most, narrowest, widest = spacing
        if not self._begun:
            self._begin(left + len(in_rows(items, most)[0]) * (width + gap) - gap + MARGIN)
        room = self.width - left - MARGIN + gap
        fitting = int(room / (narrowest + gap) + 1e-9)
        rows = in_rows(items, fitting if self._finish.inches else min(fitting, most))
        width = min(room / len(rows[0]) - gap, widest)
        return [
            [(item, Frame(left + i * (width + gap), 0, width, 0)) for i, item in enumerate(row)]
            for row in rows
        ]

    def panels(
        self,
        items: Sequence[T],
        spacing: Spacing,
        height: float,
        below: float,
        heading: Callable[[T], str] = str,
    ) -> Iterator[tuple[T, Frame]]:
        """A frame under a heading for each item, with `below` kept free for its labels."""
        for row in self.rows(items, spacing):
            self.headings([(heading(item), frame) for item, frame in row], weight="bold")
            for item, frame in row:
                yield item, self.at(frame, height)
            self.y += height + below

    def _begin(self, natural_width: float) -> None:
        self._begun = True
        self.width = self._finish.inches or max(natural_width, NARROWEST)
        label = wrap(self._finish.label, self.room / 2.5)
        title = wrap(self._title, self.room - text_width(label) - 0.1, TITLE, "bold")
        self.text(MARGIN, self.y, title, va="top", size=TITLE, weight="bold")
        self.text(self.width - MARGIN, self.y, label, ha="right", va="top")
        if title or label:
            self.y += max(height_of([title]) * TITLE / FONT, height_of([label])) + 0.1

    def at(self, frame: Frame, height: float) -> Frame:
        return frame._replace(top=self.y, height=height)

    def text(self, x: float, y: float, text: str, **style: Any) -> None:
        self.figure.text(x, y, text, transform=self._inches, **{"va": "center", **style})

    def add(self, artist: Artist) -> None:
        artist.set_transform(self._inches)
        self.figure.add_artist(artist)

    def axes(self, frame: Frame, x_label: str = "", y_label: str = "") -> Axes:
        axes = self.figure.add_axes((0, 0, 1, 1))
        self._frames[axes] = frame
        self.text(frame.centre, frame.bottom + 0.22, wrap(x_label, frame.width), **_BENEATH)
        self.side_label(frame, y_label)
        return axes

    def row_axes(self, frame: Frame, rows: int, x_label: str = "") -> Axes:
        """For values along rows, which count from 0 at the top."""
        axes = self.axes(frame, x_label)
        axes.yaxis.set_visible(False)
        axes.spines["left"].set_visible(False)
        axes.set_ylim(rows - 0.5, -0.5)
        few_ticks(axes, "x", int(np.clip(3 * frame.width, 3, 8)))
        return axes

    def fit_row_labels(self, names: Iterable[str]) -> tuple[list[str], float, float]:
        """The names wrapped, where a panel beside them may begin, and its height."""
        labels = [wrap(name, min(1.5, self.room / 4)) for name in names]
        left = MARGIN + max(map(text_width, labels)) + 0.08
        return labels, left, len(labels) * max(0.25, height_of(labels) + 0.04)

    def row_labels(self, frame: Frame, labels: Sequence[str]) -> None:
        for label, y in zip(labels, frame.middles(len(labels)), strict=True):
            self.text(frame.left - 0.06, y, label, ha="right")

    def headings(
        self, row: Iterable[tuple[str, Frame]], size: float = FONT, weight: str = "normal"
    ) -> None:
        wrapped = [(wrap(text, frame.width, size, weight), frame) for text, frame in row]
        self.y += height_of(text for text, _ in wrapped) + 0.04
        for text, frame in wrapped:
            style = {"ha": "center", "va": "bottom", "size": size, "weight": weight}
            self.text(frame.centre, self.y - 0.04, text, **style)

    def subtitle(self, text: str, weight: str = "bold") -> None:
        text = wrap(text, self.room, weight=weight)
        self.text(MARGIN, self.y, text, va="top", weight=weight)
        self.y += height_of([text]) + 0.06

    def axis_title(self, text: str) -> None:
        """One label beneath all panels."""
        text = wrap(text, self.room)
        self.text(self.width / 2, self.y, text, **_BENEATH)
        self.y += height_of([text]) + 0.1

    def side_label(self, frame: Frame, text: str, ticks: float = 0.42) -> None:
        """`ticks` is the room that the tick labels take."""
        style = {"ha": "right", "ma": "center", "rotation": 90}
        self.text(frame.left - ticks, frame.top + frame.height / 2, text, **style)

    def column_labels(
        self, labels: Iterable[tuple[str, float]], pitch: float, above: bool = False
    ) -> None:
        """A band of labels, each centred on its place. They stand upright if they must."""
        texts, places = zip(*labels, strict=True)
        longest = max(text_width(text, SMALL) for text in texts)
        upright = longest > pitch - 0.04
        height = longest if upright else height_of(texts) * SMALL / FONT
        style = {"ha": "center", "va": "bottom" if above else "top", "rotation": 90 * upright}
        for text, x in zip(texts, places, strict=True):
            self.text(x, self.y + height * above, text, size=SMALL, **style)
        self.y += height + 0.05

    def missing(self, frame: Frame, text: str = "no result") -> None:
        style = {"ha": "center", "color": MUTED, "style": "italic"}
        self.text(frame.centre, frame.top + frame.height / 2, wrap(text, frame.width), **style)

    def legend(self, entries: Iterable[tuple[str, Style]]) -> None:
        keys = [(wrap(name, min(3, self.room - 0.5)), style) for name, style in entries]
        pitch = max(text_width(name) for name, _ in keys) + 0.5
        for row in in_rows(keys, int(self.room // pitch)):
            for column, (name, style) in enumerate(row):
                x, y = MARGIN + column * pitch, self.y + LINE / 2 - 0.015
                self.add(Line2D([x, x + 0.15, x + 0.3], [y] * 3, markevery=[1], **style))
                self.text(x + 0.35, self.y, name, va="top")
            self.y += height_of(name for name, _ in row) + 0.03
        self.y += 0.05

    def colour_keys(self, scales: Iterable[Scale]) -> None:
        """Side by side, as far as they fit."""
        keys = list(dict.fromkeys(scales))
        pitch = min(self.room, COLOUR_KEY)
        for row in in_rows(keys, int(self.room // pitch)):
            titles = [wrap(scale.title, pitch - 0.1) for scale in row]
            self.y += height_of(titles)
            for column, (scale, title) in enumerate(zip(row, titles, strict=True)):
                frame = Frame(MARGIN + 0.1 + column * pitch, self.y + 0.03, pitch - 0.2, 0.12)
                self.text(frame.left, self.y, title, va="bottom")
                self._colour_key(scale, frame)
            self.y += 0.38

    def _colour_key(self, scale: Scale, frame: Frame) -> None:
        step = frame.width / len(scale.colours)
        edges = frame.left + step * np.arange(len(scale.breaks))
        self.boxes([frame._replace(left=x, width=step) for x in edges[:-1]], scale.colours, MUTED)
        labels = scale.labels or [short_number(x) if abs(x) < inf else "" for x in scale.breaks]
        for x, label in zip(edges + step / 2 * bool(scale.labels), labels, strict=False):
            self.text(x, frame.bottom + 0.04, label, size=SMALL, **_BENEATH)

    def boxes(self, frames: Iterable[Frame], colours: Sequence[str], edge: str = "none") -> None:
        corners = [[(x, y), (x + w, y), (x + w, y + h), (x, y + h)] for x, y, w, h in frames]
        self.add(PolyCollection(corners, facecolors=colours, edgecolors=edge, linewidths=0.4))

    def close(self, caption: str) -> Figure:
        if self._finish.caption:
            text = wrap(caption, self.room, SMALL)
            self.text(MARGIN, self.y, text, va="top", size=SMALL, color=MUTED)
            self.y += height_of([text]) * SMALL / FONT + MARGIN
        width, height = self.width, self.y
        self.figure.set_size_inches(width, height)
        for axes, frame in self._frames.items():
            place = frame.left, height - frame.bottom, frame.width, frame.height
            axes.set_position(tuple(np.divide(place, (width, height, width, height))))
        return self.figure


_BENEATH: Style = {"ha": "center", "va": "top"}


def styled() -> AbstractContextManager[None]:
    """Whatever the user's own matplotlib settings are: TeX, for one, would read names as code."""
    return matplotlib.style.context(["default", SETTINGS])


def lay_out(sheet: Sheet, finish: Finish) -> Figure:
    canvas = Canvas(sheet.title, finish)
    sheet.draw(canvas)
    return canvas.close(sheet.caption)


def save(sheet: Sheet, path: Path, form: str, dpi: int, finish: Finish) -> None:
    with styled(), atomic(path) as partial:
        lay_out(sheet, finish).savefig(partial, format=form, dpi=dpi, **SAVING[form])


def sentences(*parts: str) -> str:
    return " ".join(filter(None, parts))


def in_rows(items: Sequence[T], most: int) -> list[Sequence[T]]:
    """As few rows of at most `most` as possible, and as even as can be."""
    length = ceil(len(items) / ceil(len(items) / max(most, 1)))
    return [items[start : start + length] for start in range(0, len(items), length)]


@cache
def text_width(text: str, size: float = FONT, weight: str = "normal") -> float:
    font = FontProperties(size=size, weight=weight)
    measure = text_to_path.get_text_width_height_descent
    return max(measure(line, font, ismath=False)[0] for line in text.split("\n")) / 72


def height_of(texts: Iterable[str]) -> float:
    return LINE * max(text.count("\n") + 1 for text in texts)


def wrap(text: str, width: float, size: float = FONT, weight: str = "normal") -> str:
    """Break lines to fit `width`. Nothing is cut, since names may differ only at their ends."""
    wrapped = text = printable(text)
    letters = len(text)
    while letters > 1 and (needed := text_width(wrapped, size, weight)) > width:
        letters = min(letters - 1, ceil(letters * width / needed))
        # A word that must be broken is broken after an underscore, which a tab marks meanwhile.
        marked = " ".join(w.replace("_", "_\t") if len(w) > letters else w for w in text.split(" "))
        lines = textwrap.fill(marked, letters, expand_tabs=False, replace_whitespace=False)
        wrapped = lines.replace("\t", "")
    return wrapped
