"""One site's figures. All series in a panel are taken on the timesteps that they share."""

from calendar import month_abbr
from collections.abc import Callable, Iterator
from functools import partial
from math import inf
from typing import NamedTuple

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter, date2num
from matplotlib.ticker import FuncFormatter, NullLocator

from lsm_duck.core.errors import UserError
from lsm_duck.core.text import printable
from lsm_duck.core.variables import axis_label, display_unit
from lsm_duck.reporting.figures.page import MARGIN, MUTED, SMALL, Box, Page, Style, height_of, wrap
from lsm_duck.reporting.figures.source import Sheet, Source, split
from lsm_duck.reporting.figures.styles import (
    FOREMOST,
    draw_curve,
    few_ticks,
    series_styles,
    short_number,
)
from lsm_duck.reporting.figures.taylor import draw_taylor, taylor_note
from lsm_duck.reporting.palette import SERIES_COLOURS

LEFT, PANEL = 0.8, 2.3
# No model can have an empty name, so in these queries it stands for the tower.
TOWER = ""
# Up to this many days, a time series has a point for each such period. More would be a blur.
PERIODS = {"timestep": 31, "day": 3 * 366, "month": inf}
DENSITY_CLASSES = 50
COMMON = "Each flux is taken on the timesteps at which the tower and all models shown have it."


class Site(NamedTuple):
    rows: pl.DataFrame
    # flux, model, n and days, for each model that has the flux.
    coverage: pl.DataFrame
    models: list[str]
    fluxes: list[str]
    period: str

    def absences(self) -> str:
        present = split(self.coverage, "flux")
        absent = {f: [m for m in self.models if m not in present(f)["model"]] for f in self.fluxes}
        return " ".join(f"No {flux} here: {', '.join(m)}." for flux, m in absent.items() if m)

    def about(self, flux: str) -> str:
        counts = self.coverage.filter(flux=flux)["n"]
        return f"{flux}, {counts[0]:,} timesteps" if len(counts) else flux


def time_series(source: Source) -> Iterator[Sheet]:
    return _sheets(source, "time_series", "time series", _draw_time_series)


def diurnal_cycle(source: Source) -> Iterator[Sheet]:
    return _sheets(source, "diurnal_cycle", "diurnal cycle", partial(_draw_row, panel=_diurnal))


def seasonal_cycle(source: Source) -> Iterator[Sheet]:
    return _sheets(source, "seasonal_cycle", "seasonal cycle", partial(_draw_row, panel=_seasonal))


def density(source: Source) -> Iterator[Sheet]:
    note = "Values beyond the axis count in the total, and are not drawn."
    return _sheets(source, "density", "density", partial(_draw_row, panel=_density, note=note))


def taylor(source: Source) -> Iterator[Sheet]:
    return _sheets(source, "taylor", "Taylor diagram", _draw_taylors)


def _draw_taylors(page: Page, site: Site) -> None:
    _draw_row(page, site, draw_taylor, taylor_note(site.rows), points=True)


def stage(source: Source, name: str) -> None:
    """Pair one site's timesteps once, for all of its figures."""
    source.site = name
    days = {"first_day": source.start, "last_day": source.end}
    source.stage("site_timesteps", "table", site=name, models=_models(source), **days)
    source.stage("shared_timesteps", "table")
    source.stage("site_series", "view")


def _models(source: Source) -> list[str]:
    return source.models("evaluated", "benchmarks") or source.models("empirical")


def _sheets(source: Source, query: str, title: str, draw: Callable[..., None]) -> Iterator[Sheet]:
    days = [(word, day) for word, day in (("from", source.start), ("to", source.end)) if day]
    dates = "".join(f" {word} {day}" for word, day in days)
    coverage = source.query("site_coverage")
    if not coverage["n"].sum():
        raise UserError(
            printable(f"At {source.site}{dates}, the tower and the models share no timestep. ")
            + "Choose other dates, another --flux, or other models with --model."
        )
    period = next(name for name, most in PERIODS.items() if (coverage["days"] <= most).all())
    rows = source.query(query, period=period, classes=DENSITY_CLASSES)
    site = Site(rows, coverage, _models(source), source.fluxes_in(coverage), period)
    about = (source.site, *dates.split())
    yield Sheet(about, f"{source.site}: {title}{dates}", partial(draw, site=site))


def _draw_row(
    page: Page, site: Site, panel: Callable[..., None], note: str = "", points: bool = False
) -> None:
    """A panel per flux, with every model in it."""
    page.begin(len(site.fluxes) * (LEFT + PANEL) + 2 * MARGIN)
    styles = series_styles(site.models) | {TOWER: FOREMOST}
    if points:
        # Open markers, since models often agree closely.
        styles = {
            name: {**s, "linestyle": "", "ms": 5, "mfc": "none"} for name, s in styles.items()
        }
        styles[TOWER] = {**styles[TOWER], "marker": "*", "ms": 7, "mfc": "black"}
    width = (page.width - 2 * MARGIN) / len(site.fluxes) - LEFT
    page.y += 0.2
    by_flux = split(site.rows, "flux")
    for column, flux in enumerate(site.fluxes):
        box = Box(LEFT + column * (LEFT + width), page.y, width, PANEL)
        page.heading(box, site.about(flux))
        if by_flux(flux).is_empty():
            page.missing(box, "no result: the models share too few timesteps")
        else:
            panel(page, box, by_flux(flux), styles)
    page.y += PANEL + 0.5
    shown = [model for model in site.models if model in site.coverage["model"]]
    page.legend((name or "observed", styles[name]) for name in (TOWER, *shown))
    page.caption(COMMON, note, site.absences())


def _curves(
    page: Page, box: Box, rows: pl.DataFrame, styles: dict[str, Style], labels: tuple[str, str]
) -> Axes:
    axes, by_model = page.axes(box), split(rows, "model")
    for index, (model, style) in enumerate(styles.items()):
        if len(own := by_model(model)):
            # A few markers, staggered, tell lines apart without colour.
            every = max(len(own) // 6, 1)
            marked = {**style, "markevery": (index % every, every), "markersize": 3}
            draw_curve(axes, own["x"], own["y"], own["step"][0], marked)
    few_ticks(axes, "y", 7)
    page.text(box.left + box.width / 2, box.top + box.height + 0.3, labels[0], ha="center")
    page.side_label(box.left - 0.55, box, labels[1])
    return axes


def _diurnal(page: Page, box: Box, rows: pl.DataFrame, styles: dict[str, Style]) -> None:
    labels = "Hour of the site's standard time", axis_label(rows["flux"][0])
    _curves(page, box, rows, styles, labels).set(xlim=(0, 24), xticks=range(0, 25, 6))


def _seasonal(page: Page, box: Box, rows: pl.DataFrame, styles: dict[str, Style]) -> None:
    axes = _curves(page, box, rows, styles, ("Month", axis_label(rows["flux"][0])))
    axes.set_xticks(range(1, 13), [name[0] for name in month_abbr[1:]])
    axes.set_xlim(0.5, 12.5)


def _density(page: Page, box: Box, rows: pl.DataFrame, styles: dict[str, Style]) -> None:
    flux = rows["flux"][0]
    labels = axis_label(flux), f"Density (per {display_unit(flux).label})"
    axes = _curves(page, box, rows, styles, labels)
    few_ticks(axes, "x", 5)
    axes.set_yscale("log")
    axes.yaxis.set_major_formatter(FuncFormatter(short_number))
    axes.yaxis.set_minor_locator(NullLocator())


def _draw_time_series(page: Page, site: Site) -> None:
    """A row per model, since lines this jagged cannot share a panel."""
    width = max(3.0, 6.5 / len(site.fluxes))
    page.begin(len(site.fluxes) * (LEFT + width) + 2 * MARGIN)
    lefts = LEFT + (LEFT + width) * np.arange(len(site.fluxes))
    page.y += 0.14
    for left, flux in zip(lefts, site.fluxes, strict=True):
        page.heading(Box(left, page.y, width, 0), site.about(flux), color=MUTED)
    whole = f"{site.period}s that have three quarters of their timesteps"
    if site.rows.is_empty():
        page.missing(Box(0, page.y, page.width, 1), f"no result: there are no {whole}")
        page.y += 1
        return
    rows = site.rows.with_columns(x=date2num(site.rows["middle"].to_numpy()))
    series, step = split(rows, "flux", "model"), rows["step"][0]
    span = rows["x"].to_numpy().min() - step, rows["x"].to_numpy().max() + step
    tower: Style = {"color": "black", "linewidth": 1.0}
    simulated: Style = {"color": SERIES_COLOURS[0], "linewidth": 0.7}
    for model in site.models:
        title = wrap(model, page.width - LEFT - MARGIN, weight="bold")
        page.text(LEFT, page.y + 0.04, title, va="top", weight="bold")
        page.y += height_of([title]) + 0.1
        for left, flux in zip(lefts, site.fluxes, strict=True):
            box = Box(left, page.y, width, 0.9)
            if series(flux, model).is_empty():
                page.missing(box)
                continue
            axes = _dated_axes(page, box, span)
            for name, style in ((TOWER, tower), (model, simulated)):
                draw_curve(axes, series(flux, name)["x"], series(flux, name)["y"], step, style)
            page.side_label(left - 0.52, box, axis_label(flux).replace(" ", "\n"))
        page.y += 0.9 + 0.32
    page.legend([("observed", tower), ("model", simulated)])
    page.caption("Every timestep." if site.period == "timestep" else f"Means of {whole}.", COMMON)


def _dated_axes(page: Page, box: Box, span: tuple[float, float]) -> Axes:
    axes = page.axes(box)
    locator = AutoDateLocator(minticks=3, maxticks=int(2.7 * box.width))
    axes.xaxis.set_major_locator(locator)
    axes.xaxis.set_major_formatter(ConciseDateFormatter(locator))
    axes.xaxis.get_offset_text().set_fontsize(SMALL)
    axes.set_xlim(*span)
    few_ticks(axes, "y", 4)
    return axes
