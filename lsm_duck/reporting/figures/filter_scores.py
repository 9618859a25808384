"""iNMV by model and filter, with each control beside its filter."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import polars as pl
from matplotlib.axes import Axes

from lsm_duck.analysis.selections import HELD_OUT, LIKE_FOR_LIKE, SHUFFLED
from lsm_duck.core.text import CONTROLS_MEANING, LIKE_FOR_LIKE_MEANING, counted, percent
from lsm_duck.reporting.figures.canvas import (
    Canvas,
    Frame,
    Sheet,
    Spacing,
    sentences,
)
from lsm_duck.reporting.figures.request import PlotRequest
from lsm_duck.reporting.figures.styles import DASHES, GRID, MUTED, SMALL, Style
from lsm_duck.reporting.palette import SERIES_COLOURS
from lsm_duck.reporting.wording import CELL_MEANING, INMV_MEANING, filter_meanings

SHARES = 0.5
NEARLY_ALL_PCT = 99
# Column, name, height above its row's centre (so that equal values hide nothing) and look.
MARKS: tuple[tuple[str, str, float, Style], ...] = (
    ("inmv", "iNMV", 0.14, {"marker": "o", "color": "black"}),
    ("inmv_median", "median", 0.14, {"marker": "|", "color": "black", "ms": 6}),
    (LIKE_FOR_LIKE, "like for like", -0.12, {"marker": "s", "color": SERIES_COLOURS[1]}),
    (SHUFFLED, "shuffled", -0.22, {"marker": "^", "color": SERIES_COLOURS[3]}),
    (HELD_OUT, "held out", -0.22, {"marker": "D", "color": SERIES_COLOURS[0], "mfc": "none"}),
)


def inmv(request: PlotRequest) -> Iterator[Sheet]:
    scores, benchmarks = _with_intervals(request), request.lake.roles["benchmarks"]
    if "head_to_head" in request.lake.tables:
        scale, coverage = request.query("benchmark_inmv"), "the model's timesteps"
    else:
        scale = request.query("benchmark_inmv_overall", benchmarks=benchmarks)
        coverage = "all of their timesteps"
    models = pl.DataFrame({"model": request.evaluated})
    meanings = filter_meanings(request.lake, request.lake.provenance.get("filters", {}))
    for flux in request.fluxes_in(scores.drop_nulls("inmv")):
        own = scores.filter(flux=flux)
        filters = {name: text for name, text in meanings.items() if name in own["filter"]}
        names = pl.DataFrame({"filter": [*filters, *sorted({*own["filter"]} - {*filters})]})
        places = models.join(names, how="cross", maintain_order="left_right")
        draw = partial(
            _draw,
            scores=places.join(own, on=["model", "filter"], how="left", maintain_order="left"),
            scale=scale.filter(flux=flux),
            benchmarks=benchmarks,
            overlay=request.overlay,
        )
        caption = _caption(own, filters, coverage, request.overlay)
        yield Sheet((flux,), f"{flux}: iNMV by filter, with controls", caption, draw)


def _with_intervals(request: PlotRequest) -> pl.DataFrame:
    scores = request.query("inmv", models=request.evaluated)
    if "score_intervals" not in request.lake.tables:
        unknown = pl.lit(None, pl.Float64)
        return scores.with_columns(inmv_low=unknown, inmv_high=unknown)
    return scores.join(request.query("inmv_intervals"), on=["model", "flux", "filter"], how="left")


def _caption(scores: pl.DataFrame, filters: dict[str, str], coverage: str, overlay: bool) -> str:
    has_cells = bool(scores["alone_pct"].count())
    return sentences(
        INMV_MEANING,
        "The median of those values is marked too.",
        f"Grey lines are the benchmarks' own iNMV, unfiltered and on {coverage}.",
        *(
            f"{model} covers only {percent(share)} of the towers' timesteps."
            for model, share in scores.filter(filter="none")["model", "coverage_pct"].rows()
            if share is not None and share < NEARLY_ALL_PCT
        ),
        "Black lines are 95 % intervals." * bool(scores["inmv_low"].count()),
        "Each panel has its own scale." * (not overlay and scores["model"].n_unique() > 1),
        "Grey bars show the share of timesteps that a filter removes.",
        *(f"“{name}” {meaning}." for name, meaning in filters.items() if name != "none"),
        f"{CELL_MEANING} {CONTROLS_MEANING}" if has_cells else LIKE_FOR_LIKE_MEANING,
    )


def _draw(
    canvas: Canvas, scores: pl.DataFrame, scale: pl.DataFrame, benchmarks: list[str], overlay: bool
) -> None:
    """A panel per model and a row per filter; or the other way round, on one scale."""
    panel_key, row_key = ("filter", "model") if overlay else ("model", "filter")
    panels = scores.partition_by(panel_key, maintain_order=True)
    labels, left, height = canvas.fit_row_labels(panels[0][row_key])
    spacing = Spacing(left, 0.25, 2.6, most=3 if len(panels) <= 12 else 5, narrowest=1.9)
    lines = {name: _benchmark_style(index) for index, name in enumerate(benchmarks)}
    drawn = []
    heading = "Filter: {}" if overlay else "{}"
    placed = canvas.panels(
        panels, spacing, height + 0.13, 0.25, lambda own: heading.format(own[panel_key][0])
    )
    for own, frame in placed:
        frame = frame._replace(top=frame.top + 0.13, width=frame.width - SHARES, height=height)
        if frame.left == left:
            canvas.row_labels(frame, labels)
        if not own["inmv"].count():
            canvas.missing(frame)
            continue
        drawn.append(_draw_scores(canvas, frame, own, scale, lines))
        _draw_shares(canvas, frame, own)
        canvas.text(frame.centre, frame.top - 0.09, _extent(own, overlay), **_NOTE)
    if overlay:
        limits = [axes.get_xlim() for axes in drawn]
        for axes in drawn:
            axes.set_xlim(np.min(limits), np.max(limits))
    canvas.axis_title("iNMV (lower is better)")
    canvas.legend((name, {**look, "ls": ""}) for key, name, _, look in MARKS if scores[key].count())
    canvas.legend(lines.items())


_NOTE: Style = {"ha": "center", "size": SMALL, "color": MUTED}


def _benchmark_style(index: int) -> Style:
    shade = ("#8c8c8c", "#c0c0c0")[index // len(DASHES) % 2]
    return {"color": shade, "linestyle": DASHES[index % len(DASHES)], "linewidth": 0.9, "zorder": 1}


def _extent(scores: pl.DataFrame, overlay: bool) -> str:
    counts = scores["n_sites"].drop_nulls()
    fewest, most = (min(counts), max(counts)) if overlay else (counts[0], counts[0])
    sites = f"{fewest} to " * (fewest != most) + counted(most, "site")
    alone = scores["alone_pct"].drop_nulls()
    return f"{sites}, {alone[0]:.0f} % alone in a cell" if len(alone) and not overlay else sites


def _draw_scores(
    canvas: Canvas, frame: Frame, scores: pl.DataFrame, scale: pl.DataFrame, lines: dict[str, Style]
) -> Axes:
    axes, rows = canvas.row_axes(frame, len(scores)), np.arange(len(scores))
    borders = np.add.outer(rows, [-0.5, 0.5]).ravel()
    for benchmark, style in lines.items():
        by_model = dict(scale.filter(benchmark=benchmark)["model", "inmv"].rows())
        values = np.array([by_model.get(model) for model in scores["model"]], float)
        axes.plot(values.repeat(2), borders, **style)
    axes.hlines(rows - 0.5, 0, 1, transform=axes.get_yaxis_transform(), **GRID)
    ends = scores["inmv_low"].to_numpy(), scores["inmv_high"].to_numpy()
    axes.hlines(rows - MARKS[0][2], *ends, color="black", linewidth=0.7)
    for key, _, lift, style in MARKS:
        axes.plot(scores[key].to_numpy(), rows - lift, linestyle="", **style)
    return axes


def _draw_shares(canvas: Canvas, frame: Frame, scores: pl.DataFrame) -> None:
    """The share of timesteps that each filter removes, as a bar behind its number."""
    left, width = frame.left + frame.width + 0.05, SHARES - 0.05
    rows = scores.select("filter", "inmv", "removed_pct").rows()
    bars = []
    for (name, value, removed), y in zip(rows, frame.middles(len(rows)), strict=True):
        if value is None:
            canvas.missing(frame._replace(top=y, height=0))
        if name != "none" and removed is not None:
            bars.append(Frame(left, y - 0.07, width * removed / 100, 0.14))
            canvas.text(left + width, y, percent(removed), ha="right", size=SMALL)
    if bars:
        canvas.text(left + width / 2, frame.top - 0.09, "removed", **_NOTE)
        canvas.boxes(bars, ["#cfcfcf"])
