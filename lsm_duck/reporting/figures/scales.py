"""Classes of colour, and their key."""

from collections.abc import Sequence
from math import inf

import numpy as np
from matplotlib.collections import PolyCollection
from numpy.typing import ArrayLike, NDArray

from lsm_duck.reporting.figures.page import MARGIN, MUTED, SMALL, Page, in_rows, text_width
from lsm_duck.reporting.figures.styles import short_number
from lsm_duck.reporting.palette import Scale

SWATCH = 0.36


def classes(scale: Scale, values: ArrayLike) -> NDArray[np.intp]:
    return np.searchsorted(scale.breaks[1:-1], values, side="right")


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
