"""Type sizes, ticks and lines. Models differ in marker and dashes as well as in colour."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, MaxNLocator
from numpy.typing import ArrayLike, NDArray

from lsm_duck.reporting.palette import SERIES_COLOURS, Scale

Style = Mapping[str, Any]

# In points. Journals ask for 7 or more at the printed size.
FONT, SMALL, TITLE = 8, 7, 10
MUTED = "#555555"
SETTINGS = {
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
# Eight markers against seven colours give 56 different pairs.
MARKERS = "os^DvPX<"
DASHES = (
    "solid", (0, (4, 1.5)), (0, (1, 1)), (0, (5, 1, 1, 1)), (0, (8, 2)), (0, (4, 1, 1, 1, 1, 1)),
    (0, (2, 3)),
)  # fmt: skip
FOREMOST: Style = {"color": "black", "linewidth": 1.7, "zorder": 3}
GRID: Style = {"color": "#e4e4e4", "linewidth": 0.5, "zorder": 0}


def series_styles(names: Sequence[str]) -> dict[str, Style]:
    colours = len(SERIES_COLOURS)
    return {
        name: {
            "color": SERIES_COLOURS[index % colours],
            "marker": MARKERS[index % len(MARKERS)],
            "linestyle": DASHES[index // colours % len(DASHES)],
        }
        for index, name in enumerate(names)
    }


def colour_classes(scale: Scale, values: ArrayLike) -> NDArray[np.intp]:
    return np.searchsorted(scale.breaks[1:-1], values, side="right")


def short_number(value: float, _: object = None) -> str:
    """At most about six characters, even for a run that blew up."""
    if abs(value) < 1e-12:
        return "0"
    plain = 1e-4 <= abs(value) < 1e5
    text = f"{value:.5g}" if plain else re.sub(r"e\+?(-?)0?", r"e\1", f"{value:.2g}")
    return text.replace("-", "−")


def three_figures(value: float) -> str:
    if not 1e-3 <= abs(value) < 99.95:
        return short_number(float(f"{value:.3g}"))
    return (f"{value:.3f}" if abs(value) < 1 else f"{value:#.3g}").replace("-", "−")


def few_ticks(axes: Axes, axis: str, most: int = 4, integer: bool = False) -> None:
    """Each tick costs a millisecond or two, and a figure may have dozens of panels."""
    chosen = axes.xaxis if axis == "x" else axes.yaxis
    chosen.set_major_locator(MaxNLocator(most, steps=[1, 2, 3, 5, 10], integer=integer))
    chosen.set_major_formatter(FuncFormatter(short_number))


def _draw_curve(axes: Axes, x: ArrayLike, y: ArrayLike, step: float, style: Style) -> None:
    """A line that stops at gaps wider than `step`. A point between two gaps gets a dot."""
    across = np.asarray(x, float)
    gaps = np.flatnonzero(np.diff(across) > 1.5 * step) + 1
    across, up = (np.insert(np.asarray(values, float), gaps, np.nan) for values in (x, y))
    axes.plot(across, up, **style)
    if (alone := _alone(np.isfinite(up))).any():
        axes.plot(across[alone], up[alone], ".", color=style["color"], markersize=3)


def draw_curves(
    axes: Axes, rows: pl.DataFrame, styles: Mapping[str, Style], ticks: int = 5
) -> None:
    """A line for each model in `styles`. `rows` has the model, x, y and the step of x."""
    for index, (model, style) in enumerate(styles.items()):
        if len(own := rows.filter(model=model)):
            # A few markers, staggered, tell lines apart without colour.
            every = max(len(own) // 6, 1)
            marked = {**style, "markevery": (index % every, every), "markersize": 3}
            _draw_curve(axes, own["x"], own["y"], own["step"][0], marked)
    few_ticks(axes, "y", ticks)


def _alone(present: NDArray[np.bool_]) -> NDArray[np.bool_]:
    padded = np.pad(present, 1)
    return present & ~padded[:-2] & ~padded[2:]
