"""A table's time stamps: from one column, from a date and a time of day, or from their parts."""

from typing import Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lsm_duck.catalog.spec import Stamp
from lsm_duck.core.variables import DAY, HOUR
from lsm_duck.ingest.dialects import TIME_NAMES
from lsm_duck.ingest.formats import clock, dates
from lsm_duck.ingest.formats.lookup import fold
from lsm_duck.ingest.formats.table import Columns

_STAMP_IN_NAME: dict[str, Stamp] = {
    "timestamp_start": "start",
    "timestamp_middle": "middle",
    "timestamp_end": "end",
}
# What a column holds is told by the first of these that fits all of its first values.
Kind = Literal["digits", "date", "clock", "count", "other"]
_SHAPES: dict[Kind, str] = {
    "digits": r"^(19|20)\d\d[01]\d[0-3]\d(\d{4}|\d{6})?([.,]0)?$",
    "date": rf"(?i)^({dates.DAY_IN_PARTS})",
    "clock": r"^\d\d?:\d\d",
    "count": r"^[-+]?[\d.,]+([eE][-+]?\d+)?$",
}
_ROWS_LOOKED_AT = 1000


def read_stamps(table: Columns) -> clock.Stamps:
    """A column that holds dates comes first: `T` may be a temperature, and `tstep` a row number."""
    settings = table.subject.settings.time
    counted = None
    for name in _found(table, *([settings.variable] if settings.variable else TIME_NAMES)):
        kind = _kind(table, name)
        has_origin = settings.units or "since" in table.units[name]
        if kind in ("count", "digits") and has_origin and not settings.format:
            return _from_count(table, name)
        if kind == "count" and not settings.format:
            counted = counted or name
        elif kind != "clock":
            return _from_dates(table, name)
    if not counted and (date := table.names.find("date")):
        return _from_dates(table, date)
    if not settings.variable and (index := _index(table)):
        return _from_dates(table, index)
    if not (counted and settings.variable) and (stamps := _from_parts(table)):
        return stamps
    if counted:
        return _from_count(table, counted)
    problem = f"has no time column, or several that could be it. Name it, from: {table.names}."
    raise table.subject.refusal(table.path, problem, {"time": {"variable": "NAME"}})


def _found(table: Columns, *names: str) -> list[str]:
    return [name for name in map(table.names.find, names) if name]


def _kind(table: Columns, name: str) -> Kind:
    values = table.column(name, _ROWS_LOOKED_AT).drop_nulls()
    if values.dtype in (pl.Time, pl.Duration):
        return "clock"
    if values.is_empty() or values.dtype.is_nested() or values.dtype == pl.Binary:
        return "other"
    texts = values.cast(pl.String).str
    return next((kind for kind, shape in _SHAPES.items() if texts.contains(shape).all()), "other")


def _index(table: Columns) -> str | None:
    """The one column of dates that change from row to row: a pandas index, whatever its name."""
    dated = (name for name in table.names if _kind(table, name) in ("date", "digits"))
    changing = [name for name in dated if _changes(table, name)]
    return changing[0] if len(changing) == 1 else None


def _changes(table: Columns, name: str) -> bool:
    return table.column(name, 3).is_unique().all()


def _from_count(table: Columns, name: str) -> clock.Stamps:
    stamps = clock.from_numbers(
        table.numbers(name), table.units[name], "", table.path, table.subject
    )
    return _as_headed(stamps, table, name)


def _from_dates(table: Columns, name: str) -> clock.Stamps:
    values, hours = table.column(name), _hour_column(table, name)
    if values.dtype in (pl.Date, pl.Datetime):
        stamps = dates.from_datetimes(values, table.subject)
    else:
        texts = values.cast(pl.String).str.replace(r"^(\d+)[.,]0$", "${1}")
        if hours and _kind(table, hours) == "clock" and texts.str.contains("^[^:]{1,11}$").all():
            # Read as one text, since the catalog's `format` covers both.
            texts, name, hours = texts + " " + _clock_texts(table, hours), hours, None
        stamps = dates.from_texts(texts, table.path, table.subject)
    if hours and not (stamps.seconds % DAY > 0).any():
        _add_time_of_day(stamps, table, hours)
    return _as_headed(stamps, table, name)


def _from_parts(table: Columns) -> clock.Stamps | None:
    year, month, day, doy = map(table.names.find, ("year", "month", "day", "doy"))
    doy = None if month and day else doy or day
    hours = _hour_column(table, "")
    # Without an hour, a day that repeats leaves the time to another column.
    if not year or not (doy or (month and day and (hours or _changes(table, day)))):
        return None
    parts = [year] if doy else _found(table, "year", "month", "day")
    texts = [table.column(name).cast(pl.String).str.replace(r"[.,]0$", "") for name in parts]
    days = texts[0] + "-1-1" if doy else texts[0] + "-" + texts[1] + "-" + texts[2]
    stamps = dates.from_texts(days, table.path, table.subject)
    if doy:
        numbers = table.numbers(doy).astype(np.float64)
        if (numbers < 1).any() and table.subject.settings.shift_hours is None:
            problem = f"`{doy}` counts days from 0, where 1 January is taken to be day 1."
            raise table.subject.refusal(table.path, problem, {"shift_hours": 24})
        stamps.seconds += ((np.floor(numbers) if hours else numbers) - 1) * DAY
    if hours:
        _add_time_of_day(stamps, table, hours)
    return _as_headed(stamps, table, year)


def _hour_column(table: Columns, dated: str) -> str | None:
    """The time of day: written as one if there is such a column, or else as a number."""
    names = _found(table, table.subject.settings.time.variable or "hour", "hour", "time")
    kinds = {name: _kind(table, name) for name in names if name != dated}
    return next(
        (name for kind in ("clock", "count") for name in kinds if kinds[name] == kind), None
    )


def _clock_texts(table: Columns, name: str) -> pl.Series:
    values = table.column(name)
    if values.dtype == pl.Duration:
        values = values.dt.total_nanoseconds().cast(pl.Time, strict=False)
    return values.cast(pl.String)


def _add_time_of_day(stamps: clock.Stamps, table: Columns, name: str) -> None:
    if _kind(table, name) == "clock":
        times = dates.times_of_day(_clock_texts(table, name), table.path, table.subject)
        stamps.seconds += times.seconds
        stamps.zone = stamps.zone if times.zone is None else times.zone
    else:
        stamps.seconds += _counted_time_of_day(table, name)
    _as_headed(stamps, table, name)


def _counted_time_of_day(table: Columns, name: str) -> NDArray:
    """Seconds, from hours and perhaps minutes, or from 1330 for 13:30."""
    numbers = table.numbers(name).astype(np.float64)
    if (latest := np.fmax.reduce(numbers)) > 24:
        if not 100 <= latest <= 2400 or (numbers % 100 >= 60).any():
            problem = f"`{name}` reaches {latest:g}, so it is no time of day, as 13.5 or 1330."
            raise table.subject.refusal(table.path, problem)
        return numbers // 100 * HOUR + numbers % 100 * 60
    minutes = _found(table, "minute", "min")
    if not minutes or (numbers % 1 > 0).any():
        return numbers * HOUR
    return numbers * HOUR + table.numbers(minutes[0]) * 60.0


def _as_headed(stamps: clock.Stamps, table: Columns, name: str) -> clock.Stamps:
    """What a heading such as `TIMESTAMP_END` or `time (UTC)` says."""
    stamps.stamp = stamps.stamp or _STAMP_IN_NAME.get(fold(name))
    # A date without a time of day names the day that it begins.
    if not stamps.stamp and len(stamps.seconds) > 1 and not (stamps.seconds % DAY > 0).any():
        stamps.stamp = "start"
    if table.units[name].upper() in ("UTC", "GMT"):
        stamps.zone = 0
    return stamps
