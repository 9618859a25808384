"""The error budget: each model's excess over the best models, as a bar of its parts."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import polars as pl
from matplotlib.axes import Axes

from lsm_duck.analysis.budget import ENERGY
from lsm_duck.core.variables import HEAT, display_unit
from lsm_duck.diagnosis.budget_words import pooled
from lsm_duck.reporting.figures.canvas import Canvas, Sheet, Spacing, sentences
from lsm_duck.reporting.figures.request import PlotRequest, split
from lsm_duck.reporting.figures.styles import MUTED, SMALL, Style, three_figures
from lsm_duck.reporting.palette import BUDGET_COLOURS
from lsm_duck.reporting.wording import excess_meaning

TOTALS = 0.5
TOTAL: Style = {"marker": "D", "color": "black", "mfc": "white", "ms": 4, "linestyle": ""}


def error_budget(request: PlotRequest) -> Iterator[Sheet]:
    rows = request.query("error_budget", models=request.evaluated)
    fluxes = request.fluxes_in(rows)
    has_energy = {*HEAT} <= {*fluxes} and ENERGY in rows["flux"]
    fluxes += [ENERGY] * has_energy
    caption = sentences(
        excess_meaning("squared", request.lake.roles["best"]),
        "It is averaged over the timesteps of all sites, and split into each site's constant error "
        "(bias), what varies from month to month (seasonal) and what from day to day (daily).",
        "What varies within a day follows the time of day (diurnal) or does not (rest)."
        * (not request.lake.is_daily),
        f"For {ENERGY}, it is split into the error in their sum (available energy) and in how "
        "that is shared between them (partition)." * has_energy,
        "In a part left of zero, the model does better than the best models. The number on the "
        "right is its mean squared error as a multiple of theirs.",
    )
    if fluxes:
        rows = rows.filter(pl.col("flux").is_in(fluxes))
        draw = partial(_draw, rows=rows, models=request.evaluated, fluxes=fluxes)
        yield Sheet((), "Error budget: the excess over the best models", caption, draw)


def _draw(canvas: Canvas, rows: pl.DataFrame, models: list[str], fluxes: list[str]) -> None:
    labels, left, height = canvas.fit_row_labels(models)
    spacing = Spacing(left, gap=0.25, width=2.6, most=2 if len(fluxes) == 4 else 3, narrowest=1.9)
    parts = split(rows, "flux", "model")
    for flux, frame in canvas.panels(fluxes, spacing, height, 0.5):
        if frame.left == left:
            canvas.row_labels(frame, labels)
        bars = frame._replace(width=frame.width - TOTALS)
        axes = canvas.row_axes(bars, len(models), f"Excess, ({_unit(flux)})²")
        axes.axvline(0, color=MUTED, linewidth=0.6)
        for row, (model, y) in enumerate(zip(models, frame.middles(len(models)), strict=True)):
            if (own := pooled(parts(flux, model))).is_empty():
                canvas.missing(bars._replace(top=y, height=0))
                continue
            _draw_bar(axes, row, own)
            canvas.text(frame.left + frame.width, y, _ratio(own), ha="right", size=SMALL)
    swatch = {"marker": "s", "ms": 7, "linestyle": ""}
    keys = [
        (p, {**swatch, "color": c}) for p, c in BUDGET_COLOURS.items() if p in rows["component"]
    ]
    canvas.legend([*keys, ("whole excess", TOTAL)])


def _unit(flux: str) -> str:
    return display_unit(HEAT[0] if flux == ENERGY else flux).label


def _draw_bar(axes: Axes, row: int, parts: pl.DataFrame) -> None:
    """Parts of each sign are stacked away from zero."""
    excess = dict(parts.select("component", pl.col("mse") - pl.col("best_mse")).rows())
    sizes = np.array([excess.get(part, 0) for part in BUDGET_COLOURS])
    ends = np.where(sizes > 0, sizes.clip(min=0).cumsum(), sizes.clip(max=0).cumsum())
    axes.use_sticky_edges = False
    axes.barh(row, sizes, 0.6, ends - sizes, color=list(BUDGET_COLOURS.values()))
    axes.plot(sizes.sum(), row, **TOTAL)


def _ratio(parts: pl.DataFrame) -> str:
    own, best = parts["mse", "best_mse"].sum().row(0)
    return f"{three_figures(own / best)}×" if best else ""
