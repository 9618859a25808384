"""Histograms of how much of each site's record was measured."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import polars as pl

from lsm_duck.core.variables import FORCING
from lsm_duck.reporting.figures.canvas import Canvas, Sheet, Spacing
from lsm_duck.reporting.figures.request import PlotRequest, split
from lsm_duck.reporting.figures.styles import few_ticks
from lsm_duck.reporting.palette import SERIES_COLOURS

SPACING = Spacing(left=0.65, gap=0.25, width=1.1, most=5, narrowest=0.68)
CLASSES = 10
CAPTION = (
    "Each bar counts the sites at which that share of the timesteps was measured. The other "
    "timesteps are gap-filled or missing. A value without a flag counts as measured. “All at once” "
    "counts the timesteps at which every variable but LAI and CO2air was measured."
)


def data_quality(request: PlotRequest) -> Iterator[Sheet]:
    counts = request.query("data_quality", classes=CLASSES)
    if len(counts):
        draw = partial(_draw, counts=counts, variables=[*FORCING, *request.fluxes, "all"])
        yield Sheet((), "Share of timesteps that were measured", CAPTION, draw)


def _draw(canvas: Canvas, counts: pl.DataFrame, variables: list[str]) -> None:
    by_variable, tallest = split(counts, "variable"), counts["sites"].to_numpy().max()
    for variable, frame in canvas.panels(variables, SPACING, 0.8, 0.25, _heading):
        if (own := by_variable(variable)).is_empty():
            canvas.missing(frame, "at no site")
            continue
        sites = np.zeros(CLASSES)
        sites[own["class"].to_numpy()] = own["sites"].to_numpy()
        axes = canvas.axes(frame, y_label="Sites" * (frame.left == SPACING.left))
        axes.stairs(sites, np.linspace(0, 100, CLASSES + 1), fill=True, color=SERIES_COLOURS[1])
        axes.set(xlim=(0, 100), ylim=(0, 1.05 * tallest), xticks=(0, 50, 100))
        few_ticks(axes, "y", 3, integer=True)
    canvas.axis_title("Measured timesteps (% of the record)")


def _heading(variable: str) -> str:
    return "all at once" if variable == "all" else variable
