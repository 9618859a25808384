"""Time stamps written as text, or held as dates by a Parquet file."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lsm_duck.ingest.subject import Subject
from lsm_duck.ingest.time.clock import CALENDARS, DAY, HOUR, Stamps, to_noleap

_PARTS = (
    r"^(?<date>\d{8}|\d{1,4}[-/. ] ?(?:\d\d?|[A-Z]{3,9})[-/. ] ?\d{1,4}|[A-Z]{3,9} \d\d?,? \d{4})"
    r"(?:[T_ ,]*(?<hour>\d\d?)(?:[:.]?(?<minute>\d\d)(?:[:.]?(?<second>\d\d(?:[.,]\d+)?))?)?)?"
    r" ?(?<half>[AP]M)? ?(?<utc>Z|UTC|GMT)?(?:(?<sign>[+-])(?<hours>\d\d):?(?<minutes>\d\d)?)?$"
)
# Each way to read a date, with its separators made "-". Where several fit, regularity decides.
_DATE_FORMATS = {
    r"\d{8}": ("%Y%m%d",),
    r"\d{4}-\d+-\d+": ("%Y-%m-%d",),
    r"\d{4}-[A-Z]+-\d+": ("%Y-%B-%d",),
    r"\d+-\d+-\d{4}": ("%d-%m-%Y", "%m-%d-%Y"),
    r"\d+-\d+-\d\d": ("%d-%m-%y", "%m-%d-%y", "%y-%m-%d"),
    r"\d+-[A-Z]+-\d{4}": ("%d-%B-%Y",),
    r"\d+-[A-Z]+-\d\d": ("%d-%B-%y",),
    r"[A-Z]+-\d+-\d{4}": ("%B-%d-%Y",),
}
_EXAMPLE_FORMAT = {"time": {"format": "%d/%m/%Y %H:%M"}}


def from_texts(texts: Sequence[str | None] | pl.Series, file: Path, subject: Subject) -> Stamps:
    text = pl.Series("text", texts, pl.String).str.strip_chars()
    if stated := subject.settings.time.format:
        try:
            moments = text.str.to_datetime(stated, strict=False)
        except pl.exceptions.PolarsError as error:
            raise subject.refusal(file, f"`time.format: {stated}` is not valid: {error}") from error
        _require_read(text, moments, file, subject)
        return from_datetimes(moments, subject)
    if text.is_null().all():
        return Stamps(np.full(len(text), np.nan))
    dates, clock, zone = _split(text)
    _require_read(text, clock, file, subject)
    seconds = _settle_dates(text, dates, clock, file, subject)
    return _on_one_clock(seconds, zone, subject)


def times_of_day(text: pl.Series, file: Path, subject: Subject) -> tuple[NDArray, int | None]:
    """Seconds since midnight, and the zone."""
    _, clock, zones = _split("1970-01-01 " + text)
    _require_read(text, clock, file, subject)
    stamps = _on_one_clock(clock, zones, subject)
    return stamps.seconds, stamps.zone


def _split(text: pl.Series) -> list[pl.Series]:
    """The date as text, the seconds of the day, and those of the zone."""
    parts = text.str.to_uppercase().str.replace_all(r"\s+", " ").str.extract_groups(_PARTS)
    fields = parts.struct.unnest().select("date", clock=_seconds_of_day(), zone=_zone_seconds())
    return fields.get_columns()


def from_datetimes(moments: pl.Series, subject: Subject) -> Stamps:
    if moments.dtype == pl.Date or moments.dtype.time_zone is None:  # type: ignore[attr-defined]
        return _on_one_clock(
            moments.dt.epoch("ms") / 1000, pl.Series([None], dtype=pl.Int64), subject
        )
    zone = moments.dt.base_utc_offset().dt.total_seconds()
    return _on_one_clock(moments.dt.epoch("ms") / 1000 + zone, zone, subject)


def _number(name: str) -> pl.Expr:
    return pl.col(name).str.replace(",", ".").cast(pl.Float64).fill_null(0)


def _seconds_of_day() -> pl.Expr:
    """A date alone is midnight, which is how R writes it."""
    hour, half = _number("hour"), pl.col("half")
    hour = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * (half == "PM"))
    seconds = hour * HOUR + _number("minute") * 60 + _number("second")
    valid = pl.col("date").is_not_null() & (seconds <= DAY) & (_number("minute") < 60)
    return pl.when(valid).then(seconds)


def _zone_seconds() -> pl.Expr:
    size = _number("hours") * HOUR + _number("minutes") * 60
    signed = pl.when(pl.col("sign") == "-").then(-size).otherwise(size)
    return pl.when(pl.col("utc").is_not_null() | pl.col("sign").is_not_null()).then(signed)


def _settle_dates(
    text: pl.Series, dates: pl.Series, clock: pl.Series, file: Path, subject: Subject
) -> pl.Series:
    dates = dates.str.replace_all(r"[-/., ]+", "-")
    first = dates.drop_nulls()[0]
    formats = next((f for shape, f in _DATE_FORMATS.items() if re.fullmatch(shape, first)), ("%F",))
    readings = {f: dates.str.to_date(f, strict=False).dt.epoch("s") + clock for f in formats}
    _require_read(text, min(readings.values(), key=pl.Series.null_count), file, subject)
    whole = [r for r in readings.values() if r.null_count() == text.null_count()]
    if len(whole) == 1:
        return whole[0]
    # Read the wrong way round, consecutive days lie a month or a year apart.
    whole.sort(key=_days_spanned)
    days = dates.n_unique()
    if whole[0].equals(whole[1]) or (days > 1 and _days_spanned(whole[0]) <= days):
        return whole[0]
    raise subject.refusal(
        file,
        f"`{text.drop_nulls()[0]}` could have the day or the month first. Give the format.",
        _EXAMPLE_FORMAT,
        {"time": {"format": "%m/%d/%Y %H:%M"}},
    )


def _days_spanned(seconds: pl.Series) -> float:
    values = seconds.drop_nulls().to_numpy()
    return float(np.ptp(values)) / DAY


def _require_read(text: pl.Series, read: pl.Series, file: Path, subject: Subject) -> None:
    unread = text.filter(read.is_null() & text.is_not_null())
    if len(unread):
        raise subject.refusal(
            file,
            f"`{unread[0][:60]}` is not a time that can be read ({len(unread):,} in all). Remove "
            "rows that are not data, and write times as 2001-12-31 23:30, or give their format.",
            _EXAMPLE_FORMAT,
        )


def _on_one_clock(seconds: pl.Series, zones: pl.Series, subject: Subject) -> Stamps:
    """Where the zone changes, as it does for summer time, keep to the one furthest behind."""
    zone = zones.min()
    if zones.n_unique() > 1:
        seconds = seconds - (zones - zone).fill_null(0)
    values = seconds.cast(pl.Float64).to_numpy(writable=True)
    noleap = CALENDARS.get((subject.settings.time.calendar or "").lower()) == "noleap"
    if noleap:
        timed = ~np.isnan(values)
        values[timed] = to_noleap(np.rint(values[timed]).astype(np.int64))[0]
    return Stamps(values, noleap, None if zone is None else int(zone))  # type: ignore[arg-type]
