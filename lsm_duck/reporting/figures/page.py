"""A figure laid out from the top down, in inches. A fixed layout is far cheaper than a solver."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib.style
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.ft2font import LoadFlags
from matplotlib.lines import Line2D
from matplotlib.transforms import Affine2D, ScaledTranslation

from lsm_duck.core.text import printable
from lsm_duck.lake.files import atomic
from lsm_duck.reporting.figures.source import Sheet

Style = Mapping[str, Any]

FONT, SMALL, TITLE = 8, 7, 10
LINE = 0.14
MARGIN = 0.15
NARROWEST = 6.5
MUTED = "#555555"
MISSING = "no result"
STYLE = {
    "font.size": FONT,
    # Names are text, even with dollar signs in them.
    "text.parse_math": False,
    "text.hinting": "no_hinting",
    "xtick.labelsize": SMALL,
    "ytick.labelsize": SMALL,
    "xtick.major.size": 2.5,
    "ytick.major.size": 2.5,
    "xtick.major.pad": 2,
    "ytick.major.pad": 2,
    "axes.linewidth": 0.6,
    "axes.edgecolor": MUTED,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    # A fixed place saves measuring every tick label to find one.
    "axes.titley": 1.0,
    "lines.linewidth": 1.0,
    "lines.markersize": 3.5,
    # Text stays editable, as journals ask.
    "pdf.fonttype": 42,
    "svg.fonttype": "none",
    "svg.hashsalt": "lsm-duck",
}
# Without a date, the same lake gives the same bytes.
SAVING: dict[str, dict[str, Any]] = {
    "png": {"pil_kwargs": {"compress_level": 3}},
    "pdf": {"metadata": {"CreationDate": None}},
    "svg": {"metadata": {"Date": None}},
}


class Box(NamedTuple):
    left: float
    top: float
    width: float
    height: float


class Page:
    """Call `begin`, then add things at `y` and move it down. The height follows from them."""

    def __init__(self, title: str, label: str | None = None) -> None:
        self.figure = Figure()
        self.title, self.label = title, label
        self.width, self.y = NARROWEST, MARGIN
        top_left = ScaledTranslation(0, 1, self.figure.transFigure)  # type: ignore[arg-type]
        self.inches = Affine2D().scale(1, -1) + self.figure.dpi_scale_trans + top_left
        self._boxes: dict[Axes, Box] = {}

    def begin(self, width: float) -> None:
        self.width = max(width, NARROWEST)
        label = wrap(self.label or "", self.width / 2.5, TITLE)
        title = wrap(self.title, self.width - text_width(label, TITLE) - 4 * MARGIN, TITLE, "bold")
        self.text(MARGIN, self.y, title, va="top", size=TITLE, weight="bold")
        self.text(self.width - MARGIN, self.y, label, ha="right", va="top", size=TITLE)
        self.y += height_of([title, label]) * TITLE / FONT + 0.12

    def text(self, x: float, y: float, text: str, **style: Any) -> None:
        self.figure.text(x, y, text, transform=self.inches, **{"va": "center", **style})

    def add(self, artist: Artist) -> None:
        artist.set_transform(self.inches)
        self.figure.add_artist(artist)

    def axes(self, box: Box) -> Axes:
        axes = self.figure.add_axes((0, 0, 1, 1))
        self._boxes[axes] = box
        return axes

    def heading(self, box: Box, text: str, **style: Any) -> None:
        self.text(box.left + box.width / 2, box.top - 0.04, text, ha="center", va="bottom", **style)

    def side_label(self, x: float, box: Box, text: str) -> None:
        self.text(x, box.top + box.height / 2, text, ha="center", rotation=90)

    def missing(self, box: Box, text: str = MISSING) -> None:
        x, y = box.left + box.width / 2, box.top + box.height / 2
        self.text(x, y, wrap(text, box.width - 0.1), ha="center", color=MUTED, style="italic")

    def legend(self, entries: Iterable[tuple[str, Style]]) -> None:
        """In as many columns as fit. Matplotlib's own would need measuring after the fact."""
        room = self.width - 2 * MARGIN
        keys = [(wrap(name, min(3, room - 0.6)), style) for name, style in entries]
        pitch = max(text_width(name) for name, _ in keys) + 0.6
        for row in in_rows(keys, int(room // pitch)):
            for column, (name, style) in enumerate(row):
                x, y = MARGIN + column * pitch, self.y + LINE / 2 - 0.015
                self.add(Line2D([x, x + 0.18, x + 0.36], [y] * 3, markevery=[1], **style))
                self.text(x + 0.42, self.y, name, va="top")
            self.y += height_of(name for name, _ in row) + 0.03
        self.y += 0.08

    def caption(self, *sentences: str) -> None:
        text = wrap(" ".join(filter(None, sentences)), self.width - 2 * MARGIN, SMALL)
        self.text(MARGIN, self.y, text, va="top", size=SMALL, color=MUTED)
        self.y += height_of([text]) * SMALL / FONT

    def finish(self) -> Figure:
        width, height = self.width, self.y + MARGIN
        self.figure.set_size_inches(width, height)
        for axes, box in self._boxes.items():
            bottom = 1 - (box.top + box.height) / height
            axes.set_position((box.left / width, bottom, box.width / width, box.height / height))
        return self.figure


def styled() -> AbstractContextManager[None]:
    """Whatever the user's own matplotlib settings are: TeX, for one, would read names as code."""
    return matplotlib.style.context(["default", STYLE])


def lay_out(sheet: Sheet, label: str | None = None) -> Figure:
    page = Page(sheet.title, label)
    sheet.draw(page)
    return page.finish()


def save(sheet: Sheet, path: Path, form: str, dpi: int, label: str | None) -> None:
    with styled(), atomic(path) as partial:
        lay_out(sheet, label).savefig(partial, format=form, dpi=dpi, **SAVING[form])


def in_rows(items: Sequence[Any], most: int) -> list[Sequence[Any]]:
    """As few rows of at most `most` as possible, and as even as can be."""
    rows = -(-len(items) // max(most, 1))
    length = -(-len(items) // rows)
    return [items[start : start + length] for start in range(0, len(items), length)]


@cache
def _letter_width(letter: str, weight: str) -> float:
    """In inches, at a size of one point."""
    font = get_font(findfont(FontProperties(family=["DejaVu Sans"], weight=weight)))
    font.set_size(100, 72)
    if not (glyph := font.get_char_index(ord(letter))):
        return 1.2 / 72
    return font.load_glyph(glyph, LoadFlags.NO_HINTING).linearHoriAdvance / 65536 / 100 / 72


def text_width(text: str, size: float = FONT, weight: str = "normal") -> float:
    lines = text.split("\n")
    return size * max(sum(_letter_width(letter, weight) for letter in line) for line in lines)


def height_of(texts: Iterable[str]) -> float:
    return LINE * max(text.count("\n") + 1 for text in texts)


def wrap(text: str, width: float, size: float = FONT, weight: str = "normal") -> str:
    """Break lines to fit `width`. Nothing is cut, since names may differ only at their ends."""
    lines, line, used = [], "", 0.0
    for letter in printable(text):
        used += size * _letter_width(letter, weight)
        if used > width and line and letter != " ":
            cut = line.rfind(" ") + 1 or max(line.rfind("_"), line.rfind("-")) + 1
            cut = cut if cut > len(line) / 3 else len(line)
            lines.append(line[:cut].rstrip())
            line = line[cut:]
            used = text_width(line + letter, size, weight)
        line += letter
    return "\n".join([*lines, line])
