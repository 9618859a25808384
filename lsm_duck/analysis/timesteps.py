"""A site's `timesteps` file: each timestep's cell, and the bar that models are judged against."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa

from lsm_duck.analysis.queries import TIMESTEPS, chain, render_steps
from lsm_duck.analysis.study import ModelFlux, Settings, TimestepsNote
from lsm_duck.lake.database import select
from lsm_duck.lake.parquet import file_schema, read_table, write_table
from lsm_duck.lake.tables.definition import Contents


def side_by_side(
    rows: pa.Table, simulations: Mapping[str, Path], wanted: Sequence[ModelFlux]
) -> pa.Table:
    """Add a column of output for each model and flux. The rows are aligned, so there is no join."""
    columns = dict(zip(rows.column_names, rows.columns, strict=True))
    nothing = pa.nulls(len(rows), pa.float32())
    for model in dict.fromkeys(each.model for each in wanted):
        own = [each for each in wanted if each.model == model]
        file = simulations.get(model)
        output = read_table(file, [each.flux for each in own]) if file else None
        for each in own:
            columns[each.column("simulated")] = nothing if output is None else output[each.flux]
    return pa.table(columns)


def judged_like(
    rows: pa.Table, needed: Mapping[ModelFlux, Sequence[str]]
) -> dict[ModelFlux, ModelFlux]:
    """For each, the first whose `needed` columns are NULL in the same rows."""
    first, alike = dict[tuple[bytes, ...], ModelFlux](), {}
    for each, names in needed.items():
        columns = (rows[name] for name in names)
        gaps = tuple(np.packbits(c.is_null()).tobytes() if c.null_count else b"" for c in columns)
        alike[each] = first.setdefault(gaps, each)
    return alike


def write_timesteps(
    observations: Path, best: Mapping[str, Path], settings: Settings, contents: Contents, out: Path
) -> TimestepsNote:
    """`best` has the files of those best models that have output at the site."""
    fluxes, limits = contents.fluxes, settings.grid.limits
    flags = [f"{flux}_measured" for flux in fluxes if settings.analysis.timesteps == "measured"]
    tower = read_table(observations, ["time", *limits, *fluxes, *flags])
    wanted = [ModelFlux(model, flux) for model in settings.roles["best"] for flux in fluxes]
    query = chain(render_steps(TIMESTEPS, settings), file_schema("timesteps", contents).names)
    timesteps = select(query, side_by_side=side_by_side(tower, best, wanted))
    write_table(out, "timesteps", timesteps, contents)
    clamped = {
        driver: int(np.count_nonzero((values < np.float32(low)) | (values > np.float32(high))))
        for driver, (low, high) in limits.items()
        for values in [tower[driver].to_numpy()]
    }
    return TimestepsNote(
        scored={flux: n for flux in fluxes if (n := len(timesteps) - timesteps[flux].null_count)},
        clamped={driver: count for driver, count in clamped.items() if count},
    )
