"""A table's time stamps: from one column, from a date and a time of day, or from their parts."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lsm_duck.catalog.spec import Stamp
from lsm_duck.ingest.dialects import MISSING_TEXT
from lsm_duck.ingest.time import clock, dates

if TYPE_CHECKING:
    from lsm_duck.ingest.formats.tabular import TableFile

_STAMP_IN_NAME: dict[str, Stamp] = {"timestamp_start": "start", "timestamp_end": "end"}
_COMPACT = r"^((?:19|20)\d\d[01]\d[0-3]\d(?:\d{4}|\d{6})?)(?:[.,]0)?$"


@dataclass(frozen=True)
class _Column:
    name: str
    # Dates and times where the file has types for them, and otherwise text.
    values: pl.Series

    def is_all(self, pattern: str) -> bool:
        text = self.values.dtype == pl.String and self.values.count()
        return bool(text and self.values.str.contains(pattern).all())

    @property
    def is_time_of_day(self) -> bool:
        return self.is_all(r"^\d\d?:\d\d")

    @property
    def is_count(self) -> bool:
        return self.is_all(r"^[-+]?[\d.,]+([eE][-+]?\d+)?$") and not (
            self.is_all(_COMPACT) or self.is_all(r"^\d+\.\d+\.\d+$")
        )


def read_stamps(file: "TableFile", time_names: tuple[str, ...]) -> clock.Stamps:
    """A column that holds dates comes first: `T` may be a temperature, and `tstep` a row number."""
    settings = file.subject.settings.time
    counted = None
    for name in filter(None, map(file.names.find, time_names)):
        column = _read(file, name)
        if column.is_count and not settings.format:
            if settings.units or "since" in file.attributes(name)["units"]:
                return _from_count(file, name)
            counted = counted or name
        elif settings.units and column.is_all(_COMPACT):
            return _from_count(file, name)
        elif not column.is_time_of_day:
            return _from_dates(file, column)
    if not counted and (date := file.names.find("date")):
        return _from_dates(file, _read(file, date))
    if not (counted and settings.variable) and (stamps := _from_parts(file)):
        return stamps
    if counted:
        return _from_count(file, counted)
    problem = f"has no time column with dates in it. Name it, from: {file.names}."
    raise file.subject.refusal(file.path, problem, {"time": {"variable": "NAME"}})


def _read(file: "TableFile", name: str) -> _Column:
    values = file.column(name)
    if values.dtype in (pl.Date, pl.Datetime):
        return _Column(name, values)
    if values.dtype == pl.Duration:
        return _Column(name, (values.dt.total_seconds() / clock.HOUR).cast(pl.String))
    with file.reading(f"the column `{name}` "):
        texts = values.cast(pl.String)
    missing = texts.str.to_lowercase().is_in(MISSING_TEXT).fill_null(False)
    return _Column(name, texts.set(missing, None))


def _from_count(file: "TableFile", name: str) -> clock.Stamps:
    units = file.attributes(name)["units"]
    stamps = clock.from_numbers(file.numbers(name), units, "", file.path, file.subject)
    return _as_headed(stamps, file, name)


def _from_dates(file: "TableFile", column: _Column) -> clock.Stamps:
    values = column.values
    if values.dtype != pl.String:
        stamps = dates.from_datetimes(values, file.subject)
    else:
        values = values.str.replace(_COMPACT, "${1}") if column.is_all(_COMPACT) else values
        hours = _hour_column(file, column.name)
        if hours and hours.is_time_of_day and column.is_all(r"^[^:]{1,11}$"):
            # Read as one text, since a `format` covers both.
            both = dates.from_texts(values + " " + hours.values, file.path, file.subject)
            return _as_headed(both, file, hours.name)
        stamps = dates.from_texts(values, file.path, file.subject)
    days_only = not (stamps.seconds % clock.DAY > 0).any()
    if days_only and (hours := _hour_column(file, column.name)):
        _add_time_of_day(stamps, file, hours)
    return _as_headed(stamps, file, column.name)


def _from_parts(file: "TableFile") -> clock.Stamps | None:
    year, month, day, doy = map(file.names.find, ("year", "month", "day", "doy"))
    parts = [year, month, day] if month and day else [year]
    doy = None if month and day else doy or day
    hours = _hour_column(file, "")
    if not year or not (doy or (month and day and hours)):
        return None
    texts = [_read(file, name).values.str.replace(r"[.,]0$", "") for name in parts if name]
    days = texts[0] + "-1-1" if doy else texts[0] + "-" + texts[1] + "-" + texts[2]
    stamps = dates.from_texts(days, file.path, file.subject)
    if doy:
        numbers = _days_of_year(file, doy)
        stamps.seconds += ((np.floor(numbers) if hours else numbers) - 1) * clock.DAY
    if hours:
        _add_time_of_day(stamps, file, hours)
    return stamps


def _days_of_year(file: "TableFile", name: str) -> NDArray:
    numbers = file.numbers(name).astype(np.float64)
    if (numbers < 1).any() and file.subject.settings.shift_hours is None:
        problem = f"`{name}` counts days from 0, where 1 January is taken to be day 1."
        raise file.subject.refusal(file.path, problem, {"shift_hours": 24})
    return numbers


def _hour_column(file: "TableFile", dated: str) -> _Column | None:
    """The time of day: written as one if there is such a column, or else as a number."""
    names = (file.subject.settings.time.variable or "hour", "hour", "time")
    found = [_read(file, name) for name in map(file.names.find, names) if name and name != dated]
    usable = [c for c in found if c.is_time_of_day] + [c for c in found if c.is_count]
    return usable[0] if usable else None


def _add_time_of_day(stamps: clock.Stamps, file: "TableFile", hours: _Column) -> None:
    if hours.is_time_of_day:
        seconds, zone = dates.times_of_day(hours.values, file.path, file.subject)
        stamps.zone = stamps.zone if zone is None else zone
    else:
        seconds = _counted_time_of_day(file, hours)
    stamps.seconds += seconds
    _as_headed(stamps, file, hours.name)


def _counted_time_of_day(file: "TableFile", hours: _Column) -> NDArray:
    """Seconds, from hours and perhaps minutes, or from 1330 for 13:30."""
    is_duration = file.column(hours.name).dtype == pl.Duration
    stored = hours.values.cast(pl.Float64).to_numpy() if is_duration else file.numbers(hours.name)
    numbers = stored.astype(np.float64)
    if (latest := np.fmax.reduce(numbers)) > 24:
        if not 100 <= latest <= 2400 or (numbers % 100 >= 60).any():
            problem = (
                f"`{hours.name}` reaches {latest:g}, so it is no time of day, as 13.5 or 1330."
            )
            raise file.subject.refusal(file.path, problem)
        return numbers // 100 * clock.HOUR + numbers % 100 * 60
    minute = file.names.find("minute") or file.names.find("min")
    if not minute or (numbers % 1 > 0).any():
        return numbers * clock.HOUR
    return numbers * clock.HOUR + file.numbers(minute) * 60.0


def _as_headed(stamps: clock.Stamps, file: "TableFile", name: str) -> clock.Stamps:
    """What a heading such as `TIMESTAMP_END` or `time (UTC)` says."""
    stamps.stamp = stamps.stamp or _STAMP_IN_NAME.get(name.lower())
    if file.attributes(name)["units"].upper() in ("UTC", "GMT"):
        stamps.zone = 0
    return stamps
