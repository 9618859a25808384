"""The figures of Haughton's experiments on the towers."""

from collections.abc import Iterator, Sequence
from functools import partial

import polars as pl

from lsm_duck.core.empirical_models import LETTERS, LETTERS_MEANING
from lsm_duck.empirical.experiments.designs import ADDED, BASELINES, LAGS
from lsm_duck.reporting.figures.canvas import Canvas, Sheet, Spacing, sentences
from lsm_duck.reporting.figures.matrix import draw_table
from lsm_duck.reporting.figures.rankings import (
    GROUPS,
    GROUPS_MEANING,
    LEFT,
    RANK_MEANING,
    draw_ranks,
    evenly,
)
from lsm_duck.reporting.figures.request import PlotRequest
from lsm_duck.reporting.figures.styles import series_styles
from lsm_duck.reporting.palette import CORRELATION

SPACING = Spacing(LEFT, gap=0.15, width=2.4, most=3, narrowest=1.6)
NAMES = (
    f"A model's name lists its inputs. {LETTERS_MEANING} “lin” is one linear regression, and "
    "“km27” is one in each of 27 clusters of similar weather."
)
LONGER_NAMES = (
    "“short_term” adds to STHW the changes since dawn and in the last hours, and “long_term” also "
    "the weather of the last 10 to 30 days."
)


def cluster_sweep(request: PlotRequest) -> Iterator[Sheet]:
    rows, note = request.query("contest", ranked="cluster_sweep"), sentences(NAMES, GROUPS_MEANING)
    return _by_flux(request, rows, "metric_group", GROUPS, "Mean rank by number of clusters", note)


def ensemble_ranks(request: PlotRequest) -> Iterator[Sheet]:
    rows = request.query("contest", ranked="ensemble_ranks")
    note = sentences(NAMES, LONGER_NAMES, GROUPS_MEANING)
    return _by_flux(request, rows, "metric_group", GROUPS, "Mean rank in Haughton's ensemble", note)


def variable_sweep(request: PlotRequest) -> Iterator[Sheet]:
    note = (
        "There is a separate ranking, on all metrics, for each added input X. An input helps if "
        f"the models with it rank better than the same ones without. {NAMES}"
    )
    rows = request.query("variable_sweep")
    return _by_flux(request, rows, "variable", ADDED, "Mean rank with one added input", note)


def lag_sweep(request: PlotRequest) -> Iterator[Sheet]:
    rows = request.query("lag_sweep")
    caption = sentences(
        RANK_MEANING,
        "Each row is a separate ranking, on all metrics. On the left are the reference models, in "
        "which X stands for the row's variable. On the right, STH_km243 is also given that "
        "variable's mean over the time before each timestep.",
        NAMES,
        _untrained(rows),
    )
    if fluxes := request.fluxes_in(rows.drop_nulls("mean_rank")):
        draw = partial(_draw_lags, rows=rows, fluxes=fluxes)
        yield Sheet((), "Mean rank with one added lagged mean", caption, draw)


def correlations(request: PlotRequest) -> Iterator[Sheet]:
    caption = sentences(
        "The correlations are taken over all sites' measured timesteps, and a dash means that "
        "there is no result.",
        LETTERS_MEANING,
        "A name that starts with a small L is a lagged mean: lS30d is the mean of S over the 30 "
        "days before. A final M subtracts the present value.",
    )
    draw = partial(_draw_correlations, rows=request.query("correlations"))
    yield Sheet((), "Correlations of fluxes and inputs", caption, draw)


def _by_flux(
    request: PlotRequest,
    rows: pl.DataFrame,
    key: str,
    labels: Sequence[str],
    title: str,
    note: str,
) -> Iterator[Sheet]:
    if rows["mean_rank"].count():
        draw = partial(_draw_fluxes, rows=rows, fluxes=request.fluxes, key=key, labels=labels)
        yield Sheet((), title, sentences(RANK_MEANING, note, _untrained(rows)), draw)


def _draw_fluxes(
    canvas: Canvas, rows: pl.DataFrame, fluxes: list[str], key: str, labels: Sequence[str]
) -> None:
    """A panel per flux, with a line per model across the values of `key`."""
    styles = series_styles(rows["model"].unique(maintain_order=True).to_list())
    for block in canvas.rows(fluxes, SPACING):
        canvas.headings(block, weight="bold")
        for flux, frame in block:
            own, places = rows.filter(flux=flux), evenly(labels, frame)
            draw_ranks(canvas, canvas.at(frame, 2), own, (key,), places, styles, "")
        canvas.y += 2.05
        names = [(name, x) for _, frame in block for (name,), x in evenly(labels, frame).items()]
        canvas.column_labels(names, frame.width / len(labels))
    canvas.axis_title("Added input X" if key == "variable" else "Group of metrics")
    canvas.legend(styles.items())


def _draw_lags(canvas: Canvas, rows: pl.DataFrame, fluxes: list[str]) -> None:
    """A row per variable. An empty place parts the reference models from the lags."""
    labels = [*BASELINES, "STHX_km243", "", *LAGS]
    (((_, frame),),) = canvas.rows(["lags"], SPACING)
    places, styles = evenly(labels, frame), series_styles(fluxes)
    for letter, variable in LETTERS.items():
        own = rows.filter(variable=letter).with_columns(model="flux")
        panel, about = canvas.at(frame, 0.95), f"{letter}: {variable}"
        draw_ranks(canvas, panel, own, ("place",), places, styles, about, entrants=len(labels) - 1)
        canvas.y += panel.height + 0.1
    canvas.column_labels([(name, x) for (name,), x in places.items()], frame.width / len(labels))
    canvas.axis_title("Reference model, or window of the lagged mean")
    canvas.legend(styles.items())


def _untrained(rows: pl.DataFrame) -> str:
    reason = "Some models could not be trained, and have no rank. The table's `failure` says why."
    return reason * bool(rows["failure"].count())


def _draw_correlations(canvas: Canvas, rows: pl.DataFrame) -> None:
    names = rows["x"].unique(maintain_order=True).to_list()
    cells = {
        (y, x): (f"{value:z.2f}".replace("-", "−"), value)
        for x, y, value in rows.select("x", "y", "correlation").drop_nulls().rows()
    }
    draw_table(canvas, names, names, cells, CORRELATION, 0.35)
    canvas.colour_keys([CORRELATION])
