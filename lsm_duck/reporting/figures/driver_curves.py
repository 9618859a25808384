"""Loss ratio and mean error along one driver at a time, with the models on shared axes."""

from collections.abc import Iterator
from functools import partial

import polars as pl

from lsm_duck.core.variables import axis_label, display_unit
from lsm_duck.reporting.figures.canvas import Canvas, Sheet, Spacing
from lsm_duck.reporting.figures.request import PlotRequest
from lsm_duck.reporting.figures.styles import MUTED, Style, draw_curves, few_ticks, series_styles
from lsm_duck.reporting.palette import THIN_TIMESTEPS
from lsm_duck.reporting.wording import loss_meaning

SPACING = Spacing(left=0.75, gap=0.4, width=1.4, most=4, narrowest=0.95)
HEIGHT = 1.1
LEVEL: Style = {"color": MUTED, "linewidth": 0.5, "linestyle": (0, (2, 2))}


def by_driver(request: PlotRequest) -> Iterator[Sheet]:
    models, best = request.evaluated, request.lake.roles["best"]
    drivers = list(dict.fromkeys(name for pair in request.pairs for name in pair))
    even = 100 / (len(best) + 1)
    rows = request.query("by_driver", models=models, fewest=THIN_TIMESTEPS)
    rows = rows.filter(pl.col("driver").is_in(drivers))
    for flux in request.fluxes_in(rows):
        own = rows.filter(flux=flux)
        shown = [model for model in models if model in own["model"]]
        caption = (
            f"{loss_meaning(best)} The upper dotted line marks that. The mean error is the model "
            "minus the tower, and each of its panels has its own scale. Each model is taken on its "
            f"own timesteps at all sites, and bins with fewer than {THIN_TIMESTEPS} of them are "
            "left out."
        )
        for model in models:
            present = own.filter(model=model)["driver"]
            if absent := [name for name in drivers if name not in present]:
                where = f" for {' or '.join(absent)}" * (model in shown)
                caption += f" {model} has no result{where}."
        styles = {name: style for name, style in series_styles(models).items() if name in shown}
        draw = partial(_draw, rows=own, drivers=drivers, styles=styles, even=even)
        yield Sheet((flux,), f"{flux}: loss ratio and mean error by driver", caption, draw)


def _draw(
    canvas: Canvas, rows: pl.DataFrame, drivers: list[str], styles: dict[str, Style], even: float
) -> None:
    error_label = f"Mean error\n({display_unit(rows['flux'][0]).label})"
    for block in canvas.rows(drivers, SPACING):
        for driver, frame in block:
            unit, first = display_unit(driver), frame.left == SPACING.left
            own = rows.filter(driver=driver).with_columns(
                pl.col("x") * unit.scale + unit.offset, pl.col("step") * unit.scale
            )
            upper = canvas.at(frame, HEIGHT)
            if own.is_empty():
                canvas.missing(upper, f"no result for {driver}")
                continue
            lower = upper._replace(top=upper.bottom + 0.12)
            ratios = canvas.axes(upper, y_label="Loss ratio\n(%)" * first)
            errors = canvas.axes(lower, axis_label(driver), error_label * first)
            for axes, value, level in ((ratios, "loss_ratio", even), (errors, "mean_error", 0)):
                draw_curves(axes, own.with_columns(y=value), styles)
                axes.axhline(level, **LEVEL)
                few_ticks(axes, "x", 3)
            ratios.set(ylim=(0, 100), xticklabels=[])
        canvas.y += 2 * HEIGHT + 0.7
    canvas.legend(styles.items())
