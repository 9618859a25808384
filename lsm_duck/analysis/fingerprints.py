"""Pooling the pixels of one model and flux over the sites: its fingerprints, or their intervals."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow as pa
from polars import col

from lsm_duck.analysis.exchange import gather
from lsm_duck.analysis.queries import render_steps
from lsm_duck.analysis.study import ModelFlux, Request, Settings
from lsm_duck.lake.database import select
from lsm_duck.lake.parquet import write_table
from lsm_duck.lake.templates import Grid
from lsm_duck.metrics.resampling import block_weights, percentage_interval

PIXEL = ("pair", "x_bin", "y_bin")
SUMS = ("n", "losses", "error")
# Bounds the memory of one matrix of pixels by resamples, or by blocks.
MATRIX_VALUES = 2_000_000


def write_fingerprints(request: Request, pixel_files: Sequence[Path], settings: Settings) -> None:
    [query] = render_steps(["fingerprints"], settings, [request.subject]).values()
    pooled = select(query, site_pixels=_site_pixels(pixel_files, request.subject))
    _write(request, "fingerprints", pl.DataFrame(pooled))


def write_pixel_intervals(
    request: Request, pixel_files: Sequence[Path], settings: Settings, by_week: bool
) -> None:
    subject, analysis = request.subject, settings.analysis
    pixels = (
        pl.DataFrame(_site_pixels(pixel_files, subject))
        .rename({subject.column(what): what for what in SUMS})
        .filter(col("n") > 0)
    )
    intervals = _intervals(pixels, settings.grid, analysis.resamples, analysis.seed)
    resampled = pl.lit("weeks" if by_week else "sites")
    _write(request, "fingerprint_intervals", intervals.with_columns(resampled=resampled))


def _site_pixels(files: Sequence[Path], subject: ModelFlux) -> pa.Table:
    return gather(files, 0, ["site", "week", *PIXEL, *map(subject.column, SUMS)])


def _write(request: Request, table: str, rows: pl.DataFrame) -> None:
    names = {name: pl.lit(value) for name, value in request.subject._asdict().items()}
    write_table(request.files[0], table, rows.with_columns(**names).to_arrow())


def _intervals(pixels: pl.DataFrame, grid: Grid, resamples: int, seed: int) -> pl.DataFrame:
    pixels = pixels.sort(PIXEL, nulls_last=True).with_columns(
        row=pl.struct(PIXEL).rle_id(), block=pl.struct("site", "week").rank("dense") - 1
    )
    blocks, count = pixels["block"].n_unique(), pixels["row"].n_unique()
    weights = block_weights(max(blocks, 1), resamples, seed)
    ends, chunk = [np.empty((2, 0))], max(1, MATRIX_VALUES // max(resamples, blocks))
    for start in range(0, count, chunk):
        some = pixels.filter(col("row").is_between(start, start + chunk, "left"))
        n, losses = np.zeros((2, min(chunk, count - start), blocks))
        where = some["row"].to_numpy() - start, some["block"].to_numpy()
        n[where], losses[where] = some["n"].to_numpy(), some["losses"].to_numpy()
        ends.append(np.array(percentage_interval(losses, n, weights)))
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
