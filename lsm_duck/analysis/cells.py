"""Pooling one part of the cells over all sites, and joining their loss ratios to the timesteps."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa

from lsm_duck.analysis.exchange import gather, reordered, scatter
from lsm_duck.analysis.queries import FILTER_JOIN, chain, render_steps
from lsm_duck.analysis.study import ModelFlux, Settings
from lsm_duck.analysis.timesteps import judged_like
from lsm_duck.lake.database import select
from lsm_duck.lake.parquet import write_columns
from lsm_duck.lake.tables.definition import Contents


def pool_cells(
    loss_files: Sequence[Path],
    part: int,
    subjects: Sequence[ModelFlux],
    settings: Settings,
    held_out: bool,
    counts_out: Mapping[str, Path],
    ratios_out: Path | None,
    site_count: int,
) -> None:
    """Write each model's counts, and hand each site its timesteps' loss ratios."""
    # In the order of the cells, grouping and joining stay in the cache, and the keys compress.
    losses = _by_cell(gather(loss_files, part))
    names, alike = ("cell_counts", *FILTER_JOIN), judged_like(losses, subjects, "lost")
    steps = render_steps(names, settings, subjects, held_out=held_out, judged_like=alike)
    counts = _by_cell(select(steps.pop("cell_counts"), losses=losses))
    for model, path in counts_out.items():
        own = {"cell": counts["cell"]}
        for each in (each for each in subjects if each.model == model):
            own[f"{each.flux}_n"] = counts[each._replace(model=alike[each]).column("n")]
            own[f"{each.flux}_losses"] = counts[each.column("losses")]
        write_columns(path, "cell_counts", [pa.table(own)], Contents(settings.analysis.fluxes))
    if ratios_out:
        ratios = select(chain(steps), losses=losses, cell_counts=counts)
        scatter(ratios_out, ratios.drop_columns("site"), ratios["site"].to_numpy(), site_count)


def _by_cell(rows: pa.Table) -> pa.Table:
    cells = rows["cell"].to_numpy()
    return reordered(rows, cells.argsort()) if (np.diff(cells) < 0).any() else rows
