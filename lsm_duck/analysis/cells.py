"""Pooling one part of the cells over all sites, and joining their loss ratios to the timesteps."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa

from lsm_duck.analysis.exchange import batches_for, hand_out, reordered
from lsm_duck.analysis.queries import FILTER_JOIN, chain, render_steps
from lsm_duck.analysis.selections import HELD_OUT, NO_CONTROL, SHUFFLED
from lsm_duck.analysis.study import JOB_COLUMNS, ModelFlux, Settings
from lsm_duck.analysis.timesteps import judged_like
from lsm_duck.lake.database import select
from lsm_duck.lake.parquet import write_columns
from lsm_duck.lake.series import to_arrow
from lsm_duck.lake.tables.definition import Contents

# Whose losses one query pools, and whether it keeps odd and even weeks apart.
_Query = tuple[Sequence[ModelFlux], bool]


def pool_cells(
    loss_files: Sequence[Path],
    part: int,
    subjects: Sequence[ModelFlux],
    settings: Settings,
    counts_out: Mapping[str, Path],
    poolings: Collection[str],
    ratios_out: Path,
) -> None:
    """Write each model's counts, and hand each sender its timesteps' loss ratios in `poolings`."""
    batches = batches_for(loss_files, part)
    dealt = pa.Table.from_batches(batches).combine_chunks()
    steps = [name for name in dealt.column_names if name.endswith("step")]
    # In the order of the cells, grouping and joining stay in the cache, and the keys compress.
    order = dealt["cell"].to_numpy().argsort()
    losses = reordered(dealt.drop_columns(steps), order)
    losses = losses.append_column("position", to_arrow(order))
    ratios = {name: dealt[name] for name in steps}
    for index, (own, held_out) in enumerate(_queries(subjects, poolings)):
        names = "cell_counts", *FILTER_JOIN
        alike = judged_like(losses, {each: [each.column("lost")] for each in own})
        queries = render_steps(
            names, settings, own, held_out=held_out, judged_like=alike, keys=["position"]
        )
        counts = select(queries.pop("cell_counts"), losses=losses)
        if not index:
            _write_counts(counts, subjects, alike, settings, counts_out)
        if not poolings:
            return
        joined = select(chain(queries), losses=losses, cell_counts=counts)
        positions = joined["position"].to_numpy()
        for each in own:
            # It stays 0 for a timestep whose cell has no counts in the other weeks.
            values = np.zeros(len(dealt), np.int8)
            values[positions] = joined[each.column("loss_ratio")].to_numpy()
            name = each.under(HELD_OUT if held_out else NO_CONTROL).column("loss_ratio")
            ratios[name] = to_arrow(values)
    hand_out(ratios_out, pa.table(ratios), [len(batch) for batch in batches])


def _queries(subjects: Sequence[ModelFlux], poolings: Collection[str]) -> Iterator[_Query]:
    """The real losses come first. The shuffled ones share their query, if there is room."""
    shuffled = [each.under(SHUFFLED) for each in subjects if SHUFFLED in poolings]
    if len(subjects) + len(shuffled) > JOB_COLUMNS and shuffled:
        yield from ((subjects, False), (shuffled, False))
    else:
        yield [*subjects, *shuffled], False
    if HELD_OUT in poolings:
        yield subjects, True


def _write_counts(
    counts: pa.Table,
    subjects: Sequence[ModelFlux],
    alike: Mapping[ModelFlux, ModelFlux],
    settings: Settings,
    out: Mapping[str, Path],
) -> None:
    if (np.diff(cells := counts["cell"].to_numpy()) < 0).any():
        counts = reordered(counts, cells.argsort())
    for model, path in out.items():
        own = {"cell": counts["cell"]}
        for each in (each for each in subjects if each.model == model):
            own[f"{each.flux}_n"] = counts[alike[each].column("n")]
            own[f"{each.flux}_losses"] = counts[each.column("losses")]
        write_columns(path, "cell_counts", [pa.table(own)], Contents(settings.analysis.fluxes))
