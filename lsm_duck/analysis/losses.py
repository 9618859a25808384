"""The losses at some sites, made ready for pooling by cell and by pixel."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from lsm_duck.analysis.exchange import hand_out, inverse, reordered, scatter
from lsm_duck.analysis.queries import LOSSES, Pair, axes_in, chain, render_steps
from lsm_duck.analysis.selections import SHUFFLED
from lsm_duck.analysis.site_columns import read_columns
from lsm_duck.analysis.study import ModelFlux, Settings, Site
from lsm_duck.analysis.timesteps import judged_like, side_by_side
from lsm_duck.lake.database import select
from lsm_duck.lake.parquet import read_table
from lsm_duck.lake.series import to_arrow
from lsm_duck.metrics.resampling import site_generator


class Dealing(NamedTuple):
    """The losses go to `out`, in so many parts."""

    out: Path
    parts: int
    with_shuffled: bool


class PixelSums(NamedTuple):
    subjects: Sequence[ModelFlux]
    by_week: bool
    out: Path


def find_losses(
    sites: Sequence[Site],
    subjects: Sequence[ModelFlux],
    settings: Settings,
    by_cell: Dealing | None,
    by_pixel: Sequence[PixelSums],
) -> None:
    """Several sites go through each query, since planning one costs as much as a short site."""
    timesteps = pa.concat_tables(_site_rows(site, subjects) for site in sites)
    if by_cell:
        columns = ["cell", "odd_week", *(each.column("lost") for each in subjects)]
        query = chain(render_steps(LOSSES, settings, subjects), columns)
        losses = select(query, timesteps=timesteps, byte_flags=True)
        if by_cell.with_shuffled:
            losses = _with_shuffled(losses, subjects, sites, settings.analysis.seed)
        _deal(losses, by_cell)
    for own, by_week, out in by_pixel:
        sums = []
        for model, some, pairs in _pixel_queries(own, settings):
            rows = timesteps
            if axes := axes_in(pairs, settings):
                drivers = pa.concat_tables(read_columns(site, axes, model) for site in sites)
                rows = pa.table(rows.columns + drivers.columns, rows.column_names + axes)
            needed = {each: (each.column("simulated"), f"{each.flux}_bar") for each in some}
            names, alike = (*LOSSES, "site_pixels"), judged_like(rows, needed)
            steps = render_steps(
                names, settings, some, by_week=by_week, pairs=pairs, judged_like=alike
            )
            sums.append(select(chain(steps), timesteps=rows))
        pixels = pa.concat_tables(sums, promote_options="default")
        hand_out(out, pixels, [len(pixels)])


def _pixel_queries(
    subjects: Sequence[ModelFlux], settings: Settings
) -> Iterator[tuple[str | None, Sequence[ModelFlux], list[Pair]]]:
    """All models share the pixels of the weather. Those of a state are one model's own."""
    states = set(settings.contents.states)
    if shared := [pair for pair in settings.grid.pairs if states.isdisjoint(pair)]:
        yield None, subjects, shared
    for model in dict.fromkeys(each.model for each in subjects):
        if pairs := [pair for pair in settings.pairs_of(model) if pair not in shared]:
            yield model, [each for each in subjects if each.model == model], pairs


def _site_rows(site: Site, subjects: Sequence[ModelFlux]) -> pa.Table:
    number = to_arrow(np.full(site.rows, site.number, np.int32))
    rows = read_table(site.timesteps).append_column("site", number)
    return side_by_side(rows, site.simulations, subjects)


def _with_shuffled(
    losses: pa.Table, subjects: Sequence[ModelFlux], sites: Sequence[Site], seed: int
) -> pa.Table:
    """Beside each cell, the losses of the timestep that gets it if a site's cells are permuted."""
    steps = [inverse(site_generator(seed, site.name).permutation(site.rows)) for site in sites]
    firsts = np.cumsum([0, *(site.rows for site in sites[:-1])])
    rows = np.concatenate(
        [own + first for own, first in zip(steps, firsts, strict=True)], dtype=np.int32
    )
    moved = reordered(losses.select([each.column("lost") for each in subjects]), rows)
    names = [each.under(SHUFFLED).column("lost") for each in subjects]
    columns = [*losses.columns, *moved.columns, to_arrow(rows)]
    return pa.table(columns, [*losses.column_names, *names, "shuffled_step"])


def _deal(losses: pa.Table, dealing: Dealing) -> None:
    """All the timesteps of a cell go to one part, whichever site they come from."""
    losses = losses.append_column("step", to_arrow(np.arange(len(losses), dtype=np.int32)))
    # Fibonacci hashing spreads neighbouring cells evenly over the parts.
    cells, parts = losses["cell"].to_numpy().view(np.uint64), dealing.parts
    hashed = (cells * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(32)
    receivers = ((hashed * np.uint64(parts)) >> np.uint64(32)).view(np.int64)
    scatter(dealing.out, losses, receivers, parts)
