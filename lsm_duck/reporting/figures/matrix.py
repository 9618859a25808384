"""Each model's mean metrics, beside the observed distributions that give them a scale."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import polars as pl
from matplotlib.collections import PolyCollection

from lsm_duck.core.variables import axis_label, display_unit
from lsm_duck.metrics.suite import METRICS
from lsm_duck.reporting.figures.page import MARGIN, SMALL, Box, Page, height_of, text_width, wrap
from lsm_duck.reporting.figures.scales import classes, draw_keys
from lsm_duck.reporting.figures.source import Sheet, Source, split
from lsm_duck.reporting.figures.styles import few_ticks, short_number
from lsm_duck.reporting.palette import BETTER_TO_WORSE, SERIES_COLOURS, Scale

# Haughton's baseline, under both of its names.
BASELINES = ("STH_km27", "3km27")
IN_FLUX_UNITS = ("mbe", "p5_diff", "p95_diff", "rmse")
CELL, DISTRIBUTION = 0.58, 1.3
STANDING = Scale(
    "From the best model, through the baseline, to the worst",
    tuple(np.linspace(-1, 1, len(BETTER_TO_WORSE) + 1)),
    BETTER_TO_WORSE,
    ("best", "", "", "", "baseline", "", "", "", "worst"),
)


def metric_matrix(source: Source) -> Iterator[Sheet]:
    models = source.models("empirical", "evaluated")
    baseline = next((name for name in BASELINES if name in models), None)
    upward = [name for name, metric in METRICS.items() if metric.higher_is_better]
    means = source.query("metric_means", models=models, baseline=baseline, higher_is_better=upward)
    return _sheets(source, means, models, baseline, "Metrics, averaged over sites")


def ensemble_metrics(source: Source) -> Iterator[Sheet]:
    means = source.query("ensemble_metrics")
    models = means["model"].unique(maintain_order=True).to_list()
    title = "Metrics of Haughton's ensemble, averaged over sites"
    return _sheets(source, means, models, BASELINES[0], title)


def _sheets(
    source: Source, means: pl.DataFrame, models: list[str], baseline: str | None, title: str
) -> Iterator[Sheet]:
    means = means.drop_nulls("mean")
    if fluxes := source.fluxes_in(means):
        draw = partial(_draw, means=means, models=models, fluxes=fluxes, baseline=baseline)
        yield Sheet((), title, partial(draw, observed=_observed(source)))


def _observed(source: Source) -> pl.DataFrame | None:
    if "flux_distributions" in source.lake.tables:
        return source.query("flux_distributions")
    if "observations" in source.lake.tables:
        return source.query("observed", timesteps=source.lake.provenance["analysis"]["timesteps"])
    return None


def _draw(
    page: Page,
    means: pl.DataFrame,
    observed: pl.DataFrame | None,
    models: list[str],
    fluxes: list[str],
    baseline: str | None,
) -> None:
    labels = [wrap(model, 2.2) for model in models]
    left = MARGIN + max(map(text_width, labels)) + 0.08
    tops = np.cumsum([0, *(height_of([label]) + 0.04 for label in labels)])
    right = left + CELL * len(METRICS)
    page.begin(right + 0.75 + DISTRIBUTION + MARGIN)
    for flux in fluxes:
        own = means.filter(flux=flux)
        sites = own["n_sites"].to_numpy().max()
        page.text(
            MARGIN, page.y, f"{flux}, {sites} site{'s' * int(sites != 1)}", weight="bold", va="top"
        )
        page.y += 0.46
        for column, metric in enumerate(METRICS):
            box = Box(left + column * CELL, page.y, CELL, 0)
            page.heading(box, _metric_label(metric, flux), size=SMALL - 0.5)
        cells = _cells(own, models)
        draw_cells(page, labels, cells, STANDING, left, CELL, page.y + tops)
        box = Box(right + 0.75, page.y, DISTRIBUTION, float(np.clip(tops[-1], 1.1, 3)))
        page.heading(box, "Observed")
        if observed is None:
            page.missing(box, "The observations are not in this lake or bundle.")
        else:
            _draw_observed(page, box, observed.filter(flux=flux), flux)
        page.y += max(tops[-1], box.height) + 0.2
    draw_keys(page, [STANDING])
    page.caption(
        "Each metric is averaged over the sites at which every model with that flux has it; each "
        "model is scored on its own timesteps, and a dash is no result.",
        f"The baseline is {baseline} where it has a value, else the median model."
        if baseline
        else "The baseline is the median of the models.",
        "Observed: each site's histogram from its 5th to its 95th percentile, and a box plot of "
        "the sites' means." * (observed is not None),
    )


def _metric_label(metric: str, flux: str) -> str:
    unit = display_unit(flux).label if metric in IN_FLUX_UNITS else "%" * (metric == "overlap")
    return f"{'|mbe|' if metric == 'mbe' else metric}\n{unit or ' '}"


def _cells(means: pl.DataFrame, models: list[str]) -> list[list[tuple[str, float]]]:
    found = {
        (model, metric): (three_figures(mean), standing or 0)
        for model, metric, mean, standing in means["model", "metric", "mean", "standing"].rows()
    }
    return [[found.get((model, metric), ("–", 0)) for metric in METRICS] for model in models]


def draw_cells(
    page: Page,
    labels: list[str],
    rows: list[list[tuple[str, float]]],
    scale: Scale,
    left: float,
    width: float,
    tops: np.ndarray,
) -> None:
    """Each cell has a text, and a value for its colour."""
    corners, colours = [], []
    for label, row, top, bottom in zip(labels, rows, tops[:-1], tops[1:], strict=True):
        page.text(left - 0.06, (top + bottom) / 2, label, ha="right")
        for column, (text, value) in enumerate(row):
            x = left + column * width
            corners.append([(x, top), (x + width, top), (x + width, bottom), (x, bottom)])
            colours.append(scale.colours[int(classes(scale, value))])
            dark = colours[-1] in (*scale.colours[:2], *scale.colours[-2:])
            style = {"ha": "center", "size": SMALL, "color": "white" if dark else "black"}
            page.text(x + width / 2, (top + bottom) / 2, text, **style)
    page.add(PolyCollection(corners, facecolors=colours, edgecolors="#dddddd", linewidths=0.4))


def three_figures(value: float) -> str:
    if not 1e-3 <= abs(value) < 99.95:
        return short_number(float(f"{value:.3g}"))
    return (f"{value:.3f}" if abs(value) < 1 else f"{value:#.3g}").replace("-", "−")


def _draw_observed(page: Page, box: Box, histograms: pl.DataFrame, flux: str) -> None:
    if histograms.is_empty():
        page.missing(box)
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
    axes = page.axes(box)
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
    page.side_label(box.left - 0.5, box, axis_label(flux))
