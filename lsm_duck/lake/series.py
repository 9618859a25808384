"""One site's time series as a Parquet file: NaN in memory, NULL on disk."""

from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from lsm_duck.variables import FLUXES


def read_series(path: Path, columns: Iterable[str]) -> dict[str, NDArray]:
    """The arrays may be read-only."""
    table = pq.ParquetFile(path).read(list(columns), use_threads=False)
    return {name: table[name].to_numpy() for name in table.column_names}


def write_series(path: Path, table: str, columns: Mapping[str, NDArray]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table({k: pa.array(v, from_pandas=True) for k, v in columns.items()}), path)


def write_simulation(path: Path, time: NDArray, fluxes: Mapping[str, NDArray]) -> None:
    absent = np.full(len(time), np.nan, np.float32)
    columns = {flux: np.asarray(fluxes.get(flux, absent), np.float32) for flux in FLUXES}
    write_series(path, "simulations", {"time": time, **columns})
