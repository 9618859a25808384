"""One site's figures. All series in a panel are taken on the timesteps that they share."""

from calendar import month_abbr
from collections.abc import Callable, Iterator
from functools import partial
from math import inf
from typing import NamedTuple

import polars as pl
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter, date2num
from matplotlib.ticker import FuncFormatter, NullLocator

from lsm_duck.core.errors import UserError
from lsm_duck.core.text import printable
from lsm_duck.core.variables import axis_label, display_unit
from lsm_duck.reporting.figures.canvas import Canvas, Frame, Sheet, Spacing, sentences
from lsm_duck.reporting.figures.request import PlotRequest
from lsm_duck.reporting.figures.styles import (
    FOREMOST,
    SMALL,
    Style,
    draw_curves,
    few_ticks,
    series_styles,
    short_number,
)
from lsm_duck.reporting.figures.taylor import draw_taylor, taylor_caption
from lsm_duck.reporting.palette import SERIES_COLOURS

SPACING = Spacing(left=0.65, gap=0.75, width=2.3, most=3, narrowest=1.9)
# No model can have an empty name, so in these queries it stands for the tower.
TOWER = ""
# Up to this many days, a time series has a point for each such period. More would be a blur.
PERIODS = {"timestep": 31, "day": 3 * 366, "month": inf}
DENSITY_CLASSES = 50
Styles = dict[str, Style]


class SiteCurves(NamedTuple):
    rows: pl.DataFrame
    # flux, model, n and days, for each model that has the flux.
    coverage: pl.DataFrame
    # Of the models that have something to show. A model looks the same at every site.
    styles: Styles
    fluxes: list[str]
    period: str

    def about(self, flux: str) -> str:
        return f"{flux}, {self.coverage.filter(flux=flux)['n'][0]:,} timesteps"


def stage(request: PlotRequest, name: str) -> None:
    """Pair one site's timesteps once, for all of its figures."""
    request.site = name
    days = {"first_day": request.start, "last_day": request.end}
    request.stage("site_timesteps", "table", site=name, models=_models(request), **days)
    request.stage("shared_timesteps", "table")
    request.stage("site_series", "view")


def time_series(request: PlotRequest) -> Iterator[Sheet]:
    site = _gather(request, "time_series")
    note = (
        "Every timestep is drawn."
        if site.period == "timestep"
        else f"Each point is the mean of a {site.period} that has three quarters of its timesteps."
    )
    draw = partial(_draw_time_series, overlay=request.overlay)
    yield _sheet(request, site, "time series", note, draw)


def diurnal_cycle(request: PlotRequest) -> Iterator[Sheet]:
    if request.lake.is_daily:
        return
    note = "Each line is the mean at each time of day."
    draw = partial(_draw_fluxes, panel=_diurnal)
    yield _sheet(request, _gather(request, "diurnal_cycle"), "diurnal cycle", note, draw)


def seasonal_cycle(request: PlotRequest) -> Iterator[Sheet]:
    note = "Each line is the mean in each month of the year."
    draw = partial(_draw_fluxes, panel=_seasonal)
    yield _sheet(request, _gather(request, "seasonal_cycle"), "seasonal cycle", note, draw)


def density(request: PlotRequest) -> Iterator[Sheet]:
    note = "Each line is a histogram. Values beyond the axis count in its total, and are not drawn."
    draw = partial(_draw_fluxes, panel=_density)
    yield _sheet(request, _gather(request, "density"), "density", note, draw)


def taylor(request: PlotRequest) -> Iterator[Sheet]:
    site = _gather(request, "taylor")
    draw = partial(_draw_fluxes, panel=draw_taylor, points=True)
    yield _sheet(request, site, "Taylor diagram", taylor_caption(site.rows), draw)


def _models(request: PlotRequest) -> list[str]:
    return request.models("evaluated", "benchmarks") or request.models("empirical")


def _dates(request: PlotRequest) -> str:
    ends = ("from", request.start), ("to", request.end)
    return "".join(f" {word} {day}" for word, day in ends if day)


def _gather(request: PlotRequest, query: str) -> SiteCurves:
    coverage = request.query("site_coverage")
    if not coverage["n"].sum():
        raise UserError(
            printable(f"At {request.site}{_dates(request)}, the tower and the models share no ")
            + "timestep. Choose other dates, another --flux, or other models with --model."
        )
    period = next(name for name, most in PERIODS.items() if (coverage["days"] <= most).all())
    rows = request.query(query, period=period, classes=DENSITY_CLASSES)
    styles = {m: s for m, s in series_styles(_models(request)).items() if m in coverage["model"]}
    return SiteCurves(rows, coverage, styles, request.fluxes_in(coverage), period)


def _sheet(
    request: PlotRequest, site: SiteCurves, title: str, note: str, draw: Callable[..., None]
) -> Sheet:
    common = "Each flux is taken on the timesteps at which the tower and all models shown have it."
    if empirical := [model for model in site.styles if model in request.lake.roles["empirical"]]:
        common += f" The empirical models shown are: {', '.join(empirical)}."
    caption, dates = sentences(note, common, *_absences(request, site)), _dates(request)
    about = request.site, *dates.split()
    return Sheet(about, f"{request.site}: {title}{dates}", caption, partial(draw, site=site))


def _absences(request: PlotRequest, site: SiteCurves) -> Iterator[str]:
    if unpaired := [flux for flux in request.fluxes if flux not in site.fluxes]:
        yield f"The tower, or else every model, lacks {', '.join(unpaired)} here."
    for model in _models(request):
        present = site.coverage.filter(model=model)["flux"]
        if absent := [flux for flux in site.fluxes if flux not in present]:
            yield f"{model} has no {' or '.join(absent)} here."


def _draw_fluxes(
    canvas: Canvas,
    site: SiteCurves,
    panel: Callable[[Canvas, Frame, pl.DataFrame, Styles], None],
    points: bool = False,
) -> None:
    """A panel per flux, with every model in it."""
    styles = {TOWER: FOREMOST} | site.styles
    if points:
        # Open markers, since models often agree closely.
        styles = {
            name: {**s, "linestyle": "", "ms": 5, "mfc": "none"} for name, s in styles.items()
        }
        styles[TOWER] = {**styles[TOWER], "marker": "*", "ms": 7, "mfc": "black"}
    for flux, frame in canvas.panels(site.fluxes, SPACING, 2.1, 0.5, site.about):
        if (rows := site.rows.filter(flux=flux)).is_empty():
            canvas.missing(frame, "The models share too few timesteps.")
        else:
            panel(canvas, frame, rows, styles)
    canvas.legend((name or "tower", style) for name, style in styles.items())


def _diurnal(canvas: Canvas, frame: Frame, rows: pl.DataFrame, styles: Styles) -> None:
    axes = canvas.axes(frame, "Hour of local standard time", axis_label(rows["flux"][0]))
    draw_curves(axes, rows, styles, ticks=8)
    axes.set(xlim=(0, 24), xticks=range(0, 25, 6))


def _seasonal(canvas: Canvas, frame: Frame, rows: pl.DataFrame, styles: Styles) -> None:
    axes = canvas.axes(frame, "Month", axis_label(rows["flux"][0]))
    draw_curves(axes, rows, styles, ticks=8)
    axes.set_xticks(range(1, 13), [name[0] for name in month_abbr[1:]])
    axes.set_xlim(0.5, 12.5)


def _density(canvas: Canvas, frame: Frame, rows: pl.DataFrame, styles: Styles) -> None:
    flux = rows["flux"][0]
    axes = canvas.axes(frame, axis_label(flux), f"Density (per {display_unit(flux).label})")
    draw_curves(axes, rows, styles)
    few_ticks(axes, "x", 5)
    axes.set_yscale("log")
    axes.yaxis.set_major_formatter(FuncFormatter(short_number))
    axes.yaxis.set_minor_locator(NullLocator())


def _draw_time_series(canvas: Canvas, site: SiteCurves, overlay: bool) -> None:
    """Unless asked, each model has a row of its own, since such jagged lines hide each other."""
    rows = site.rows.with_columns(x=date2num(site.rows["middle"].to_numpy()))
    styles: Styles = {TOWER: {"color": "black", "linewidth": 1.0}}
    if overlay:
        styles |= {m: {**s, "linewidth": 0.7, "zorder": 1} for m, s in site.styles.items()}
        groups, height = {"": styles}, 1.5
    else:
        styles["model"] = {"color": SERIES_COLOURS[0], "linewidth": 0.7}
        groups = {model: {TOWER: styles[TOWER], model: styles["model"]} for model in site.styles}
        height = 0.9
    spacing = SPACING._replace(left=0.8, gap=0.85, width=3, most=1 if overlay else 3, narrowest=2.5)
    for block in canvas.rows(site.fluxes, spacing):
        canvas.headings(((site.about(flux), frame) for flux, frame in block), weight="bold")
        for model, lines in groups.items():
            if model:
                canvas.subtitle(model, weight="normal")
            for flux, frame in block:
                own = rows.filter(pl.col("model").is_in(list(lines)), flux=flux)
                _draw_dated(canvas, canvas.at(frame, height), own, lines, rows["x"])
            canvas.y += height + 0.35
    canvas.legend((name or "tower", style) for name, style in styles.items())


def _draw_dated(
    canvas: Canvas, frame: Frame, rows: pl.DataFrame, styles: Styles, every_day: pl.Series
) -> None:
    if (rows["model"] == TOWER).all():
        canvas.missing(frame)
        return
    # A date at the very end must stay on the page.
    frame = frame._replace(width=frame.width - 0.12)
    axes = canvas.axes(frame, y_label=axis_label(rows["flux"][0]).replace(" ", "\n"))
    draw_curves(axes, rows, styles)
    locator = AutoDateLocator(minticks=3, maxticks=int(2.5 * frame.width))
    axes.xaxis.set_major_locator(locator)
    axes.xaxis.set_major_formatter(ConciseDateFormatter(locator))
    axes.xaxis.get_offset_text().set_fontsize(SMALL)
    days, step = every_day.to_numpy(), rows["step"][0]
    axes.set_xlim(days.min() - step, days.max() + step)
