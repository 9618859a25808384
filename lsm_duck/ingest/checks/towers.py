"""What a tower's own values must pass. What fails is left out, unless the catalog keeps it."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from lsm_duck.catalog.spec import TIMING
from lsm_duck.core.variables import DAY, DEFAULT_FLUXES, FLUXES, HEAT
from lsm_duck.ingest.clouds import (
    Verdict,
    calendar_years,
    cloud_signal,
    judge_alone,
    judge_timing,
)
from lsm_duck.ingest.dialects import record_of
from lsm_duck.ingest.formats.clock import show_span
from lsm_duck.ingest.records import Tower
from lsm_duck.ingest.series import Series, Values
from lsm_duck.ingest.subject import Subject

# A logger may stamp a step either way, so a tower may be one step ahead as well as behind.
ON_TIME = range(-1, 2)
MONTH_OF_NOONS = 200
# Where the median of a variable's distinct values must lie, if that is narrower than what is
# possible, and the units that usually explain one outside.
_TYPICAL = {
    "Tair": (None, ("degC",)),
    "Psurf": (None, ("hPa", "kPa")),
    "Qair": (None, ("g/kg",)),
    "VPD": (None, ("Pa",)),
    "RH": ((1.5, 200), ("fraction",)),
    "Precip": ((0, 0.01), ("mm per step", "mm/h", "mm/day")),
}
SEASON = 120 * DAY
# By unit: a size that any tower passes within a season, and the units that explain a smaller one.
_LEAST_PEAK = {
    "W/m2": (5.0, ("kW/m2", "MJ/m2 per step")),
    "umol/m2/s": (0.25, ("g C/m2/s", "kg C/m2/s", "g CO2/m2/s")),
}


def check_ranges(series: Series, names: Iterable[str], subject: Subject) -> None:
    """A few impossible values are left out. If most are impossible, the units are wrong."""
    for name in filter(series.values.__contains__, names):
        values, record = series.values[name], record_of(name)
        low, high = record.possible
        least, most = np.fmin.reduce(values), np.fmax.reduce(values)
        within = not (least < low or most > high)
        if (name in _TYPICAL or not within) and least < most:
            _check_units(series, name, subject)
        peak, usual = _LEAST_PEAK.get(record.unit, (0, ()))
        is_faint = least < most and max(-least, most) < peak and not subject.keeps(name)
        if is_faint and np.count_nonzero(np.abs(values) > 0) * series.step > SEASON:
            raise _other_units(
                series, name, subject, f"never passes {max(-least, most):.2g}", usual
            )
        if not within:
            words = f"lies outside the possible {low:g} to {high:g} {record.unit}"
            words += f", as far as {least if least < low else most:.4g}"
            outside = (values < low) | (values > high)
            if name in FLUXES and (broken := _broken_months(values, outside, series.step)).any():
                words += ", and in some months so often that the rest cannot be trusted"
                outside |= broken
            subject.leave_out(series.values, name, outside, "range", words)


def _broken_months(values: NDArray, outside: NDArray, step: int) -> NDArray[np.bool_]:
    """The values of months that have many different impossible ones, as no fill value gives."""
    month, broken = 30 * DAY // step, np.zeros(len(values), bool)
    for start in range(0, len(values), month):
        rows = slice(start, start + month)
        broken[rows] = len(np.unique(values[rows][outside[rows]])) > 0.1 * len(values[rows])
    return broken & ~np.isnan(values)


def _check_units(series: Series, name: str, subject: Subject) -> None:
    record, values = record_of(name), series.values[name]
    typical, usual = _TYPICAL.get(name, (None, ()))
    low, high = typical or record.possible
    # Distinct values, so that neither dry steps nor a fill value can be the median.
    distinct = np.unique(values[:: 7 if len(values) > 50_000 else 1])
    distinct = distinct[~np.isnan(distinct) & (distinct != 0) & (distinct > -900)]
    median = float(np.median(distinct)) if len(distinct) else low
    if low <= median <= high or (
        typical and name == "RH" and subject.settings.variable(name).units
    ):
        return
    raise _other_units(series, name, subject, f"is typically {median:.4g}", usual)


def _other_units(
    series: Series, name: str, subject: Subject, words: str, usual: tuple[str, ...]
) -> Exception:
    unit, stated = record_of(name).unit, "if it has our units"
    if series.applied[name].units_stated:
        # It may have been converted already, under the old label.
        stated, usual = "by its stated units", (*usual, unit)
    step = show_span(series.step)
    return subject.refusal(
        series.path,
        f"{name} {words} {unit} {stated}, which cannot be.",
        *({name: {"units": units.replace("step", step)}} for units in usual or ("UNITS",)),
    )


def check_timing(tower: Tower, fluxes: Values, subject: Subject) -> None:
    """Leave out each year of a flux that misses the tower's own clouds."""
    if subject.keeps(TIMING):
        return
    for year, rows in calendar_years(tower.time).items():
        own = {name: v[rows] for name, v in fluxes.items() if not np.isnan(v[rows]).all()}
        what, verdict, faulty = _mistimed(tower, own, rows)
        if not faulty:
            continue
        for name in faulty:
            fluxes[name] = fluxes[name].copy()
            fluxes[name][rows] = np.nan
        fault = "do not follow its own passing clouds"
        if verdict.lag is not None:
            way = "behind" if verdict.lag > 0 else "ahead of"
            span = show_span(abs(verdict.lag) * tower.axis.step)
            fault = f"run about {span} {way} its own sunlight"
        subject.note(
            "warning",
            f"In {year} the tower's {what} {fault}, so that year's {', '.join(faulty)} values "
            f"are left out of scores and training. {subject.how_to_keep(TIMING)}",
            cause="tower timing",
            share=(rows.stop - rows.start) / len(tower.time),
        )


def _mistimed(tower: Tower, year: Values, rows: slice) -> tuple[str, Verdict, list[str]]:
    """What failed the test, how, and the fluxes that go for it."""
    clouds, step = tower.clouds[rows], tower.axis.step
    alone = {name: judge_alone(name, clouds, values, step) for name, values in year.items()}
    if heat := [year[name] for name in HEAT if name in year]:
        verdict = judge_timing(clouds, cloud_signal(np.add.reduce(heat), step), step, ON_TIME)
        # Gap-filled sunlight need not have the clouds that the fluxes felt.
        excused = verdict.lag is None and tower.measured["SWdown"][rows].mean() < 0.5
        if verdict.failed and not excused:
            # The logger is in doubt, so another flux stays only if it is plainly on time.
            faulty = [n for n, own in alone.items() if n in HEAT or own.lag not in ON_TIME]
            return "heat fluxes", verdict, faulty
    faulty = [name for name, own in alone.items() if own.failed]
    return (f"values of {faulty[0]}", alone[faulty[0]], faulty) if faulty else ("", Verdict(), [])


def check_signs(tower: Tower, fluxes: Values, subject: Subject) -> None:
    day, night = tower.values["SWdown"] > 200, tower.values["SWdown"] < 10
    for name in filter(fluxes.__contains__, DEFAULT_FLUXES):
        values, turned = fluxes[name], np.zeros(len(day), bool)
        for rows in calendar_years(tower.time).values():
            known = ~np.isnan(values[rows])
            by_day, by_night = (values[rows][known & part[rows]] for part in (day, night))
            if min(len(by_day), len(by_night)) > MONTH_OF_NOONS:
                turned[rows] = known & _is_turned(name, by_day.mean(), by_night.mean())
        words = (
            f"is downward by {'day' if name in HEAT else 'night'}, so its sign looks turned "
            f"(`{name}: {{sign: -1}}` under `observations.flux` turns it back)"
        )
        subject.leave_out(fluxes, name, turned, "tower sign", words)


def _is_turned(name: str, by_day: float, by_night: float) -> bool:
    """Over a year, no surface takes in heat mostly by day, or CO2 mostly by night."""
    if name in HEAT:
        # Wet ground under warm, dry air can have a downward Qh by day, but then by night too.
        return by_day < min(-10, -2 * abs(by_night))
    return by_night < min(-1, by_day - 1)
