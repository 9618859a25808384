"""A run that is held in memory, seen as the files are. Neither xarray nor pandas is imported."""

from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import cftime
import numpy as np
import polars as pl
from numpy.typing import NDArray

from lsm_duck.core.errors import UserError
from lsm_duck.ingest.formats.file import File
from lsm_duck.ingest.formats.netcdf import NetcdfFile
from lsm_duck.ingest.formats.table import LoadedTable
from lsm_duck.ingest.formats.tabular import TableFile
from lsm_duck.ingest.subject import Subject

# Stands where messages name a file.
NAME = Path("in memory")
_EPOCH = "seconds since 1970-01-01 00:00:00"


def open_in_memory(run: Any, subject: Subject) -> File:
    """`run` is an xarray Dataset, a pandas or polars frame, or a mapping of arrays."""
    if hasattr(run, "data_vars"):
        variables = {str(name): _Variable(own) for name, own in run.variables.items()}
        dimensions = {str(name): range(size) for name, size in run.sizes.items()}
        dataset = SimpleNamespace(variables=variables, dimensions=dimensions)
        return NetcdfFile(NAME, dataset, subject, run.attrs)
    frame = _as_frame(run)
    return TableFile(NAME, subject, LoadedTable(frame, frame.collect_schema().names()))


def _as_frame(run: Any) -> pl.LazyFrame:
    if isinstance(run, pl.DataFrame | pl.LazyFrame):
        return run.lazy()
    if not isinstance(run, Mapping) and not (hasattr(run, "reset_index") and run.ndim == 2):
        raise UserError(
            "A run is an xarray Dataset, a pandas or polars DataFrame, or a dict of arrays, "
            f"and this is a {type(run).__name__}."
        )
    try:
        if isinstance(run, Mapping):
            return pl.LazyFrame({str(name): _as_column(own) for name, own in run.items()})
        return pl.LazyFrame([_from_pandas(own) for _, own in _with_index(run).items()])
    except (pl.exceptions.PolarsError, ValueError, TypeError) as error:
        raise UserError(f"The run cannot be read as a table: {error}") from error


def _with_index(frame: Any) -> Any:
    """An index that only counts the rows is no column, and one may repeat a column."""
    names, kind = frame.index.names, frame.index.dtype.kind
    if names == [None] and kind == "M" and "time" not in frame.columns:
        return frame.reset_index(names="time")
    is_count = names == [None] and kind == "i"
    return frame.reset_index(drop=is_count or any(name in frame.columns for name in names))


def _as_column(values: Any) -> Any:
    if hasattr(values, "dims") or isinstance(values, np.ndarray):
        # Model output has spare dimensions of length 1, and polars lacks NumPy's coarser times.
        values = np.atleast_1d(np.asanyarray(values).squeeze())
        return values.astype("M8[us]") if values.dtype.kind == "M" else values
    return _from_pandas(values) if type(values).__module__.startswith("pandas") else values


def _from_pandas(column: Any) -> pl.Series:
    """What polars has no type for, such as a period or the zone +09:30, is read as in a CSV."""
    with suppress(pl.exceptions.PolarsError, ValueError, TypeError, NotImplementedError):
        converted = pl.Series(str(column.name), column)
        if not isinstance(converted.dtype, pl.BaseExtension):
            return converted
    return pl.Series(str(column.name), column.astype(str))


class _Variable:
    """An xarray variable as netCDF4 would give it, with decoded times as numbers again."""

    def __init__(self, variable: Any) -> None:
        self._variable = variable
        self.dimensions, self.shape, self.size = variable.dims, variable.shape, variable.size
        self.dtype = str if variable.dtype.kind in "SU" else variable.dtype
        self._is_zoned = hasattr(variable.dtype, "tz")

    def __getitem__(self, _: object) -> NDArray:
        own = self._variable
        values = np.asarray(own.to_index().tz_convert(None) if self._is_zoned else own.values)
        if self._calendar and values.dtype.kind == "O":
            return np.asarray(cftime.date2num(values, _EPOCH, self._calendar), np.float64)
        if self._calendar:
            return (values - np.datetime64("1970-01-01")) / np.timedelta64(1, "s")
        return values.astype(str) if self.dtype is str else values

    def ncattrs(self) -> list[str]:
        return list(self._attributes)

    def getncattr(self, name: str) -> Any:
        return self._attributes[name]

    @cached_property
    def _attributes(self) -> dict[str, Any]:
        units = _EPOCH + " UTC" * self._is_zoned
        time = {"units": units, "calendar": self._calendar} if self._calendar else {}
        return {**self._variable.attrs, **time}

    @cached_property
    def _calendar(self) -> str | None:
        kind = self._variable.dtype.kind
        if kind == "O" and self.size:
            return getattr(self._variable.values.flat[0], "calendar", None)
        return "proleptic_gregorian" if kind == "M" else None
