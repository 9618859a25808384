"""The losses of a batch of models at some sites, made ready for pooling by cell and by pixel."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from lsm_duck.analysis.exchange import scatter, write_batches
from lsm_duck.analysis.flags import ModelFlux, count_column, judged_alike
from lsm_duck.analysis.timesteps import side_by_side
from lsm_duck.core.variables import DEFAULT_FLUXES
from lsm_duck.lake.database import select
from lsm_duck.lake.parquet import read_table
from lsm_duck.lake.series import to_arrow
from lsm_duck.lake.templates import Grid, render
from lsm_duck.metrics.resampling import site_generator

# Pairs are served together while their drivers number no more than this.
BOX_DRIVERS = 4
# Neighbours here vary together or hardly at all, and so fill few boxes.
AFFINITY = ("Tair", "SWdown", "LWdown", "Precip", "Qair", "VPD", "RH", "Wind")
PIXEL_KEYS = ("site", "week", "pair", "x_bin", "y_bin")
PIXEL_SUMS = {"n": pa.int32(), "losses": pa.int32(), "error": pa.float64()}
PIXEL_SCHEMA = pa.schema(dict.fromkeys(PIXEL_KEYS, pa.int32()) | PIXEL_SUMS)

# A site's place in the order of names, its name, its `timesteps`, and each slot's simulation.
SiteFiles = tuple[int, str, Path, Sequence[Path | None]]


def flag_losses(
    sites: Sequence[SiteFiles],
    series: Sequence[ModelFlux],
    grid: Grid,
    out: dict[str, Path],
    weekly_series: Sequence[ModelFlux] = (),
    parts: int = 1,
    seed: int = 0,
) -> None:
    """Several sites go through each query, since planning one costs as much as a short site."""
    tables = [side_by_side(read_table(timesteps), "m", runs) for *_, timesteps, runs in sites]
    rows, lengths = pa.concat_tables(tables), [len(table) for table in tables]
    flags = select(render("analysis/loss_flags", series=series), site_rows=rows)
    indices = np.repeat(np.array([site[0] for site in sites], np.int32), lengths)
    flags = flags.append_column("site", to_arrow(indices))
    for name in flags.column_names:
        rows = rows.append_column(name, flags[name])

    cells = [table["cell"].to_numpy() for table in tables]
    if "flags" in out:
        _scatter_flags(out["flags"], flags, cells, parts)
    if "shuffled_flags" in out:
        generators = (site_generator(seed, name) for _, name, *_ in sites)
        shuffled = [each.permutation(own) for each, own in zip(generators, cells, strict=True)]
        _scatter_flags(out["shuffled_flags"], flags, shuffled, parts)
    slots = len(sites[0][-1])
    if "pixels" in out:
        _write_pixels(out["pixels"], rows, series, slots, grid, by_week=False)
    if "weekly_pixels" in out:
        _write_pixels(out["weekly_pixels"], rows, weekly_series, slots, grid, by_week=True)


def _scatter_flags(path: Path, flags: pa.Table, by_site: list[NDArray], parts: int) -> None:
    cells = np.concatenate(by_site)
    columns = {
        "cell": cells,
        "step": np.concatenate([np.arange(len(own), dtype=np.int32) for own in by_site]),
        "odd_week": (flags["week"].to_numpy() & 1).astype(bool),
        **{name: flags[name].to_numpy() for name in ("site", "judged", "lost")},
    }
    # Fibonacci hashing spreads neighbouring cells evenly over the parts.
    hashed = (cells.view(np.uint64) * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(32)
    scatter(path, columns, ((hashed * np.uint64(parts)) >> np.uint64(32)).view(np.int64), parts)


def _boxes(pairs: Sequence[tuple[str, str]]) -> list[tuple[list[str], list[tuple[str, str]]]]:
    """Sets of drivers, none within another, each with the pairs that it serves."""
    rank = {driver: index for index, driver in enumerate(AFFINITY)}
    boxes: list[list[tuple[str, str]]] = []
    for pair in sorted(pairs, key=lambda pair: max(rank.get(name, len(rank)) for name in pair)):
        if fitting := [box for box in boxes if len(set(pair).union(*box)) <= BOX_DRIVERS]:
            fitting[0].append(pair)
        else:
            boxes.append([pair])
    return [(sorted(set[str]().union(*box)), box) for box in boxes]


def _write_pixels(
    path: Path, rows: pa.Table, series: Sequence[ModelFlux], slots: int, grid: Grid, by_week: bool
) -> None:
    """One batch per slot and flux, in that order, for `fingerprints.pool_pixels` to pick from."""
    alike = judged_alike(rows["judged"], series)
    query = render(
        "analysis/site_pixels",
        grid,
        alike=alike,
        boxes=_boxes(grid.pairs),
        partly_barred=[
            f for f in DEFAULT_FLUXES if rows[f"{f}_bar"].null_count > rows[f].null_count
        ],
        rows=len(rows),
        by_week=by_week,
    )
    pixels = select(query, site_rows=rows)
    batches = [
        pa.record_batch(
            [pixels[name].chunk(0) for name in PIXEL_KEYS]
            + [pixels[count_column(name, slot, flux, alike)].chunk(0) for name in PIXEL_SUMS],
            PIXEL_SCHEMA,
        )
        if (slot, flux) in series
        else pa.RecordBatch.from_pylist([], PIXEL_SCHEMA)
        for slot in range(slots)
        for flux in DEFAULT_FLUXES
    ]
    write_batches(path, PIXEL_SCHEMA, batches)
