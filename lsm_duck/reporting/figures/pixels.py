"""The figures that are grids of fingerprints."""

from collections.abc import Callable, Iterator
from functools import partial

import polars as pl

from lsm_duck.lake.database import select
from lsm_duck.lake.templates import render
from lsm_duck.reporting import palette
from lsm_duck.reporting.figures.grid import Column, draw_grid
from lsm_duck.reporting.figures.source import Sheet, Source, split
from lsm_duck.reporting.palette import Scale

PLACE = ("x_variable", "y_variable", "x_bin", "y_bin", "x_low", "x_high", "y_low", "y_high")


def fingerprints(source: Source) -> Iterator[Sheet]:
    best = source.lake.roles["best"]
    caption = (
        "A timestep is a loss when the model's error is larger than that of each best empirical "
        f"model ({', '.join(best)}). An equally good, independent model would lose "
        f"one in {len(best) + 1}."
    )
    together = "root mean square"
    return _grids(
        source, "loss_ratio", "loss ratio", lambda _: palette.LOSS_RATIO, together, caption
    )


def mean_error(source: Source) -> Iterator[Sheet]:
    caption = "Errors are averaged over the timesteps at which losses are judged."
    return _grids(source, "mean_error", "mean error", palette.mean_error, "mean", caption)


def contributing_sites(source: Source) -> Iterator[Sheet]:
    caption = "A pixel with one site says more about that site than about its weather."
    return _grids(
        source, "n_sites", "contributing sites", lambda _: palette.SITES, "largest value", caption
    )


def difference(source: Source) -> Iterator[Sheet]:
    from lsm_duck.diagnosis.difference import difference_fingerprints

    assert source.compare
    a, b = source.compare
    if not source.pairs:
        return
    columns = []
    for flux in source.fluxes:
        pixels = _of_pairs(source, difference_fingerprints(source.lake, a, b, flux))
        columns += [
            _column(f"{flux} loss ratio", pixels, "loss_ratio_change", palette.LOSS_RATIO_CHANGE),
            _column(f"{flux} error", pixels, "absolute_error_change", palette.error_change(flux)),
        ]
    if any(len(column.pixels) for column in columns):
        caption = f"{b} minus {a}, on their common timesteps: blue is better and red is worse."
        draw = partial(draw_grid, columns=columns, pairs=source.pairs, caption=caption)
        yield Sheet((a, "to", b), f"Change from {a} to {b}", draw)


def _grids(
    source: Source,
    value: str,
    title: str,
    scale_of: Callable[[str], Scale],
    together: str,
    caption: str,
) -> Iterator[Sheet]:
    """One sheet per flux: all models, each model, and the density of timesteps."""
    models = source.evaluated
    pixels = _of_pairs(source, source.query("pixels", models=models))
    by_model, by_flux = split(pixels, "flux", "model"), split(_all_models(pixels), "flux")
    if len(models) > 1:
        caption += f" “All models” is the {together} of the models shown."
    for flux in source.fluxes_in(pixels):
        scale = scale_of(flux)
        columns = [_column("All models", by_flux(flux), value, scale)] * (len(models) > 1)
        columns += [_column(model, by_model(flux, model), value, scale) for model in models]
        columns.append(_column("Timesteps", by_flux(flux), "timesteps_pct", palette.TIMESTEPS))
        draw = partial(draw_grid, columns=columns, pairs=source.pairs, caption=caption)
        yield Sheet((flux,), f"{flux}: {title} by weather", draw)


def _all_models(pixels: pl.DataFrame) -> pl.DataFrame:
    """By the build's own query, since the lake's table would include models that are not shown."""
    shown = pixels.to_arrow()
    combined = select(render("analysis/combined_fingerprints"), fingerprints=shown)
    query = render("figures/all_models")
    return pl.DataFrame(select(query, fingerprints=shown, combined_fingerprints=combined))


def _of_pairs(source: Source, pixels: pl.DataFrame) -> pl.DataFrame:
    pair = pl.concat_str("x_variable", "y_variable", separator=" ")
    return pixels.filter(pair.is_in([" ".join(names) for names in source.pairs]))


def _column(title: str, pixels: pl.DataFrame, value: str, scale: Scale) -> Column:
    return Column(title, pixels.select(*PLACE, "n", value=pl.col(value).cast(float)), scale)
