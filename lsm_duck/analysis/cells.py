"""Pooling one part of the cells over all sites, and finding the timesteps that filters drop."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa

from lsm_duck.analysis.exchange import gather, scatter
from lsm_duck.analysis.flags import ModelFlux, count_column, judged_alike
from lsm_duck.analysis.selections import HELD_OUT
from lsm_duck.core.variables import DEFAULT_FLUXES
from lsm_duck.lake.database import select
from lsm_duck.lake.parquet import write_table
from lsm_duck.lake.series import to_arrow
from lsm_duck.lake.templates import render


def pool_cells(
    flag_files: Sequence[Path],
    part: int,
    sites: int,
    series: Sequence[ModelFlux],
    cells: str,
    thresholds: Sequence[int],
    counts_out: dict[int, Path],
    dropped_out: Path,
) -> None:
    flags = gather(flag_files, part)
    # In the order of the cells, grouping and joining stay in the cache, and the keys compress.
    flags = flags.take(to_arrow(flags["cell"].to_numpy().argsort()))
    alike = judged_alike(flags["judged"], series)
    settings = {"alike": alike, "held_out": cells == HELD_OUT}
    counts = select(render("analysis/cell_counts", rows=len(flags), **settings), loss_flags=flags)
    for slot, path in counts_out.items():
        write_table(path, "cell_counts", _counts_of(counts, slot, alike))
    if thresholds:
        query = render("analysis/dropped", thresholds=thresholds, **settings)
        dropped = select(query, loss_flags=flags, cell_counts=counts)
        columns = {name: dropped[name].to_numpy() for name in dropped.column_names}
        scatter(dropped_out, columns, columns.pop("site"), sites)


def _counts_of(counts: pa.Table, slot: int, alike: dict[ModelFlux, ModelFlux]) -> pa.Table:
    zeros = to_arrow(np.zeros(len(counts), np.int32))
    columns = {
        f"{flux}_{name}": counts[count_column(name, slot, flux, alike)]
        if (slot, flux) in alike
        else zeros
        for flux in DEFAULT_FLUXES
        for name in ("n", "losses")
    }
    return pa.table({"cell": counts["cell"], **columns})
