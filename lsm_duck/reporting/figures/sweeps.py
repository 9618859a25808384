"""The figures of Haughton's experiments on the towers."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import polars as pl

from lsm_duck.core.empirical_models import LETTERS
from lsm_duck.empirical.experiments.designs import ADDED, BASELINES, LAGS
from lsm_duck.reporting.figures.matrix import draw_cells
from lsm_duck.reporting.figures.page import MARGIN, SMALL, Box, Page, text_width
from lsm_duck.reporting.figures.rankings import (
    GROUPS,
    LEFT,
    RANK_MEANING,
    draw_ranks,
    evenly,
    label_columns,
)
from lsm_duck.reporting.figures.scales import draw_keys
from lsm_duck.reporting.figures.source import Sheet, Source, split
from lsm_duck.reporting.figures.styles import series_styles
from lsm_duck.reporting.palette import CORRELATION

INPUTS = (
    ", ".join(f"{letter} is {name}" for letter, name in LETTERS.items())
    + "; dT and dQ are changes since dawn."
)


def cluster_sweep(source: Source) -> Iterator[Sheet]:
    return _by_group(source, "cluster_sweep", "Mean rank by number of clusters")


def ensemble_ranks(source: Source) -> Iterator[Sheet]:
    return _by_group(source, "ensemble_ranks", "Mean rank in Haughton's ensemble")


def variable_sweep(source: Source) -> Iterator[Sheet]:
    rows = source.query("variable_sweep")
    note = f"Each added input X is a contest of its own, on all metrics. {INPUTS}"
    if rows["mean_rank"].count():
        draw = partial(_draw_fluxes, rows=rows, fluxes=source.fluxes, key="variable", note=note)
        yield Sheet((), "Mean rank with one added input", partial(draw, labels=ADDED))


def lag_sweep(source: Source) -> Iterator[Sheet]:
    rows = source.query("lag_sweep")
    if rows["mean_rank"].count():
        draw = partial(_draw_lags, rows=rows, fluxes=source.fluxes_in(rows))
        yield Sheet((), "Mean rank with one added lagged mean", draw)


def correlations(source: Source) -> Iterator[Sheet]:
    rows = source.query("correlations")
    yield Sheet((), "Correlations of fluxes and inputs", partial(_draw_correlations, rows=rows))


def _by_group(source: Source, table: str, title: str) -> Iterator[Sheet]:
    rows = source.query("contest", ranked=table)
    if rows["mean_rank"].count():
        draw = partial(_draw_fluxes, rows=rows, fluxes=source.fluxes, key="metric_group", note="")
        yield Sheet((), title, partial(draw, labels=GROUPS))


def _draw_fluxes(
    page: Page, rows: pl.DataFrame, fluxes: list[str], key: str, labels: tuple[str, ...], note: str
) -> None:
    """A panel per flux, with a line per model across the values of `key`."""
    width = 2.4
    page.begin(LEFT + len(fluxes) * (width + 0.15))
    styles = series_styles(rows["model"].unique(maintain_order=True).to_list())
    places = evenly(labels)
    page.y += 0.18
    for column, flux in enumerate(fluxes):
        box = Box(LEFT + column * (width + 0.15), page.y, width, 2.4)
        page.heading(box, flux, weight="bold")
        draw_ranks(page, box, rows.filter(flux=flux), (key,), places, styles, len(styles))
        for (label,), x in places.items():
            page.text(
                box.left + width * x, page.y + box.height + 0.1, label, ha="center", size=SMALL
            )
    page.side_label(MARGIN + 0.15, box, "Mean rank")
    page.y += box.height + 0.35
    page.legend(styles.items())
    page.caption(RANK_MEANING, note, _untrained(rows))


def _draw_lags(page: Page, rows: pl.DataFrame, fluxes: list[str]) -> None:
    """A row per variable. An empty place parts the reference models from the lags."""
    labels = [*BASELINES, "STHX_km243", "", *LAGS]
    places = evenly(labels)
    page.begin(0)
    width, by_variable = page.width - LEFT - MARGIN, split(rows, "variable")
    styles = series_styles(fluxes)
    for letter, variable in LETTERS.items():
        box = Box(LEFT, page.y, width, 0.95)
        own = by_variable(letter).with_columns(model="flux")
        draw_ranks(page, box, own, ("place",), places, styles, len(labels) - 1)
        page.side_label(MARGIN + 0.1, box, f"{letter}: {variable}\nmean rank")
        page.y += box.height + 0.1
    page.y += label_columns(page, LEFT, width / len(labels), labels)
    page.legend(styles.items())
    page.caption(
        RANK_MEANING,
        "Each row is a contest on all metrics. On the left are reference models, STHX_km243 with "
        "the row's variable as X unless it is S, T or H; on the right is STH_km243 with that "
        "variable's mean over the window before each timestep.",
        _untrained(rows),
    )


def _untrained(rows: pl.DataFrame) -> str:
    reason = "Some models could not be trained and have no rank; the table's `failure` says why."
    return reason * bool(rows["failure"].count())


def _draw_correlations(page: Page, rows: pl.DataFrame) -> None:
    names = rows["x"].unique(maintain_order=True).to_list()
    left, side = MARGIN + max(map(text_width, names)) + 0.08, 0.35
    page.begin(left + side * len(names) + MARGIN)
    found = {(x, y): value for x, y, value in rows.select("x", "y", "correlation").rows()}
    values = [[found.get((x, y)) for x in names] for y in names]
    cells = [[(_two_places(value), value or 0) for value in row] for row in values]
    tops = page.y + 0.8 * side * np.arange(len(names) + 1)
    draw_cells(page, names, cells, CORRELATION, left, side, tops)
    page.y = tops[-1] + 0.1
    page.y += label_columns(page, left, side, names)
    draw_keys(page, [CORRELATION])
    page.caption(
        f"Over all sites' measured timesteps; a dash is no result. {INPUTS}",
        "lS30d is the mean of S over the 30 days before, and M subtracts the present value.",
    )


def _two_places(value: float | None) -> str:
    return "–" if value is None else f"{value:z.2f}".replace("-", "−")
