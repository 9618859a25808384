"""Pooling one model's pixels over the sites: its fingerprints, or their intervals."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow as pa
from polars import col

from lsm_duck.analysis.exchange import read_batch
from lsm_duck.core.variables import DEFAULT_FLUXES
from lsm_duck.lake.database import select
from lsm_duck.lake.parquet import write_table
from lsm_duck.lake.templates import Grid, render
from lsm_duck.metrics.resampling import block_weights, percentage_interval

PIXEL = ("pair", "x_bin", "y_bin")
# Bounds the memory of one matrix of pixels by resamples, or by blocks.
MATRIX_VALUES = 2_000_000


def pool_pixels(
    model: str,
    slot: int,
    fluxes: Sequence[str],
    site_files: Sequence[Path],
    week_files: Sequence[Path],
    weekly_fluxes: Sequence[str],
    grid: Grid,
    resampling: tuple[int, int] | None,
    out: Path,
) -> bool:
    """With `resampling` (count and seed), the intervals. Returns whether it wrote a file."""
    by_flux = {
        flux: _read_pixels(week_files if flux in weekly_fluxes else site_files, slot, flux)
        for flux in fluxes
    }
    by_flux = {flux: pixels for flux, pixels in by_flux.items() if len(pixels)}
    if not by_flux:
        return False
    if resampling:
        table = "fingerprint_intervals"
        pooled = pl.concat(
            _intervals(pixels, grid, *resampling).with_columns(
                flux=pl.lit(flux), resampled=pl.lit("weeks" if flux in weekly_fluxes else "sites")
            )
            for flux, pixels in sorted(by_flux.items())
        )
    else:
        table, query = "fingerprints", render("analysis/fingerprints", grid)
        pooled = pl.concat(
            pl.DataFrame(select(query, site_pixels=pixels.to_arrow())).with_columns(
                flux=pl.lit(flux)
            )
            for flux, pixels in sorted(by_flux.items())
        )
    write_table(out, table, pooled.with_columns(model=pl.lit(model)).to_arrow())
    return True


def _read_pixels(files: Sequence[Path], slot: int, flux: str) -> pl.DataFrame:
    batches = [
        read_batch(file, slot * len(DEFAULT_FLUXES) + DEFAULT_FLUXES.index(flux)) for file in files
    ]
    return pl.DataFrame(pa.Table.from_batches(batches).combine_chunks()).filter(col("n") > 0)


def _intervals(pixels: pl.DataFrame, grid: Grid, resamples: int, seed: int) -> pl.DataFrame:
    pixels = pixels.sort(PIXEL, nulls_last=True).with_columns(
        row=pl.struct(PIXEL).rle_id(), block=pl.struct("site", "week").rank("dense") - 1
    )
    blocks, count = pixels["block"].n_unique(), pixels["row"].n_unique()
    weights = block_weights(blocks, resamples, seed)
    ends, chunk = [], max(1, MATRIX_VALUES // max(resamples, blocks))
    for start in range(0, count, chunk):
        some = pixels.filter(col("row").is_between(start, start + chunk, "left"))
        n, losses = np.zeros((2, min(chunk, count - start), blocks))
        where = some["row"].to_numpy() - start, some["block"].to_numpy()
        n[where], losses[where] = some["n"].to_numpy(), some["losses"].to_numpy()
        ends.append(percentage_interval(losses, n, weights))
    low, high = np.concatenate(ends, axis=1)
    x_names, y_names = (pl.Series(names) for names in zip(*grid.pairs, strict=True))
    keys = pixels.unique("row", maintain_order=True)
    return keys.select(
        "x_bin",
        "y_bin",
        x_variable=x_names.gather(keys["pair"]),
        y_variable=y_names.gather(keys["pair"]),
        loss_ratio_low=pl.Series(low, nan_to_null=True),
        loss_ratio_high=pl.Series(high, nan_to_null=True),
    )
