"""Time stamps as seconds since 1970 on the file's own clock, from CF units and calendars."""

import re
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from lsm_duck.catalog.spec import Stamp
from lsm_duck.core.variables import DAY, HOUR
from lsm_duck.ingest.dialects import SECONDS
from lsm_duck.ingest.subject import Subject

MAX_STEPS = 10_000_000
CALENDARS = {
    "standard": "standard", "gregorian": "standard", "proleptic_gregorian": "proleptic_gregorian",
    "julian": "julian", "noleap": "noleap", "no_leap": "noleap", "365_day": "noleap",
    "365_days": "noleap", "365d": "noleap",
}  # fmt: skip
_PER_UNIT = SECONDS | {"ms": 1e-3, "millisecond": 1e-3, "microsecond": 1e-6, "nanosecond": 1e-9}
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_UNITS = re.compile(
    r"(?:(?P<count>\d{1,6}(?:\.\d+)?) *)?(?P<unit>[a-z]+) +since +"
    r"(?P<year>\d{1,4})[-/](?P<month>\d\d?|[a-z]{3})[-/](?P<day>\d\d?)"
    r"(?:[t_ ]+(?P<hour>\d\d?)(?::(?P<minute>\d\d?)(?::(?P<second>\d\d?(?:\.\d*)?))?)?)?"
    r" *(?:(?P<utc>z|utc|gmt)|lst|local(?: time)?)?"
    r" *(?:(?P<sign>[+-])?(?P<hours>\d\d?):?(?P<minutes>\d\d)?)?"
)


@dataclass
class Stamps:
    """One file's time axis. A row without a time has NaN."""

    seconds: NDArray[np.float64]
    noleap: bool = False
    # Seconds ahead of UTC, if the file names a zone. It may not mean it.
    zone: int | None = None
    # Where in its step a stamp lies, if the file says so.
    stamp: Stamp | None = None


def from_numbers(
    numbers: NDArray, units: str, calendar: str, file: Path, subject: Subject
) -> Stamps:
    """The catalog's `time` settings take the place of the file's `units` and `calendar`."""
    units = subject.settings.time.units or units
    named = (subject.settings.time.calendar or calendar or "standard").strip().lower()
    if named not in CALENDARS:
        raise subject.refusal(
            file,
            f"the calendar `{named}` cannot be matched to a tower's days. If it is not meant, "
            "name the true one.",
            {"time": {"calendar": "standard"}},
        )
    if re.match(r"(?i) *(month|year)", units):
        raise subject.refusal(file, f"monthly or yearly output (`{units}`) is too coarse to use.")
    parsed = parse_units(units, CALENDARS[named])
    if not parsed:
        raise subject.refusal(
            file,
            f"the times are numbers, and their units (`{units}`) do not say what they count from "
            "when. Give your own unit and origin, such as `days since 1899-12-30` for Excel, "
            "or `30 minutes since 2001-01-01` for counted steps.",
            {"time": {"units": "seconds since 1970-01-01 00:00:00"}},
        )
    per_unit, origin, zone = parsed
    seconds = numbers.astype(np.float64, copy=False)
    seconds = seconds + origin if per_unit == 1 else seconds * per_unit + origin
    return Stamps(seconds, CALENDARS[named] == "noleap", zone)


@lru_cache(maxsize=256)
def parse_units(units: str, calendar: str = "standard") -> tuple[float, float, int | None] | None:
    """Seconds per unit, the origin in seconds since 1970 of that calendar, and the zone."""
    import cftime

    part = _UNITS.fullmatch(units.strip().lower())
    per_unit = part and (_PER_UNIT.get(part["unit"]) or _PER_UNIT.get(part["unit"][:-1]))
    if not part or not per_unit:
        return None
    try:
        month = int(part["month"]) if part["month"].isdigit() else _MONTHS.index(part["month"]) + 1
        day = cftime.datetime(int(part["year"]), month, int(part["day"]), calendar=calendar)
        origin = float(cftime.date2num(day, "days since 1970-01-01", calendar)) * DAY
    except ValueError:
        return None
    origin += int(part["hour"] or 0) * HOUR + int(part["minute"] or 0) * 60
    zone = int(part["hours"] or 0) * HOUR + int(part["minutes"] or 0) * 60
    named_zone = (-zone if part["sign"] == "-" else zone) if part["utc"] or part["hours"] else None
    per_unit *= float(part["count"] or 1)
    return per_unit, origin + float(part["second"] or 0), named_zone


def to_noleap(seconds: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
    """The same dates counted in 365-day years, and whether each exists there."""
    years = seconds.astype("datetime64[s]").astype("datetime64[Y]")
    start, end = (y.astype("datetime64[s]").astype(np.int64) for y in (years, years + 1))
    within, leap = seconds - start, end - start > 365 * DAY
    counted = years.astype(np.int64) * 365 * DAY + within - DAY * (leap & (within >= 60 * DAY))
    return counted, ~(leap & (within // DAY == 59))


def from_noleap(seconds: int) -> int:
    years, within = divmod(seconds, 365 * DAY)
    start, end = (
        int(np.datetime64(y, "Y").astype("M8[s]").astype(int)) for y in (years, years + 1)
    )
    return start + within + (DAY if end - start > 365 * DAY and within >= 59 * DAY else 0)


def show_time(seconds: float) -> str:
    return str(np.datetime64(round(seconds), "s"))[:-3].replace("T", " ")


def show_span(seconds: float) -> str:
    if seconds and seconds % DAY == 0:
        return f"{seconds // DAY:g} day{'s' * (seconds > DAY)}"
    if seconds % HOUR == 0 or (seconds > 2 * HOUR and seconds % 1800 == 0):
        return f"{seconds / HOUR:g}h"
    return f"{seconds // 60:g}min" if seconds % 60 == 0 else f"{seconds:g}s"


def usual_gap(seconds: NDArray) -> float:
    """The step that most stamps keep, despite rounding and gaps; 0 if there is none."""
    gaps = np.diff(np.unique(seconds))
    if not gaps.size:
        return 0
    typical = np.quantile(gaps, 0.25, method="lower")
    return float(gaps[(gaps > 0.6 * typical) & (gaps < 1.6 * typical)].mean())
