"""One CSV or Parquet file of model output, seen as the NetCDF files are."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import polars as pl
from numpy.typing import NDArray

from lsm_duck.core.errors import UserError
from lsm_duck.core.names import abridge
from lsm_duck.core.variables import FLUXES
from lsm_duck.ingest.dialects import MISSING_TEXT, SITE_COLUMNS, TIME_NAMES
from lsm_duck.ingest.formats import delimited
from lsm_duck.ingest.formats.lookup import Names
from lsm_duck.ingest.formats.numbers import decode
from lsm_duck.ingest.formats.table_time import read_stamps
from lsm_duck.ingest.known_models import KnownModel
from lsm_duck.ingest.subject import Subject
from lsm_duck.ingest.time import clock

MAX_ROWS = 100_000_000


@dataclass(frozen=True)
class _Table:
    rows: pl.LazyFrame
    units: dict[str, str]
    repeated: frozenset[str] = frozenset()
    separator: str = ","
    decimal_comma: bool = False


class TableFile:
    is_table = True
    model: KnownModel | None = None

    def __init__(self, path: Path, subject: Subject) -> None:
        self.path, self.subject = path, subject
        chosen = subject.settings.time.variable
        self._time_names = (chosen,) if chosen else TIME_NAMES
        with self.reading():
            stat = path.stat()
            self._table = _load(path, (*self._time_names, "year"), (stat.st_mtime_ns, stat.st_size))
            self.names = Names(self._table.units)
            self._site_column = self._find_site_column()
            self._rows = self._site_rows()

    def attributes(self, name: str) -> dict[str, Any]:
        return {"units": self._table.units[name]}

    def facts(self) -> dict[str, Any]:
        return {"split_by_site": True} if self._site_column else {}

    def series(self, name: str, summable: bool = True) -> NDArray:
        return decode(self.numbers(name), {}, name, self.subject)

    def stamps(self, example: str) -> clock.Stamps:
        stamps = read_stamps(self, self._time_names)
        untimed = self._rows.filter(pl.Series(stamps.seconds).is_nan())[example].drop_nulls()
        valued = untimed.filter(~untimed.cast(str).str.to_lowercase().is_in(MISSING_TEXT))
        if len(valued):
            problem = f"{len(valued):,} rows have a value but no time, the first `{valued[0]}`."
            raise self.subject.refusal(self.path, problem)
        return stamps

    @contextmanager
    def reading(self, what: str = "") -> Iterator[None]:
        try:
            yield
        except UserError as error:
            raise self.subject.refusal(self.path, f"{what}{error}") from error
        except (OSError, pl.exceptions.PolarsError) as error:
            cause = str(error).split("\n")[0][:200]
            problem = f"{what}cannot be read ({cause}). It may be truncated or damaged."
            raise self.subject.refusal(self.path, problem) from error

    def _find_site_column(self) -> str | None:
        chosen = self.subject.settings.site_column
        found = next(filter(None, map(self.names.find, [chosen] if chosen else SITE_COLUMNS)), None)
        if chosen and not found:
            raise UserError(f"has no site column `{chosen}`. It has: {self.names}.")
        return found

    def _site_rows(self) -> pl.DataFrame:
        rows = self._table.rows
        if not self._site_column:
            return rows.collect()
        column = pl.col(self._site_column).cast(pl.String)
        held = rows.select(column.unique()).collect().to_series()
        if held.has_nulls():
            raise UserError(f"has rows without a site in its column `{self._site_column}`.")
        site = self.subject.site.casefold()
        spellings = [name for name in held if name.strip().casefold() == site]
        if len(held) and not spellings:
            names = abridge(repr(name[:40]) for name in held.sort())
            self.subject.note("info", f"{self.path.name} holds other sites only: {names}.")
        return rows.filter(column.is_in(spellings)).collect()

    def column(self, name: str) -> pl.Series:
        if name.casefold() in self._table.repeated:
            raise self.subject.refusal(self.path, f"has more than one column `{name}`.")
        return self._rows[name]

    def numbers(self, name: str) -> NDArray:
        column, table = self.column(name), self._table
        with self.reading(f"the column `{name}` "):
            if column.dtype == pl.String:
                column = delimited.to_numbers(column, table.separator, table.decimal_comma)
            elif not (column.dtype.is_numeric() or column.dtype == pl.Null):
                raise UserError(f"holds {column.dtype}, not numbers.")
            return (column if column.dtype == pl.Float32 else column.cast(pl.Float64)).to_numpy()


# A table of many sites is asked for once a site; `version` keeps a changed file from being reused.
@lru_cache(maxsize=4)
def _load(path: Path, time_names: tuple[str, ...], version: tuple[int, int]) -> _Table:
    if path.suffix.lower() in (".parquet", ".pq"):
        rows = pl.scan_parquet(path, glob=False, hive_partitioning=False)
        if rows.select(pl.len()).collect().item() > MAX_ROWS:
            raise UserError(f"has more than {MAX_ROWS:,} rows, the limit. Split it by site.")
        return _named(rows, rows.collect_schema().names(), ())
    headings, units, texts, separator = delimited.read_delimited(path, (*time_names, *FLUXES))
    table = _named(texts.lazy(), headings, units)
    decimal_comma = any(map(delimited.has_decimal_comma, texts))
    return _Table(table.rows, table.units, table.repeated, separator, decimal_comma)


def _named(rows: pl.LazyFrame, headings: list[str], row_of_units: Sequence[str]) -> _Table:
    units: dict[str, str] = {}
    columns, seen, repeated = [], set(), set()
    headed = [delimited.split_units(heading) for heading in headings]
    timed = any(map(Names(name for name, _ in headed).find, (*TIME_NAMES, "year")))
    for index, (name, own) in enumerate(headed):
        # pandas saves a time index without a name.
        if not timed and (name == "__index_level_0__" or (index, name) == (0, "")):
            name = "time"
        if name.casefold() in seen:
            repeated.add(name.casefold())
        elif name:
            seen.add(name.casefold())
            units[name] = own or (row_of_units[index] if row_of_units else "")
            columns.append(pl.nth(index).alias(name))
    return _Table(rows.select(columns), units, frozenset(repeated))
