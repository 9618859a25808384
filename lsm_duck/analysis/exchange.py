"""Handing rows from jobs by site to jobs by cell, and back, through Arrow files in scratch."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from lsm_duck.lake.parquet import new_file
from lsm_duck.lake.series import to_arrow


def scatter(path: Path, rows: pa.Table, receivers: NDArray, count: int) -> None:
    """Write the rows as one batch for each of `count` receivers."""
    if (receivers[1:] < receivers[:-1]).any():
        order = receivers.astype(np.min_scalar_type(count)).argsort(kind="stable")
        rows = reordered(rows, order)
    batch = pa.record_batch([each.combine_chunks() for each in rows.columns], rows.schema)
    sizes = np.bincount(receivers, minlength=count)
    with new_file(path) as file, pa.ipc.new_file(file, rows.schema) as writer:
        for start, size in zip((sizes.cumsum() - sizes).tolist(), sizes.tolist(), strict=True):
            writer.write_batch(batch.slice(start, size))


def reordered(rows: pa.Table, order: NDArray) -> pa.Table:
    """`order` is from an argsort, and so need not be checked again for every column."""
    return pc.take(rows, to_arrow(order), boundscheck=False)


def inverse(order: NDArray) -> NDArray[np.int32]:
    """Of a permutation: the place at which each number stands."""
    places = np.empty(len(order), np.int32)
    places[order] = np.arange(len(order))
    return places


def gather(paths: Iterable[Path], receiver: int, columns: list[str] | None = None) -> pa.Table:
    """One receiver's batch from every sender's file. Only the columns that it wants are read."""
    options = pa.ipc.IpcReadOptions(use_threads=False)
    batches = []
    for path in paths:
        with pa.memory_map(str(path)) as file:
            batch = pa.ipc.open_file(file, options=options).get_batch(receiver)
        batches.append(batch.select(columns) if columns else batch)
    return pa.Table.from_batches(batches).combine_chunks()
