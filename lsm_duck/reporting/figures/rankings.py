"""Haughton's rank averages: each evaluated model in its own contest with the empirical ones."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial

import numpy as np
import polars as pl
from matplotlib.axes import Axes

from lsm_duck.catalog.spec import MEAN_MODEL
from lsm_duck.metrics.definitions import METRICS
from lsm_duck.reporting.figures.canvas import (
    MARGIN,
    Canvas,
    Frame,
    Sheet,
    Spacing,
    height_of,
    in_rows,
    sentences,
    wrap,
)
from lsm_duck.reporting.figures.request import PlotRequest, split
from lsm_duck.reporting.figures.styles import FOREMOST, SMALL, Style, few_ticks, series_styles
from lsm_duck.reporting.wording import METRICS_MEANING

LEFT = 0.7
GROUPS = ("all", *dict.fromkeys(metric.group for metric in METRICS.values() if metric.group))
# No model can have an empty name, so it stands for the evaluated model and for no contestant.
EVALUATED = ALONE = ""
RANK_MEANING = (
    "The models are ranked at each site on each metric, with 1 for the best, and those ranks are "
    "averaged."
)
GROUPS_MEANING = (
    "The common metrics are bias, the gap in standard deviation, correlation and normalised mean "
    "error. The extremes are the 5th and 95th percentiles. The distribution is judged by its "
    "overlap with the tower's, its skewness and its kurtosis. “All” adds root mean square error."
)
CAPTION = sentences(
    RANK_MEANING,
    "Each evaluated model is ranked against the empirical models on its own, at the sites that "
    "all of them have. Lines only guide the eye, and a gap means that there is no result.",
)


def ranks(request: PlotRequest) -> Iterator[Sheet]:
    return _sheets(request, "ranks", "Mean rank by metric group", GROUPS_MEANING, _draw_groups)


def metric_ranks(request: PlotRequest) -> Iterator[Sheet]:
    return _sheets(request, "metric_ranks", "Mean rank by metric", METRICS_MEANING, _draw_metrics)


def _sheets(
    request: PlotRequest, table: str, title: str, note: str, draw: Callable[..., None]
) -> Iterator[Sheet]:
    # The mean is of every evaluated model, so it is shown only beside all of them.
    models = request.evaluated
    whole = len(models) > 1 and len(models) == len(request.lake.roles["evaluated"])
    rows = request.query("ranks", ranked=table, models=[*models, *[MEAN_MODEL] * whole])
    if fluxes := request.fluxes_in(rows):
        contests = [ALONE, *models, *[MEAN_MODEL] * (MEAN_MODEL in rows["contest"])]
        styles = series_styles(request.lake.roles["empirical"])
        styles[EVALUATED] = {**FOREMOST, "marker": "o", "markersize": 4.5}
        draw = partial(draw, rows=rows, contests=contests, fluxes=fluxes, styles=styles)
        mean = f"The “{MEAN_MODEL}” is the mean of the evaluated models' output."
        yield Sheet((), title, sentences(CAPTION, mean * (MEAN_MODEL in contests), note), draw)


def _draw_groups(
    canvas: Canvas,
    rows: pl.DataFrame,
    contests: list[str],
    fluxes: list[str],
    styles: dict[str, Style],
) -> None:
    """A row per metric group. Its contests share one axes, with a gap between them."""
    steps = max(len(fluxes), 3)
    spacing = Spacing(LEFT, 0.06, 0.28 * steps, 42 // steps, max(0.7, 0.16 * steps), 2.5)
    by_group = split(rows, "metric_group")
    for block in canvas.rows(contests, spacing):
        canvas.headings((_name(contest), frame) for contest, frame in block)
        # A place without a flux ends the line after each contest.
        places: dict[tuple, float] = {
            (contest, flux): frame.left + frame.width * (step + 0.5) / len(fluxes)
            for contest, frame in block
            for step, flux in enumerate([*fluxes, None])
        }
        last = block[-1][1]
        for group in GROUPS:
            whole = Frame(LEFT, canvas.y, last.left + last.width - LEFT, 1.2)
            # With one flux there are no lines, and markers would hide each other.
            spread = 0.6 * last.width * (len(fluxes) == 1)
            keys = "contest", "flux"
            axes = draw_ranks(canvas, whole, by_group(group), keys, places, styles, group, spread)
            borders = [frame.left - spacing.gap / 2 for _, frame in block[1:]]
            axes.vlines(borders, 0, len(styles) + 1, color="#cccccc", linewidth=0.5)
            canvas.y += whole.height + 0.1
        labels = [(flux, x) for (_, flux), x in places.items() if flux]
        canvas.column_labels(labels, last.width / len(fluxes))
    _draw_legend(canvas, styles, contests)


def _draw_metrics(
    canvas: Canvas,
    rows: pl.DataFrame,
    contests: list[str],
    fluxes: list[str],
    styles: dict[str, Style],
) -> None:
    """A row per metric and a column per flux, or several if the contests do not fit in one."""
    labels = {contest: wrap(_name(contest), 1.8, SMALL) for contest in contests}
    pitch = height_of(labels.values()) + 0.04
    parts = in_rows(contests, int((canvas.width - LEFT - MARGIN) / pitch))
    width = pitch * len(parts[0])
    spacing = Spacing(LEFT, 0.15, width, max(3, int(12 / width)), max(width, 0.7))
    styles = styles | {EVALUATED: {**styles[EVALUATED], "linestyle": ""}}
    panels = split(rows, "flux", "metric")
    for block in canvas.rows([(flux, part) for part in parts for flux in fluxes], spacing):
        canvas.headings(((flux, frame) for (flux, _), frame in block), weight="bold")
        for metric in METRICS.values():
            about = wrap(metric.label, 0.9)
            for (flux, part), frame in block:
                own, places = panels(flux, metric.name), evenly(part, frame)
                draw_ranks(canvas, canvas.at(frame, 0.9), own, ("contest",), places, styles, about)
            canvas.y += 1
        spots = [evenly(part, frame).items() for (_, part), frame in block]
        names = [(labels[contest], x) for each in spots for (contest,), x in each]
        canvas.column_labels(names, block[0][1].width / len(parts[0]))
    _draw_legend(canvas, styles, contests)


def draw_ranks(
    canvas: Canvas,
    frame: Frame,
    rows: pl.DataFrame,
    keys: Sequence[str],
    places: Mapping[tuple, float],
    styles: Mapping[str, Style],
    about: str,
    spread: float = 0,
    entrants: int | None = None,
) -> Axes:
    """A line per model through `places`, which are inches by the values of `keys`.

    The models stand side by side over `spread` inches.
    """
    axes = canvas.axes(frame)
    entrants = entrants or len(styles)
    axes.set(xlim=(frame.left, frame.left + frame.width), ylim=(0.6, entrants + 0.4))
    axes.xaxis.set_visible(False)
    few_ticks(axes, "y", round(4 * frame.height) + 1, integer=True)
    axes.yaxis.set_visible(frame.left == LEFT)
    if frame.left == LEFT:
        canvas.side_label(frame, f"Mean rank:\n{about}" if about else "Mean rank", 0.22)
    if not rows["mean_rank"].count():
        canvas.missing(frame)
    found = {row[:-1]: row[-1] for row in rows.select("model", *keys, "mean_rank").rows()}
    for index, (model, style) in enumerate(styles.items()):
        across = np.array(list(places.values())) + spread * ((index + 0.5) / len(styles) - 0.5)
        values = np.array([found.get((model, *key)) for key in places], float)
        axes.plot(across, values, scalex=False, scaley=False, **style)
    return axes


def evenly(labels: Sequence[str], frame: Frame) -> dict[tuple, float]:
    pitch = frame.width / len(labels)
    return {(label,): frame.left + pitch * (index + 0.5) for index, label in enumerate(labels)}


def _name(contest: str) -> str:
    return contest or "empirical models alone"


def _draw_legend(canvas: Canvas, styles: dict[str, Style], contests: list[str]) -> None:
    evaluated = [("evaluated model", styles[EVALUATED])] * (len(contests) > 1)
    canvas.y += 0.05
    canvas.legend([*evaluated, *((name, style) for name, style in styles.items() if name)])
