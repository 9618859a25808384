"""Handing rows from jobs by site to jobs by cell, and back, through Arrow files in scratch."""

from collections.abc import Iterable, Sequence
from itertools import accumulate
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from lsm_duck.lake.parquet import new_file
from lsm_duck.lake.series import to_arrow


def scatter(path: Path, rows: pa.Table, receivers: NDArray, count: int) -> None:
    """Write each row for its own one of `count` receivers."""
    order = receivers.astype(np.min_scalar_type(count)).argsort(kind="stable")
    hand_out(path, reordered(rows, order), np.bincount(receivers, minlength=count).tolist())


def hand_out(path: Path, rows: pa.Table, sizes: Sequence[int]) -> None:
    """Write so many of the rows for each receiver in turn."""
    batch = pa.record_batch([each.combine_chunks() for each in rows.columns], rows.schema)
    with new_file(path) as file, pa.ipc.new_file(file, rows.schema) as writer:
        for end, size in zip(accumulate(sizes), sizes, strict=True):
            writer.write_batch(batch.slice(end - size, size))


def reordered(rows: pa.Table, order: NDArray) -> pa.Table:
    """`order` is from an argsort, and so need not be checked again for every column."""
    return pc.take(rows, to_arrow(order), boundscheck=False)


def inverse(order: NDArray) -> NDArray[np.int32]:
    """Of a permutation: the place at which each number stands."""
    places = np.empty(len(order), np.int32)
    places[order] = np.arange(len(order))
    return places


def batches_for(paths: Iterable[Path], receiver: int) -> list[pa.RecordBatch]:
    """One from every sender's file. A column is not read until it is used."""
    options = pa.ipc.IpcReadOptions(use_threads=False)
    batches = []
    for path in paths:
        with pa.memory_map(str(path)) as file:
            batches.append(pa.ipc.open_file(file, options=options).get_batch(receiver))
    return batches


def gather(paths: Iterable[Path], receiver: int, columns: list[str] | None = None) -> pa.Table:
    rows = pa.Table.from_batches(batches_for(paths, receiver))
    return (rows.select(columns) if columns else rows).combine_chunks()
