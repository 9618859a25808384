"""A site's `timesteps` file, and its rows side by side with models' output."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from lsm_duck.core.variables import DEFAULT_FLUXES
from lsm_duck.lake.database import select
from lsm_duck.lake.parquet import read_table, write_table
from lsm_duck.lake.templates import Grid, render


def side_by_side(rows: pa.Table, prefix: str, simulations: Sequence[Path | None]) -> pa.Table:
    """Add a column `<prefix><slot>_<flux>` for each model. Rows are aligned: no join."""
    columns = dict(zip(rows.column_names, rows.columns, strict=True))
    nothing = pa.nulls(len(rows), pa.float32())
    for slot, file in enumerate(simulations):
        model = read_table(file, DEFAULT_FLUXES) if file else None
        for flux in DEFAULT_FLUXES:
            columns[f"{prefix}{slot}_{flux}"] = nothing if model is None else model[flux]
    return pa.table(columns)


def write_timesteps(
    tower_file: Path, best: Sequence[Path | None], grid: Grid, measured_only: bool, out: Path
) -> dict[str, Any]:
    flags = [f"{flux}_measured" for flux in DEFAULT_FLUXES if measured_only]
    tower = read_table(tower_file, ["time", *grid.limits, *DEFAULT_FLUXES, *flags])
    query = render("analysis/timesteps", grid, best=range(len(best)), measured_only=measured_only)
    timesteps = select(query, site_rows=side_by_side(tower, "best", best))
    write_table(out, "timesteps", timesteps.append_column("time", tower["time"]))
    clamped = {
        driver: int(np.count_nonzero((values < np.float32(low)) | (values > np.float32(high))))
        for driver, (low, high) in grid.limits.items()
        for values in [tower[driver].to_numpy()]
    }
    return {
        "scored": [flux for flux in DEFAULT_FLUXES if timesteps[flux].null_count < len(timesteps)],
        "clamped": {driver: count for driver, count in clamped.items() if count},
    }
