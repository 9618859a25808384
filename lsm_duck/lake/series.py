"""One site's time series as a Parquet file: NaN in memory, NULL on disk."""

from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from lsm_duck.lake.parquet import read_table, write_table
from lsm_duck.lake.tables.definition import DEFAULT_CONTENTS, Contents


def read_series(path: Path, columns: Iterable[str]) -> dict[str, NDArray]:
    """The arrays may be read-only."""
    table = read_table(path, columns)
    return {name: table[name].to_numpy() for name in table.column_names}


def write_series(
    path: Path, table: str, columns: Mapping[str, NDArray], contents: Contents = DEFAULT_CONTENTS
) -> None:
    write_table(path, table, pa.table({name: to_arrow(v) for name, v in columns.items()}), contents)


def write_simulation(
    path: Path, time: NDArray, fluxes: Mapping[str, NDArray], contents: Contents
) -> None:
    """Those of the lake's fluxes that `fluxes` lacks are written as missing."""
    columns = {
        flux: np.asarray(fluxes[flux] if flux in fluxes else np.full(len(time), np.nan), np.float32)
        for flux in contents.fluxes
    }
    write_series(path, "simulations", {"time": time, **columns}, contents)


def ranges(columns: Mapping[str, NDArray]) -> dict[str, list[float]]:
    """The least and greatest value of each column that has one."""
    ends = {n: [float(np.fmin.reduce(v)), float(np.fmax.reduce(v))] for n, v in columns.items()}
    return {name: pair for name, pair in ends.items() if not np.isnan(pair[0])}


def to_arrow(values: NDArray) -> pa.Array:
    """From the buffers: `pa.array` looks for NaN one value at a time, ten times as slowly."""
    data = np.packbits(values, bitorder="little") if values.dtype == bool else values
    valid = None
    if values.dtype.kind == "f" and (missing := np.isnan(values)).any():
        valid = pa.py_buffer(np.packbits(~missing, bitorder="little"))
    buffer = pa.py_buffer(np.ascontiguousarray(data).view(np.uint8))
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [valid, buffer])
