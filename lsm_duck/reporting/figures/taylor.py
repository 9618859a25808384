"""One Taylor diagram, normalised by the observed standard deviation."""

import numpy as np
import polars as pl
from matplotlib.axes import Axes

from lsm_duck.reporting.figures.canvas import Canvas, Frame
from lsm_duck.reporting.figures.styles import GRID, MUTED, SMALL, Style, short_number

# A run that blew up would squeeze every other model into the corner.
LARGEST_RADIUS = 3.0
CORRELATIONS = (0, 0.2, 0.4, 0.6, 0.8, 0.9, 0.95, 0.99)
CORRELATIONS_BOTH_WAYS = (-0.9, -0.5, 0, 0.5, 0.8, 0.95)


def draw_taylor(canvas: Canvas, frame: Frame, rows: pl.DataFrame, styles: dict[str, Style]) -> None:
    """`rows` has the model, its sd_ratio and its correlation, which a constant series lacks."""
    rows = rows.with_columns(pl.col("correlation").fill_null(0))
    inside = rows.filter(pl.col("sd_ratio") <= LARGEST_RADIUS)
    radius = min(LARGEST_RADIUS, np.ceil(2 * max([1.4, *inside["sd_ratio"] * 1.05])) / 2)
    both_ways = bool((inside["correlation"] < 0).any())
    # Room for the correlations' labels around the arc.
    size = (
        min(frame.width, frame.height) - 0.25
        if not both_ways
        else min(frame.width / 2, frame.height)
    )
    width = size * (1 + both_ways)
    quadrant = Frame(frame.centre - width / 2 - 0.2, frame.bottom - size, width, size)
    axes = canvas.axes(quadrant, "Standard deviation / tower's")
    _draw_arcs(axes, radius, both_ways)
    for model, ratio, correlation in inside.select("model", "sd_ratio", "correlation").rows():
        place = ratio * correlation, ratio * np.sqrt(1 - correlation**2)
        axes.plot(*place, clip_on=False, **styles[model])


def taylor_caption(rows: pl.DataFrame) -> str:
    beyond = rows.filter(pl.col("sd_ratio") > LARGEST_RADIUS).group_by("flux", maintain_order=True)
    return (
        "A model's distance from the origin is its standard deviation divided by the tower's, and "
        "its angle shows their correlation. Its distance from the tower is its root mean square "
        "error without the bias, on the same scale. The dashed arcs mark 0.5, 1 and so on."
    ) + "".join(
        f" For {flux}, these lie beyond {LARGEST_RADIUS:g} and are not drawn: "
        f"{', '.join(own['model'])}."
        for (flux,), own in beyond
    )


def _draw_arcs(axes: Axes, radius: float, both_ways: bool) -> None:
    angles = np.linspace(0, np.pi if both_ways else np.pi / 2, 120)
    rings = np.arange(0.5, radius + 0.1, 0.5)
    for ring in rings:
        style = {"color": MUTED, "linewidth": 0.6} if ring in (1, radius) else GRID
        axes.plot(ring * np.cos(angles), ring * np.sin(angles), clip_on=False, **style)
        errors = 1 + ring * np.exp(1j * np.linspace(0, np.pi, 300))
        errors[np.abs(errors) > radius] = np.nan
        axes.plot(errors.real, errors.imag, color="#aaaaaa", linewidth=0.5, linestyle=(0, (4, 3)))
    for correlation in CORRELATIONS_BOTH_WAYS if both_ways else CORRELATIONS:
        x, y = radius * correlation, radius * np.sqrt(1 - correlation**2)
        axes.plot([0, x], [0, y], **GRID)
        side = "left" if correlation > 0.3 else "right" if correlation < -0.3 else "center"
        axes.text(1.02 * x, 1.02 * y, short_number(correlation), ha=side, va="bottom", size=SMALL)
    if not both_ways:
        where = 0.83 * radius, 0.83 * radius
        axes.text(*where, "Correlation", ha="center", va="center", rotation=-45)
    step = 1 if both_ways or radius > 2 else 0.5
    ticks = np.arange(-(radius // 1) * both_ways, radius + 0.1, step)
    axes.set_xticks(ticks, [short_number(abs(tick)) for tick in ticks])
    axes.set(xlim=(-radius * both_ways, radius), ylim=(0, radius))
    axes.yaxis.set_visible(False)
    axes.spines["left"].set_visible(not both_ways)
