"""Haughton's rank averages: each evaluated model in its own contest with the empirical ones."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial

import numpy as np
import polars as pl
from matplotlib.axes import Axes

from lsm_duck.catalog.spec import MEAN_MODEL
from lsm_duck.metrics.suite import METRICS
from lsm_duck.reporting.figures.page import (
    MARGIN,
    SMALL,
    Box,
    Page,
    Style,
    height_of,
    in_rows,
    text_width,
    wrap,
)
from lsm_duck.reporting.figures.source import Sheet, Source, split
from lsm_duck.reporting.figures.styles import FOREMOST, few_ticks, series_styles

LEFT = 0.65
GROUPS = ("all", *dict.fromkeys(metric.group for metric in METRICS.values() if metric.group))
# No model can have an empty name, so it stands for the evaluated model and for no contestant.
EVALUATED = ALONE = ""
RANK_MEANING = (
    "Models are ranked at each site on each metric, 1 being best, and ranks are averaged."
)


def ranks(source: Source) -> Iterator[Sheet]:
    return _sheets(source, "ranks", "Mean rank by metric group", _draw_groups)


def metric_ranks(source: Source) -> Iterator[Sheet]:
    return _sheets(source, "metric_ranks", "Mean rank by metric", _draw_metrics)


def _sheets(source: Source, table: str, title: str, draw: Callable[..., None]) -> Iterator[Sheet]:
    # The mean is of every evaluated model, so it is shown only beside all of them.
    models = source.evaluated
    whole = len(models) > 1 and len(models) == len(source.lake.roles["evaluated"])
    rows = source.query("ranks", ranked=table, models=[*models, *[MEAN_MODEL] * whole])
    if len(rows):
        contests = [ALONE, *models, *[MEAN_MODEL] * (MEAN_MODEL in rows["contest"])]
        styles = series_styles(source.lake.roles["empirical"])
        styles[EVALUATED] = {**FOREMOST, "marker": "o", "markersize": 4.5}
        fluxes = source.fluxes_in(rows)
        yield Sheet(
            (), title, partial(draw, rows=rows, contests=contests, fluxes=fluxes, styles=styles)
        )


def _draw_groups(
    page: Page, rows: pl.DataFrame, contests: list[str], fluxes: list[str], styles: dict[str, Style]
) -> None:
    """A row per metric group. Its contests share one axes, with a gap between them."""
    blocks = in_rows(contests, 14)
    pitch = float(np.clip(5.7 / len(blocks[0]), 0.85, 1.6))
    page.begin(LEFT + pitch * len(blocks[0]) + MARGIN)
    by_group = split(rows, "metric_group")
    for block in blocks:
        titles = [wrap(_name(contest), pitch - 0.05) for contest in block]
        page.y += height_of(titles) + 0.04
        for index, title in enumerate(titles):
            page.heading(Box(LEFT + index * pitch, page.y, pitch, 0), title)
        # A place without a flux ends the line after each contest.
        places: dict[tuple, float] = {
            (contest, flux): (index + 0.05 + 0.9 * (step + 0.5) / len(fluxes)) / len(block)
            for index, contest in enumerate(block)
            for step, flux in enumerate([*fluxes, None])
        }
        for group in GROUPS:
            box = Box(LEFT, page.y, pitch * len(block), 1.3)
            keys = ("contest", "flux")
            # With one flux there are no lines, and markers would hide each other.
            spread = 0.6 / len(block) * (len(fluxes) == 1)
            axes = draw_ranks(page, box, by_group(group), keys, places, styles, len(styles), spread)
            borders = np.arange(1, len(block)) / len(block)
            axes.vlines(borders, 0, len(styles) + 1, color="#cccccc", linewidth=0.5)
            page.side_label(MARGIN + 0.1, box, f"{group}\nmean rank")
            page.y += box.height + 0.12
        for (_, flux), x in places.items():
            page.text(LEFT + box.width * x, page.y - 0.03, flux or "", ha="center", size=SMALL)
        page.y += 0.2
    _finish(page, styles, contests)


def _draw_metrics(
    page: Page, rows: pl.DataFrame, contests: list[str], fluxes: list[str], styles: dict[str, Style]
) -> None:
    labels = [wrap(_name(contest), 1.8, SMALL) for contest in contests]
    pitch = max(height_of(labels) + 0.04, 5.4 / len(fluxes) / len(contests))
    width = pitch * len(contests)
    page.begin(LEFT + len(fluxes) * (width + 0.15))
    page.y += 0.18
    places = evenly(contests)
    styles = styles | {EVALUATED: {**styles[EVALUATED], "linestyle": ""}}
    panels = split(rows, "flux", "metric")
    lefts = LEFT + (width + 0.15) * np.arange(len(fluxes))
    for row, metric in enumerate(METRICS):
        for left, flux in zip(lefts, fluxes, strict=True):
            box = Box(left, page.y, width, 0.8)
            if row == 0:
                page.heading(box, flux, weight="bold")
            if flux == fluxes[0]:
                page.side_label(MARGIN + 0.1, box, f"{metric}\nmean rank")
            draw_ranks(page, box, panels(flux, metric), ("contest",), places, styles, len(styles))
        page.y += 0.9
    page.y += max(label_columns(page, left, pitch, labels) for left in lefts)
    _finish(page, styles, contests)


def label_columns(page: Page, left: float, pitch: float, labels: Sequence[str]) -> float:
    """Upright, beneath the last panel. Returns the height that they take."""
    style = {"ha": "center", "va": "top", "ma": "right", "rotation": 90, "size": SMALL}
    for index, label in enumerate(labels):
        page.text(left + pitch * (index + 0.5), page.y - 0.05, label, **style)
    return max(text_width(label, SMALL) for label in labels) + 0.1


def draw_ranks(
    page: Page,
    box: Box,
    rows: pl.DataFrame,
    keys: Sequence[str],
    places: Mapping[tuple, float],
    styles: Mapping[str, Style],
    entrants: int,
    spread: float = 0,
) -> Axes:
    """A line per model through `places`, which are shares of the width by the values of `keys`.

    The models stand side by side over `spread`, another such share.
    """
    axes = page.axes(box)
    axes.set(xlim=(0, 1), ylim=(0.6, entrants + 0.4))
    axes.xaxis.set_visible(False)
    few_ticks(axes, "y", round(4 * box.height) + 1, integer=True)
    axes.yaxis.set_visible(box.left == LEFT)
    if not rows["mean_rank"].count():
        page.missing(box)
    found = {row[:-1]: row[-1] for row in rows.select("model", *keys, "mean_rank").rows()}
    for index, (model, style) in enumerate(styles.items()):
        across = np.array(list(places.values())) + spread * ((index + 0.5) / len(styles) - 0.5)
        values = np.array([found.get((model, *key)) for key in places], float)
        axes.plot(across, values, scalex=False, scaley=False, **style)
    return axes


def evenly(labels: Sequence[str]) -> dict[tuple, float]:
    return {(label,): (index + 0.5) / len(labels) for index, label in enumerate(labels)}


def _name(contest: str) -> str:
    return contest or "empirical models alone"


def _finish(page: Page, styles: dict[str, Style], contests: list[str]) -> None:
    evaluated = [("the evaluated model", styles[EVALUATED])] * (len(contests) > 1)
    page.legend([*evaluated, *((name, style) for name, style in styles.items() if name)])
    page.caption(
        RANK_MEANING,
        "Each evaluated model is ranked against the empirical models on its own, at the sites "
        "that all of them have. Lines only guide the eye, and a gap means no result.",
    )
