"""Classes of colour, and their key."""

from collections.abc import Sequence
from math import inf
from typing import NamedTuple

import numpy as np
from matplotlib.collections import PolyCollection
from numpy.typing import ArrayLike, NDArray

from lsm_duck.reporting.figures.page import MARGIN, MUTED, SMALL, Page, in_rows, text_width
from lsm_duck.reporting.figures.styles import short_number
from lsm_duck.reporting.palette import DISPLAY_UNITS, LOSS_BREAKS, LOSS_COLOURS

# ColorBrewer's RdBu and PuOr. An error's sign is not a verdict, so it keeps clear of red and blue.
BETTER_TO_WORSE = (
    "#134b87", "#3783bb", "#87beda", "#cfe4ef", "#ffffff", "#fdd9c4", "#f19e7d", "#ce5146",
    "#8e0d25",
)  # fmt: skip
LOW_TO_HIGH = (
    "#3a0f63", "#66499c", "#9280c8", "#c4b8f0", "#ffffff", "#fedfa6", "#f9b158", "#d5790f",
    "#8a4207",
)  # fmt: skip
# Magma, from light to dark.
FEW_TO_MANY = (
    "#fcf3a8", "#feb078", "#f7705c", "#d3436e", "#982d80", "#5f187f", "#2c115f", "#06051a",
)  # fmt: skip
SWATCH = 0.36


class Scale(NamedTuple):
    title: str
    # One more than there are colours. A value on a break belongs to the class above it.
    breaks: tuple[float, ...]
    colours: tuple[str, ...]
    # For classes of whole numbers: a label under each, in place of the breaks.
    labels: tuple[str, ...] = ()

    def classes(self, values: ArrayLike) -> NDArray[np.intp]:
        return np.searchsorted(self.breaks[1:-1], values, side="right")


def _signed(title: str, sizes: Sequence[float], colours: tuple[str, ...]) -> Scale:
    return Scale(title, (-inf, *(-size for size in sizes[::-1]), *sizes, inf), colours)


LOSS_RATIO = Scale("Loss ratio (%)", LOSS_BREAKS, LOSS_COLOURS)
LOSS_RATIO_CHANGE = _signed("Change in loss ratio (points)", (2, 10, 25, 50), BETTER_TO_WORSE)
CORRELATION = Scale("Correlation", (-1, -0.7, -0.5, -0.3, -0.1, 0.1, 0.3, 0.5, 0.7, 1), LOW_TO_HIGH)
TIMESTEPS = Scale(
    "Timesteps (% of all)",
    (0, 0.001, 0.01, 0.1, 1, 100),
    ("#a5dc8c", "#62bb6e", "#2c9449", "#036b35", "#003318"),
)
SITES = Scale(
    "Contributing sites",
    (1, 2, 3, 5, 10, 20, 50, 100, inf),
    FEW_TO_MANY,
    ("1", "2", "3–4", "5–9", "10–19", "20–49", "50–99", "100+"),
)


def mean_error(flux: str) -> Scale:
    """Fixed classes compare across lakes, and a run that blew up cannot stretch them."""
    sizes = (0.5, 2, 5, 10) if flux == "NEE" else (5, 20, 50, 100)
    return _signed(f"Mean error, model − tower ({DISPLAY_UNITS[flux].label})", sizes, LOW_TO_HIGH)


def error_change(flux: str) -> Scale:
    sizes = (0.1, 0.5, 2, 5) if flux == "NEE" else (1, 5, 20, 50)
    title = f"Change in mean absolute error ({DISPLAY_UNITS[flux].label})"
    return _signed(title, sizes, BETTER_TO_WORSE)


def draw_keys(page: Page, scales: Sequence[Scale]) -> None:
    """Side by side, as far as they fit."""
    room = page.width - 2 * MARGIN - 0.1
    widths = {s: max(SWATCH * len(s.colours), text_width(s.title)) + 0.3 for s in scales}
    fitting = len(widths) if sum(widths.values()) <= room else int(room // max(widths.values()))
    for row in in_rows(list(widths), fitting):
        left = MARGIN + 0.1
        for scale in row:
            _draw_key(page, scale, left)
            left += widths[scale]
        page.y += 0.55


def _draw_key(page: Page, scale: Scale, left: float) -> None:
    top, bottom = page.y + 0.17, page.y + 0.29
    edges = left + SWATCH * np.arange(len(scale.breaks))
    swatches = [
        [(x, top), (x + SWATCH, top), (x + SWATCH, bottom), (x, bottom)] for x in edges[:-1]
    ]
    page.add(PolyCollection(swatches, facecolors=scale.colours, edgecolors=MUTED, linewidths=0.4))
    page.text(left, page.y, scale.title, va="top")
    labels = scale.labels or [short_number(x) if abs(x) < inf else "" for x in scale.breaks]
    for x, label in zip(edges + SWATCH / 2 * bool(scale.labels), labels, strict=False):
        page.text(x, bottom + 0.04, label, ha="center", va="top", size=SMALL)
