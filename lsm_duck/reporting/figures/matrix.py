"""Each model's mean metrics, above the observed distributions that give them a scale."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import numpy as np
import polars as pl
from matplotlib.collections import PolyCollection

from lsm_duck.core.text import counted
from lsm_duck.core.variables import FLUXES, axis_label, display_unit
from lsm_duck.metrics.definitions import METRICS, better_when
from lsm_duck.reporting.figures.canvas import (
    MARGIN,
    Canvas,
    Frame,
    Sheet,
    Spacing,
    height_of,
    sentences,
    text_width,
    wrap,
)
from lsm_duck.reporting.figures.request import PlotRequest, split
from lsm_duck.reporting.figures.styles import SMALL, colour_classes, few_ticks, three_figures
from lsm_duck.reporting.palette import BETTER_TO_WORSE, SERIES_COLOURS, Scale
from lsm_duck.reporting.wording import METRICS_MEANING

# Haughton's baseline, under both of its names.
BASELINES = ("STH_km27", "3km27")
CELL = 0.64
DISTRIBUTIONS = Spacing(left=0.65, gap=0.65, width=1.3, most=3, narrowest=0.9, widest=1.6)
STANDING = Scale(
    "Standing among the models shown",
    tuple(np.linspace(-1, 1, len(BETTER_TO_WORSE) + 1)),
    BETTER_TO_WORSE,
    ("best", "", "", "", "baseline", "", "", "", "worst"),
)


def metric_matrix(request: PlotRequest) -> Iterator[Sheet]:
    models = request.models("empirical", "evaluated")
    baseline = next((name for name in BASELINES if name in models), None)
    directions = {"higher_is_better": better_when("higher"), "signed": better_when("zero")}
    means = request.query("metric_means", models=models, baseline=baseline, **directions)
    return _sheets(request, means, models, baseline, "Metrics, averaged over sites")


def ensemble_metrics(request: PlotRequest) -> Iterator[Sheet]:
    means = request.query("ensemble_metrics")
    models = means["model"].unique(maintain_order=True).to_list()
    title = "Metrics of Haughton's ensemble, averaged over sites"
    return _sheets(request, means, models, BASELINES[0], title)


def _sheets(
    request: PlotRequest, means: pl.DataFrame, models: list[str], baseline: str | None, title: str
) -> Iterator[Sheet]:
    means = means.drop_nulls("mean")
    if not (fluxes := request.fluxes_in(means)):
        return
    observed = _observed(request)
    caption = sentences(
        "Each metric is averaged over the sites at which every model with that flux has it. Each "
        "model is scored on its own timesteps, and a dash means that there is no result.",
        METRICS_MEANING,
        "The colours span each column from its best model to its worst, however close those are.",
        f"White is the baseline: {baseline}, or the median model where {baseline} has no value."
        if baseline
        else "White is the baseline, which is the median of the models.",
        "The observations are not in this lake or bundle, so their distributions are not drawn."
        if observed is None
        else "Each grey shape is one tower's histogram, from its 5th to its 95th percentile, and "
        "the box plot beside them shows the towers' means.",
    )
    draw = partial(_draw, means=means, observed=observed, models=models, fluxes=fluxes)
    yield Sheet((), title, caption, draw)


def _observed(request: PlotRequest) -> pl.DataFrame | None:
    if "flux_distributions" in request.lake.tables:
        return request.query("flux_distributions")
    if "observations" not in request.lake.tables:
        return None
    widths = {flux: FLUXES[flux].small_error for flux in request.fluxes}
    timesteps = request.lake.provenance["analysis"]["timesteps"]
    return request.query("observed", timesteps=timesteps, widths=widths)


def _draw(
    canvas: Canvas,
    means: pl.DataFrame,
    observed: pl.DataFrame | None,
    models: list[str],
    fluxes: list[str],
) -> None:
    for flux in fluxes:
        own = means.filter(flux=flux)
        sites = int(own["n_sites"].to_numpy().max())
        cells = {
            (model, _metric_label(metric, flux)): (three_figures(mean), standing or 0)
            for model, metric, mean, standing in own["model", "metric", "mean", "standing"].rows()
        }
        columns = [_metric_label(metric, flux) for metric in METRICS]
        title = f"{flux}, {counted(sites, 'site')}"
        draw_table(canvas, models, columns, cells, STANDING, CELL, title)
    canvas.colour_keys([STANDING])
    if observed is not None:
        for flux, frame in canvas.panels(fluxes, DISTRIBUTIONS, 1.2, 0.15, "Observed {}".format):
            _draw_observed(canvas, frame, observed.filter(flux=flux), flux)


def _metric_label(name: str, flux: str) -> str:
    metric = METRICS[name]
    label = f"Absolute {metric.label.lower()}" if metric.better == "zero" else metric.label
    unit = display_unit(flux).label if metric.unit == "flux" else metric.unit
    return f"{wrap(label, CELL - 0.05, SMALL)}\n{unit or ' '}"


def draw_table(
    canvas: Canvas,
    rows: Sequence[str],
    columns: Sequence[str],
    cells: Mapping[tuple[str, str], tuple[str, float]],
    scale: Scale,
    width: float,
    title: str = "",
) -> None:
    """`cells` has a text, and a value for its colour, by row and column."""
    labels = [wrap(row, canvas.room / 3) for row in rows]
    left = MARGIN + max(map(text_width, labels)) + 0.08
    blocks = canvas.rows(columns, Spacing(left, 0, width, len(columns), width))
    if title:
        canvas.subtitle(title)
    for block in blocks:
        canvas.column_labels([(name, at.centre) for name, at in block], block[0][1].width, True)
        frames, colours = [], []
        for row, label in zip(rows, labels, strict=True):
            height = height_of([label]) + 0.04
            canvas.text(left - 0.06, canvas.y + height / 2, label, ha="right")
            for column, frame in block:
                text, value = cells.get((row, column), ("–", 0))
                frames.append(canvas.at(frame, height))
                colours.append(scale.colours[int(colour_classes(scale, value))])
                dark = colours[-1] in (*scale.colours[:2], *scale.colours[-2:])
                style = {"ha": "center", "size": SMALL, "color": "white" if dark else "black"}
                canvas.text(frame.centre, canvas.y + height / 2, text, **style)
            canvas.y += height
        canvas.boxes(frames, colours, "#dddddd")
        canvas.y += 0.12


def _draw_observed(canvas: Canvas, frame: Frame, histograms: pl.DataFrame, flux: str) -> None:
    if histograms.is_empty():
        canvas.missing(frame)
        return
    sites, by_site = histograms.unique("site").sort("site"), split(histograms, "site")
    outlines = []
    for site in sites["site"]:
        own = by_site(site)
        up, across = (
            own.select("low", "high").to_numpy().ravel(),
            own["height"].to_numpy().repeat(2),
        )
        outlines.append(np.column_stack([np.r_[across, -across[::-1]], np.r_[up, up[::-1]]]))
    axes = canvas.axes(frame, y_label=axis_label(flux))
    opacity = float(np.clip(2 / len(sites), 0.015, 0.3))
    axes.add_collection(PolyCollection(outlines, facecolor="black", linewidth=0, alpha=opacity))
    line = {"color": SERIES_COLOURS[0], "linewidth": 1}
    axes.boxplot(
        sites["site_mean"].to_numpy(),
        positions=[1.35],
        widths=0.3,
        manage_ticks=False,
        flierprops={"marker": ".", "markersize": 2, "markeredgecolor": line["color"]},
        boxprops=line,
        whiskerprops=line,
        capprops=line,
        medianprops=line,
    )
    axes.set_xlim(-1.1, 1.6)
    axes.xaxis.set_visible(False)
    few_ticks(axes, "y", 5)
