"""One CSV or Parquet file, seen as the NetCDF files are."""

from functools import lru_cache
from pathlib import Path
from typing import IO, Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lsm_duck.catalog.spec import CSV_SUFFIXES
from lsm_duck.core.errors import UserError
from lsm_duck.core.variables import VARIABLES
from lsm_duck.ingest.dialects import TIME_NAMES
from lsm_duck.ingest.formats import clock, delimited
from lsm_duck.ingest.formats.numbers import decode
from lsm_duck.ingest.formats.table import Columns, LoadedTable, reading
from lsm_duck.ingest.formats.table_time import read_stamps
from lsm_duck.ingest.known_models import KnownModel
from lsm_duck.ingest.subject import Subject

MAX_ROWS = 100_000_000
# The names by which the header of a CSV file is known.
HEADER_NAMES = (
    *TIME_NAMES,
    "year",
    *(name for variable in VARIABLES.values() for name in (variable.name, *variable.aliases)),
)


class TableFile(Columns):
    """`path` is only named in messages, so the table may come from an archive or from memory."""

    is_table = True
    model: KnownModel | None = None

    def own_name(self, variable: str) -> str | None:
        return None

    def attributes(self, name: str) -> dict[str, Any]:
        return {"units": self.units[name]}

    def facts(self) -> dict[str, Any]:
        return {} if self.sites is None else {"split_by_site": self.sites}

    def series(self, name: str, summable: bool = True) -> NDArray:
        return decode(self.numbers(name), {}, name, self.subject)

    def stamps(self, example: str) -> clock.Stamps:
        stamps = read_stamps(self)
        if len(untimed := self.column(example).filter(np.isnan(stamps.seconds)).drop_nulls()):
            problem = f"{len(untimed):,} rows have a value but no time, the first `{untimed[0]}`."
            raise self.subject.refusal(self.path, problem)
        return stamps


def open_table(path: Path, subject: Subject) -> TableFile:
    with reading(path, subject):
        table = load_table(path, subject.settings.time.variable)
    return TableFile(path, subject, table)


def load_table(path: Path, time_name: str | None) -> LoadedTable:
    stat = path.stat()
    return _load(path, time_name, stat.st_size, stat.st_mtime_ns)


# A table of many sites is asked for once a site. A changed file has another size or time.
@lru_cache(maxsize=2)
def _load(path: Path, time_name: str | None, size: int, modified: int) -> LoadedTable:
    if path.suffix.lower() not in CSV_SUFFIXES:
        rows = pl.scan_parquet(path, glob=False, hive_partitioning=False)
        if rows.select(pl.len()).collect().item() > MAX_ROWS:
            raise UserError(f"has more than {MAX_ROWS:,} rows, the limit. Split it by site.")
        return LoadedTable(rows, rows.collect_schema().names())
    if size > delimited.MAX_BYTES:
        limit = f"{delimited.MAX_BYTES / 1e6:,.0f} MB"
        raise UserError(f"is over {limit}, the limit for CSV. Split it by site, or use Parquet.")
    with path.open("rb") as stream:
        return open_csv(stream, time_name).whole()


def open_csv(stream: IO[bytes], time_name: str | None) -> delimited.Csv:
    return delimited.Csv(stream, (time_name or "time", *HEADER_NAMES))
