"""One site's losses for a batch of models, made ready for pooling by cell and by pixel."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from lsm_duck.analysis.exchange import scatter, write_batches
from lsm_duck.analysis.flags import ModelFlux, count_column, judged_alike
from lsm_duck.analysis.timesteps import side_by_side
from lsm_duck.lake.database import select
from lsm_duck.lake.parquet import read_table
from lsm_duck.lake.templates import Grid, render
from lsm_duck.metrics.resampling import site_generator
from lsm_duck.variables import FLUXES


def flag_losses(
    site: str,
    index: int,
    timesteps: Path,
    simulations: Sequence[Path | None],
    series: Sequence[ModelFlux],
    weekly_series: Sequence[ModelFlux],
    grid: Grid,
    parts: int,
    seed: int,
    out: dict[str, Path],
) -> None:
    rows = side_by_side(read_table(timesteps), "m", simulations)
    flags = select(render("analysis/loss_flags", series=series), site_rows=rows)
    for name in flags.column_names:
        rows = rows.append_column(name, flags[name])

    cells = rows["cell"].to_numpy()
    if "flags" in out:
        _scatter_flags(out["flags"], flags, index, cells, parts)
    if "shuffled_flags" in out:
        shuffled = site_generator(seed, site).permutation(cells)
        _scatter_flags(out["shuffled_flags"], flags, index, shuffled, parts)
    if "pixels" in out:
        _write_pixels(out["pixels"], rows, series, len(simulations), grid, by_week=False)
    if "weekly_pixels" in out:
        _write_pixels(
            out["weekly_pixels"], rows, weekly_series, len(simulations), grid, by_week=True
        )


def _scatter_flags(path: Path, flags: pa.Table, site: int, cells: NDArray, parts: int) -> None:
    columns = {
        "site": np.full(len(cells), site, np.int32),
        "step": np.arange(len(cells), dtype=np.int32),
        "cell": cells,
        "odd_week": (flags["week"].to_numpy() & 1).astype(bool),
        "judged": flags["judged"].to_numpy(),
        "lost": flags["lost"].to_numpy(),
    }
    # Fibonacci hashing spreads neighbouring cells evenly over the parts.
    hashed = (cells.view(np.uint64) * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(32)
    scatter(path, columns, ((hashed * np.uint64(parts)) >> np.uint64(32)).view(np.int64), parts)


def _write_pixels(
    path: Path, rows: pa.Table, series: Sequence[ModelFlux], slots: int, grid: Grid, by_week: bool
) -> None:
    """One batch per slot and flux, in that order, for `fingerprints.pool_pixels` to pick from."""
    alike = judged_alike(rows["judged"], series)
    query = render(
        "analysis/site_pixels",
        grid,
        alike=alike,
        drivers=[driver for driver in grid.limits if any(driver in pair for pair in grid.pairs)],
        partly_barred=[f for f in FLUXES if rows[f"{f}_bar"].null_count > rows[f].null_count],
        rows=len(rows),
        by_week=by_week,
    )
    pixels = select(query, site_rows=rows).flatten()
    keys = {name: pixels[f"pixel.{name}"] for name in ("pair", "x_bin", "y_bin")} | {
        "week": pixels["week"]
    }
    sums = {"n": pa.int32(), "losses": pa.int32(), "error": pa.float64()}
    schema = pa.schema({name: column.type for name, column in keys.items()} | sums)
    batches = [
        pa.table(
            keys | {name: pixels[count_column(name, slot, flux, alike)] for name in sums}
        ).to_batches()[0]
        if (slot, flux) in series
        else pa.RecordBatch.from_pylist([], schema)
        for slot in range(slots)
        for flux in FLUXES
    ]
    write_batches(path, schema, batches)
