"""The figures that are grids of fingerprints."""

from collections.abc import Callable, Iterator
from functools import partial

import polars as pl

from lsm_duck.diagnosis.difference import difference_fingerprints
from lsm_duck.lake.database import select
from lsm_duck.lake.templates import render
from lsm_duck.reporting import palette
from lsm_duck.reporting.figures.canvas import Sheet, sentences
from lsm_duck.reporting.figures.pixel_grid import PixelColumn, draw_grid, grid_caption
from lsm_duck.reporting.figures.request import PlotRequest, split
from lsm_duck.reporting.palette import Scale
from lsm_duck.reporting.wording import loss_meaning


def loss_ratio(request: PlotRequest) -> Iterator[Sheet]:
    caption = loss_meaning(request.lake.roles["best"])
    together = "root mean square"
    return _grids(
        request, "loss_ratio", "loss ratio", lambda _: palette.LOSS_RATIO, together, caption
    )


def mean_error(request: PlotRequest) -> Iterator[Sheet]:
    caption = "Each pixel is the mean of the model minus the tower in that weather."
    return _grids(request, "mean_error", "mean error", palette.mean_error, "mean", caption)


def contributing_sites(request: PlotRequest) -> Iterator[Sheet]:
    caption = (
        "Each pixel counts the sites that have a timestep in it. A pixel with one site says "
        "more about that site than about its weather."
    )
    return _grids(
        request, "n_sites", "contributing sites", lambda _: palette.SITES, "largest value", caption
    )


def difference(request: PlotRequest) -> Iterator[Sheet]:
    assert request.compare
    a, b = request.compare
    if not request.pairs:
        return
    columns = []
    for flux in request.fluxes:
        pixels = _of_pairs(request, difference_fingerprints(request.lake, a, b, flux))
        columns += [
            PixelColumn.of(
                f"{flux} loss ratio", pixels, "loss_ratio_change", palette.LOSS_RATIO_CHANGE
            ),
            PixelColumn.of(
                f"{flux} error", pixels, "absolute_error_change", palette.error_change(flux)
            ),
        ]
    if any(len(column.pixels) for column in columns):
        caption = (
            f"Each pixel is {b} minus {a}, on the timesteps that both have. In blue {b} is "
            "better, and in red it is worse."
        )
        if best := request.lake.roles["best"]:
            caption += f" {loss_meaning(best)}"
        if any(name in request.lake.states.get(a, ()) for pair in request.pairs for name in pair):
            caption += f" The states on the axes are {a}'s."
        yield _sheet(request, (a, "to", b), f"Change from {a} to {b}", caption, columns)


def _grids(
    request: PlotRequest,
    value: str,
    title: str,
    scale_of: Callable[[str], Scale],
    together: str,
    caption: str,
) -> Iterator[Sheet]:
    """One sheet per flux: all models, each model, and the density of timesteps."""
    models = request.evaluated
    pixels = _of_pairs(request, request.query("pixels", models=models))
    by_model, by_flux = split(pixels, "flux", "model"), split(_all_models(pixels), "flux")
    if len(models) > 1:
        caption += f" “All models” is the {together} of the models shown."
    caption += " “Timesteps” shows how common each pixel's weather is."
    for flux in request.fluxes_in(pixels):
        scale = scale_of(flux)
        columns = [PixelColumn.of("All models", by_flux(flux), value, scale)] * (len(models) > 1)
        columns += [PixelColumn.of(model, by_model(flux, model), value, scale) for model in models]
        columns.append(
            PixelColumn.of("Timesteps", by_flux(flux), "timesteps_pct", palette.TIMESTEPS)
        )
        yield _sheet(request, (flux,), f"{flux}: {title} on pairs of drivers", caption, columns)


def _sheet(
    request: PlotRequest,
    about: tuple[str, ...],
    title: str,
    caption: str,
    columns: list[PixelColumn],
) -> Sheet:
    draw = partial(draw_grid, columns=columns, pairs=request.pairs)
    return Sheet(about, title, sentences(caption, grid_caption(columns)), draw)


def _all_models(pixels: pl.DataFrame) -> pl.DataFrame:
    """By the build's own query, since the lake's table would include models that are not shown."""
    shown = pixels.to_arrow()
    combined = select(render("analysis/combined_fingerprints"), fingerprints=shown)
    query = render("figures/all_models")
    return pl.DataFrame(select(query, fingerprints=shown, combined_fingerprints=combined))


def _of_pairs(request: PlotRequest, pixels: pl.DataFrame) -> pl.DataFrame:
    pair = pl.concat_str("x_variable", "y_variable", separator=" ")
    return pixels.filter(pair.is_in([" ".join(names) for names in request.pairs]))
