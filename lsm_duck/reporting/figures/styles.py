"""How models are told apart: by marker and dashes as well as by colour."""

import re
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, MaxNLocator
from numpy.typing import ArrayLike, NDArray

from lsm_duck.reporting.figures.page import Style
from lsm_duck.reporting.palette import SERIES_COLOURS

# Seven markers against six colours give 42 different pairs.
MARKERS = "os^DvPX"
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


def short_number(value: float, _: object = None) -> str:
    """At most about six characters, even for a run that blew up."""
    if abs(value) < 1e-12:
        return "0"
    plain = 1e-4 <= abs(value) < 1e5
    text = f"{value:.5g}" if plain else re.sub(r"e\+?(-?)0?", r"e\1", f"{value:.2g}")
    return text.replace("-", "−")


def few_ticks(axes: Axes, axis: str, most: int = 4, integer: bool = False) -> None:
    """Each tick costs a millisecond or two, and a figure may have dozens of panels."""
    chosen = axes.xaxis if axis == "x" else axes.yaxis
    chosen.set_major_locator(MaxNLocator(most, steps=[1, 2, 5, 10], integer=integer))
    chosen.set_major_formatter(FuncFormatter(short_number))


def draw_curve(axes: Axes, x: ArrayLike, y: ArrayLike, step: float, style: Style) -> None:
    """A line that stops at gaps wider than `step`. A point between two gaps gets a dot."""
    across = np.asarray(x, float)
    gaps = np.flatnonzero(np.diff(across) > 1.5 * step) + 1
    across, up = (np.insert(np.asarray(values, float), gaps, np.nan) for values in (x, y))
    axes.plot(across, up, **style)
    if (alone := _alone(np.isfinite(up))).any():
        axes.plot(across[alone], up[alone], ".", color=style["color"], markersize=2)


def _alone(present: NDArray[np.bool_]) -> NDArray[np.bool_]:
    padded = np.pad(present, 1)
    return present & ~padded[:-2] & ~padded[2:]
