"""What a tower's own values must pass. What fails is left out, unless the catalog keeps it."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from lsm_duck.catalog.spec import TIMING
from lsm_duck.core.variables import HEAT
from lsm_duck.ingest.checks.timing import FAINTEST, calendar_years, cloud_signal, judge_timing
from lsm_duck.ingest.dialects import record_of
from lsm_duck.ingest.records import Tower
from lsm_duck.ingest.series import Series, Values
from lsm_duck.ingest.subject import Subject
from lsm_duck.ingest.time.clock import show_span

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


def check_ranges(series: Series, names: Iterable[str], subject: Subject) -> None:
    """A few impossible values are left out. If most are impossible, the units are wrong."""
    for name in filter(series.values.__contains__, names):
        values, record = series.values[name], record_of(name)
        low, high = record.possible
        least, most = np.fmin.reduce(values), np.fmax.reduce(values)
        within = not (least < low or most > high)
        if (name in _TYPICAL or not within) and least < most:
            _check_units(series, name, subject)
        if not within:
            words = f"lies outside the possible {low:g} to {high:g} {record.unit}"
            words += f", as far as {least if least < low else most:.4g}"
            subject.leave_out(series.values, name, (values < low) | (values > high), "range", words)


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
    stated = "by its stated units" if series.applied[name].units_stated else "if it has our units"
    step = show_span(series.step)
    raise subject.refusal(
        series.path,
        f"{name} is typically {median:.4g} {record.unit} {stated}, which cannot be.",
        *({name: {"units": units.replace("step", step)}} for units in usual or ("UNITS",)),
    )


def check_timing(tower: Tower, fluxes: Values, subject: Subject) -> None:
    """In a year whose heat fluxes miss the tower's own clouds, only what follows them stays."""
    heat = [name for name in HEAT if name in fluxes and not np.isnan(fluxes[name]).all()]
    if not heat or subject.keeps(TIMING):
        return
    step = tower.axis.step
    total = cloud_signal(np.add.reduce([fluxes[name] for name in heat]), step)
    for year, rows in calendar_years(tower.time).items():
        verdict = judge_timing(tower.clouds[rows], total[rows], step, ON_TIME)
        # Gap-filled sunlight need not have the clouds that the fluxes felt.
        excused = verdict.lag is None and tower.measured["SWdown"][rows].mean() < 0.5
        if not verdict.failed or excused:
            continue
        faulty = [
            name
            for name, values in fluxes.items()
            if not np.isnan(values[rows]).all()
            and (name in heat or not _follows(tower.clouds[rows], values[rows], step))
        ]
        for name in faulty:
            fluxes[name] = fluxes[name].copy()
            fluxes[name][rows] = np.nan
        fault = "do not follow its own passing clouds"
        if verdict.lag is not None:
            way = "behind" if verdict.lag > 0 else "ahead of"
            fault = f"run about {show_span(abs(verdict.lag) * step)} {way} its own sunlight"
        subject.note(
            "warning",
            f"In {year} the tower's heat fluxes {fault}, so its {', '.join(faulty)} of that year "
            f"are left out of scores and training. {subject.how_to_keep(TIMING)}",
            cause="tower timing",
            share=(rows.stop - rows.start) / len(tower.time),
        )


def check_signs(tower: Tower, fluxes: Values, subject: Subject) -> None:
    """Over a year, no surface gives off less heat by day than by night."""
    day, night = tower.values["SWdown"] > 200, tower.values["SWdown"] < 10
    for name in filter(fluxes.__contains__, HEAT):
        values, turned = fluxes[name], np.zeros(len(day), bool)
        for rows in calendar_years(tower.time).values():
            known = ~np.isnan(values[rows])
            by_day, by_night = (values[rows][known & part[rows]] for part in (day, night))
            # Wet ground under warm, dry air can have a downward Qh by day, but then by night too.
            if min(len(by_day), len(by_night)) > MONTH_OF_NOONS:
                turned[rows] = known & (by_day.mean() < min(-10, -2 * abs(by_night.mean())))
        words = "is downward by day, so its sign looks turned (`sign: -1` turns it back)"
        subject.leave_out(fluxes, name, turned, "tower sign", words)


def _follows(clouds: NDArray, values: NDArray, step: int) -> bool:
    verdict = judge_timing(clouds, cloud_signal(values, step), step, ON_TIME)
    return verdict.lag in ON_TIME and abs(verdict.correlation) >= FAINTEST
