"""Handing rows from jobs by site to jobs by cell, and back, through Arrow files in scratch."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from lsm_duck.lake.files import atomic
from lsm_duck.lake.series import to_arrow


def scatter(path: Path, columns: dict[str, NDArray], receivers: NDArray, count: int) -> None:
    """Write the rows as one batch for each of `count` receivers."""
    order = receivers.astype(np.min_scalar_type(count)).argsort(kind="stable")
    rows = pa.record_batch({name: to_arrow(values.take(order)) for name, values in columns.items()})
    sizes = np.bincount(receivers, minlength=count)
    write_batches(
        path, rows.schema, map(rows.slice, (sizes.cumsum() - sizes).tolist(), sizes.tolist())
    )


def write_batches(path: Path, schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> None:
    with atomic(path) as partial, pa.ipc.new_file(str(partial), schema) as writer:
        for batch in batches:
            writer.write_batch(batch)


def gather(paths: Iterable[Path], receiver: int) -> pa.Table:
    """One receiver's batch from every sender's file."""
    return pa.Table.from_batches([read_batch(path, receiver) for path in paths]).combine_chunks()


def read_batch(path: Path, index: int) -> pa.RecordBatch:
    with pa.OSFile(str(path)) as file:
        return pa.ipc.open_file(file, options=pa.ipc.IpcReadOptions(use_threads=False)).get_batch(
            index
        )
