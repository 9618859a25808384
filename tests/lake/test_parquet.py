import fastparquet
import numpy as np
import pyarrow as pa
import pytest

from lsm_duck.lake.parquet import write_bulk
from lsm_duck.lake.series import to_arrow


@pytest.mark.parametrize("rows", [1, 129, 70_000])
def test_fastparquet_reads_times_cells_and_counts_rightly(tmp_path, rows):
    random = np.random.default_rng(0)
    columns = {
        "time": np.datetime64("1997-01-01", "ms") + np.arange(rows) * np.timedelta64(30, "m"),
        "cell": random.integers(51**8, size=rows),
        "n": random.integers(50_000_000, size=rows, dtype=np.int32),
    }
    file = tmp_path / "series.parquet"
    write_bulk(file, pa.table({name: to_arrow(values) for name, values in columns.items()}))
    with file.open("rb") as stream:
        theirs = fastparquet.ParquetFile(stream).to_pandas()
    for name, values in columns.items():
        np.testing.assert_array_equal(theirs[name].to_numpy(), values)
