"""Time stamps written as text, or held as dates by a Parquet file."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl

from lsm_duck.core.variables import DAY, HOUR
from lsm_duck.ingest.formats.clock import CALENDARS, Stamps, to_noleap
from lsm_duck.ingest.subject import Subject

DAY_IN_PARTS = r"\d{1,4}[-/. ] ?(?:\d\d?|[A-Z]{3,9})[-/. ] ?\d{1,4}|[A-Z]{3,9} \d\d?,? \d{4}"
_PARTS = (
    rf"^(?<day>\d{{8}}|{DAY_IN_PARTS})[T_ ,]*(?<clock>[\d:.,]*(?: ?[AP]M)?)"
    r" *(?<utc>Z|UTC|GMT)?(?:(?<sign>[+-])(?<hours>\d\d):?(?<minutes>\d\d)?)?$"
)
# By where its year stands, each way to read a day whose separators were made "-".
_DAY_FORMATS = {
    r"^\d{4}": ("%Y%m%d", "%Y-%m-%d", "%Y-%B-%d"),
    r"\d{4}$": ("%d-%m-%Y", "%m-%d-%Y", "%d-%B-%Y", "%B-%d-%Y"),
    r"": ("%d-%m-%y", "%m-%d-%y", "%y-%m-%d", "%d-%B-%y"),
}
_CLOCK_FORMATS = (
    "%H:%M:%S%.f", "%H:%M", "%I:%M:%S%.f%p", "%I:%M%p", "%H.%M.%S", "%H.%M", "%H%M%S%.f", "%H%M",
)  # fmt: skip
_EXAMPLE_FORMAT = {"time": {"format": "%d/%m/%Y %H:%M"}}


def from_texts(texts: Sequence[str | None] | pl.Series, file: Path, subject: Subject) -> Stamps:
    text = pl.Series("text", texts, pl.String).str.strip_chars().str.replace_all(r"\s\s+", " ")
    if stated := subject.settings.time.format:
        try:
            moments = text.str.to_datetime(stated, strict=False)
        except pl.exceptions.PolarsError as error:
            raise subject.refusal(file, f"`time.format: {stated}` is not valid: {error}") from error
        _require_read(text, moments, file, subject)
        return from_datetimes(moments, subject)
    if text.is_null().all():
        return Stamps(np.full(len(text), np.nan))
    days, clock, zones = _split(text, file, subject)
    return _on_one_clock(_midnights(text, days, file, subject) + clock, zones, subject)


def times_of_day(text: pl.Series, file: Path, subject: Subject) -> Stamps:
    """Seconds since midnight."""
    _, clock, zones = _split("1970-01-01 " + text, file, subject)
    return _on_one_clock(clock, zones, subject)


def from_datetimes(moments: pl.Series, subject: Subject) -> Stamps:
    if moments.dtype == pl.Date or moments.dtype.time_zone is None:  # type: ignore[attr-defined]
        return _on_one_clock(
            moments.dt.epoch("ms") / 1000, pl.Series([None], dtype=pl.Int64), subject
        )
    zone = moments.dt.base_utc_offset().dt.total_seconds()
    return _on_one_clock(moments.dt.epoch("ms") / 1000 + zone, zone, subject)


def _split(text: pl.Series, file: Path, subject: Subject) -> tuple[pl.Series, ...]:
    """The day as text, the seconds since its midnight, and those of the zone."""
    parts = text.str.to_uppercase().str.extract_groups(_PARTS).struct.unnest()
    clocks = parts["clock"].unique()
    clock = parts["clock"].replace_strict(clocks, _clock_seconds(clocks))
    _require_read(text, clock, file, subject)
    ahead = pl.col("hours").cast(int) * HOUR + pl.col("minutes").cast(int).fill_null(0) * 60
    signed = pl.when(pl.col("sign") == "-").then(-ahead).otherwise(ahead)
    zone = pl.coalesce(signed, pl.when(pl.col("utc").is_not_null()).then(0))
    return parts["day"], clock, parts.select(zone).to_series()


def _clock_seconds(clocks: pl.Series) -> pl.Series:
    """A day alone is its midnight, which is how R writes that, and 24:00 is the next."""
    text = pl.first().replace("", "0").str.replace(" ", "").str.replace(",", ".")
    text = text.str.replace(r"^(\d\d?)([AP]M)?$", "${1}:00${2}")
    time = pl.coalesce(text.str.to_time(form, strict=False) for form in _CLOCK_FORMATS)
    seconds = pl.when(text.str.contains("^24[0:.]+$")).then(DAY).otherwise(time.to_physical() / 1e9)
    return clocks.to_frame().select(seconds).to_series()


def _midnights(text: pl.Series, days: pl.Series, file: Path, subject: Subject) -> pl.Series:
    distinct = days.drop_nulls().unique(maintain_order=True)
    plain = distinct.str.replace_all(r"[-/., ]+", "-")
    formats = next(own for shape, own in _DAY_FORMATS.items() if re.search(shape, plain[0]))
    readings = [plain.str.to_date(form, strict=False).dt.epoch("d") for form in formats]
    # Read the wrong way round, consecutive days lie a month or a year apart.
    best, *others = sorted(readings, key=lambda read: (read.null_count(), _days_spanned(read)))
    midnights = days.replace_strict(distinct, best.cast(int) * DAY, default=None)
    _require_read(text, midnights, file, subject)
    rivals = [read for read in others if not read.has_nulls() and not read.equals(best)]
    if rivals and not 1 < _days_spanned(best) == len(distinct):
        raise subject.refusal(
            file,
            f"`{text.drop_nulls()[0]}` could have the day or the month first. Give the format.",
            _EXAMPLE_FORMAT,
            {"time": {"format": "%m/%d/%Y %H:%M"}},
        )
    return midnights


def _days_spanned(days: pl.Series) -> int:
    return int(np.ptp(days.drop_nulls().to_numpy())) + 1 if days.count() else 0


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
