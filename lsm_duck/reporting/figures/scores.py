"""iNMV by filter: a panel per model, a row per filter, and each control beside its filter."""

from collections.abc import Iterator, Sequence
from functools import partial

import polars as pl
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from lsm_duck.analysis.selections import HELD_OUT, LIKE_FOR_LIKE, SHUFFLED, loss_ratio_filter
from lsm_duck.core.text import CONTROLS_MEANING
from lsm_duck.reporting.figures.page import (
    MARGIN,
    MUTED,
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
from lsm_duck.reporting.figures.styles import DASHES, GRID, few_ticks
from lsm_duck.reporting.palette import SERIES_COLOURS

PANEL, SHARES, GAP = 2.05, 0.55, 0.25
# Column, name, height above its row's centre (so that equal values hide nothing) and look.
MARKS: tuple[tuple[str, str, float, Style], ...] = (
    ("inmv", "iNMV", 0.14, {"marker": "o", "color": "black"}),
    ("inmv_median", "median term", 0.14, {"marker": "|", "color": "black", "ms": 6}),
    (LIKE_FOR_LIKE, "like for like", -0.12, {"marker": "s", "color": SERIES_COLOURS[1]}),
    (SHUFFLED, "shuffled", -0.22, {"marker": "^", "color": SERIES_COLOURS[3]}),
    (HELD_OUT, "held out", -0.22, {"marker": "D", "color": SERIES_COLOURS[0], "mfc": "none"}),
)


def inmv(source: Source) -> Iterator[Sheet]:
    scores, benchmarks = _with_intervals(source), source.lake.roles["benchmarks"]
    if "head_to_head" in source.lake.tables:
        scale, coverage = source.query("benchmark_inmv"), "the model's timesteps"
    else:
        scale = source.query("benchmark_inmv_overall", benchmarks=benchmarks)
        coverage = "all of their timesteps"
    for flux in source.fluxes_in(scores.drop_nulls("inmv")):
        draw = partial(
            _draw,
            scores=scores.filter(flux=flux),
            scale=scale.filter(flux=flux),
            models=source.evaluated,
            benchmarks=benchmarks,
            filters=_in_order(source, scores["filter"].to_list()),
            coverage=coverage,
        )
        yield Sheet((flux,), f"{flux}: iNMV by filter, with controls", draw)


def _with_intervals(source: Source) -> pl.DataFrame:
    scores = source.query("inmv", models=source.evaluated)
    if "score_intervals" not in source.lake.tables:
        unknown = pl.lit(None, pl.Float64)
        return scores.with_columns(inmv_low=unknown, inmv_high=unknown)
    return scores.join(source.query("inmv_intervals"), on=["model", "flux", "filter"], how="left")


def _in_order(source: Source, filters: list[str]) -> list[str]:
    """Unfiltered, then the loss-ratio filters from the mildest, then the others by name."""
    thresholds = sorted(source.lake.provenance["analysis"]["thresholds"], reverse=True)
    first = ["none", *(loss_ratio_filter(threshold).filter for threshold in thresholds)]
    return [name for name in dict.fromkeys(first + sorted(filters)) if name in filters]


def _draw(
    page: Page,
    scores: pl.DataFrame,
    scale: pl.DataFrame,
    models: list[str],
    benchmarks: list[str],
    filters: list[str],
    coverage: str,
) -> None:
    labels = [wrap(name, 1.5) for name in filters]
    left = MARGIN + max(map(text_width, labels)) + 0.08
    height = len(filters) * max(0.25, height_of(labels) + 0.04)
    rows = in_rows(models, 3 if len(models) <= 12 else 5)
    page.begin(left + len(rows[0]) * (PANEL + SHARES + GAP) - GAP + MARGIN)
    lines = {name: _benchmark_style(index) for index, name in enumerate(benchmarks)}
    own_scores, own_scale = split(scores, "model"), split(scale, "model")
    for row in rows:
        titles = [wrap(model, PANEL, weight="bold") for model in row]
        page.y += height_of(titles) + 0.17
        for index, label in enumerate(labels):
            page.text(left - 0.06, page.y + height * (index + 0.5) / len(labels), label, ha="right")
        for column, (model, title) in enumerate(zip(row, titles, strict=True)):
            box = Box(left + column * (PANEL + SHARES + GAP), page.y, PANEL, height)
            page.heading(box._replace(top=box.top - 0.13), title, weight="bold")
            if own_scores(model)["inmv"].count():
                _draw_panel(page, box, own_scores(model), own_scale(model), filters, lines)
            else:
                page.missing(box)
        page.y += height + 0.3
    page.text(page.width / 2, page.y, "iNMV (lower is better)", ha="center")
    page.y += 0.2
    shown = [(name, {**style, "ls": ""}) for key, name, _, style in MARKS if scores[key].count()]
    page.legend(shown)
    page.y -= 0.08
    page.legend(lines.items())
    page.caption(*_caption(scores, coverage))


def _caption(scores: pl.DataFrame, coverage: str) -> list[str]:
    return [
        "At each site and metric, 0 is the best benchmark and 1 the worst.",
        f"Grey lines are the benchmarks' own iNMV, unfiltered and on {coverage}.",
        "Each panel has its own scale.",
        "Black lines are 95 % intervals." * bool(scores["inmv_low"].count()),
        f"{CONTROLS_MEANING} Alone is the share of timesteps that are alone in their cell."
        if scores["alone_pct"].count()
        else "Like for like rescores the benchmarks on the timesteps that a filter keeps.",
    ]


def _benchmark_style(index: int) -> Style:
    shade = ("#8c8c8c", "#c0c0c0")[index // len(DASHES) % 2]
    return {"color": shade, "linestyle": DASHES[index % len(DASHES)], "linewidth": 0.9, "zorder": 1}


def _draw_panel(
    page: Page,
    box: Box,
    scores: pl.DataFrame,
    scale: pl.DataFrame,
    filters: Sequence[str],
    lines: dict[str, Style],
) -> None:
    scores = pl.DataFrame({"filter": filters}).join(
        scores, on="filter", how="left", maintain_order="left"
    )
    axes = page.axes(box)
    axes.yaxis.set_visible(False)
    axes.spines["left"].set_visible(False)
    axes.set_ylim(len(filters) - 0.5, -0.5)
    few_ticks(axes, "x", 6)
    for benchmark, value in scale.select("benchmark", "inmv").drop_nulls().rows():
        axes.plot([value, value], [-0.5, len(filters) - 0.5], **lines[benchmark])
    _draw_marks(axes, scores)
    _draw_shares(page, box, scores)

    sites, alone = scores["n_sites"][0], scores["alone_pct"].drop_nulls()
    about = f"{sites} site{'s' * (sites != 1)}" + (
        f", {alone[0]:.0f} % alone" if len(alone) else ""
    )
    page.heading(box, about, size=SMALL, color=MUTED)


def _draw_marks(axes: Axes, scores: pl.DataFrame) -> None:
    rows = pl.int_range(len(scores), eager=True).to_numpy()
    ends = scores["inmv_low"].to_numpy(), scores["inmv_high"].to_numpy()
    axes.hlines(rows - MARKS[0][2], *ends, color="black", linewidth=0.7)
    for key, _, lift, style in MARKS:
        axes.plot(scores[key].to_numpy(), rows - lift, linestyle="", **style)


def _draw_shares(page: Page, box: Box, scores: pl.DataFrame) -> None:
    """The share of timesteps that each filter removes, as a bar behind its number."""
    shares = Box(box.left + box.width + 0.05, box.top, SHARES - 0.05, box.height)
    page.heading(shares, "removed", size=SMALL, color=MUTED)
    pitch, right = box.height / len(scores), shares.left + shares.width
    bars, rules = [], []
    for index, (value, removed) in enumerate(scores.select("inmv", "removed_pct").rows()):
        y = box.top + pitch * (index + 0.5)
        rules.append([(box.left, y - pitch / 2), (right, y - pitch / 2)])
        if value is None:
            page.missing(box._replace(top=y, height=0))
        if index and removed is not None:
            bars.append([(shares.left, y), (shares.left + shares.width * removed / 100, y)])
            page.text(right, y, _percent(removed), ha="right", size=SMALL)
    page.add(LineCollection(bars, colors="#cfcfcf", linewidths=10, capstyle="butt"))
    page.add(LineCollection(rules, **{**GRID, "zorder": 1}))


def _percent(share: float) -> str:
    return "<1 %" if 0 < share < 1 else ">99 %" if 99 < share < 100 else f"{share:.0f} %"
