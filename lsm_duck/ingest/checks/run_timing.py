"""Weigh the evidence on a run's timing, in order: its copy of SWdown, its axis and its fluxes."""

from collections.abc import Iterator, Mapping

import numpy as np
from numpy.typing import NDArray

from lsm_duck.core.variables import DAY, DRIVERS, HEAT, HOUR
from lsm_duck.ingest.checks.evidence import FluxEvidence, Timing, TimingFault
from lsm_duck.ingest.checks.measures import wild_limit
from lsm_duck.ingest.checks.sunlight import foreign_days
from lsm_duck.ingest.clouds import (
    Verdict,
    calendar_years,
    cloud_signal,
    doubtful_stretches,
    judge_alone,
    judge_timing,
)
from lsm_duck.ingest.formats.clock import show_span
from lsm_duck.ingest.records import Tower
from lsm_duck.ingest.series import Values
from lsm_duck.ingest.time.placing import Placement
from lsm_duck.ingest.time.stamps import Settled

MONTH = 30 * DAY
# A copy of SWdown proves a run only if it has values at this share of its steps.
COVERED = 0.98


def on_time(step: int) -> range:
    """A model may answer the sun in the same step or, through its own lag, in the next."""
    return range(1 if step == DAY else 2)


def check_sunlight(
    own: NDArray, fluxes: Values, tower: Tower, settled: Settled
) -> tuple[bool, TimingFault | None]:
    """Whether the run's SWdown proves its timing, and the fault if it is not the tower's."""
    # Neither a fill value nor what the file holds after a crash is evidence.
    running = ~np.isnan(np.fmax.reduce(list(fluxes.values())))
    usable = running & (own < DRIVERS["SWdown"].possible[1])
    own = own if usable.all() else np.where(usable, own, np.nan)
    foreign, days = foreign_days(own, tower.values["SWdown"], tower.axis)
    if not foreign:
        return bool(days and np.count_nonzero(usable) > COVERED * np.count_nonzero(running)), None
    if settled.by_sunlight:
        words = "its SWdown is the tower's, but not at the times that the catalog gives"
        return False, TimingFault(words=words, remedy=_timing(settled.by_sunlight))
    words = (
        f"its SWdown is not the tower's on {len(foreign):,} of {days:,} days, "
        f"from {_day(tower, foreign[0])} to {_day(tower, foreign[-1])}"
    )
    return False, TimingFault(words=words, remedy=None)


def check_fluxes(
    fluxes: Values, measures: Mapping[str, FluxEvidence], tower: Tower, settled: Settled
) -> TimingFault | None:
    """For a run whose SWdown proves nothing. Wild values and unstable fluxes are no evidence."""
    step, is_stable = tower.axis.step, not any(own["unstable"] for own in measures.values())
    fluxes = {
        flux: np.where(np.abs(v) > wild_limit(flux), np.nan, v) if measures[flux]["wild"] else v
        for flux, v in fluxes.items()
        if not measures[flux]["unstable"]
    }
    heat = [name for name in HEAT if name in fluxes]
    name = " + ".join(heat)
    signal = cloud_signal(np.add.reduce([fluxes[each] for each in heat]), step) if heat else None
    if settled.by_edges:
        lag = (
            None if signal is None else judge_timing(tower.clouds, signal, step, on_time(step)).lag
        )
        move = settled.by_edges.offset(settled.step) - settled.placement.offset(settled.step)
        lag = lag if abs(move) >= step else None
        # The axis alone is enough, unless the catalog has moved the run off it on purpose.
        unopposed = lag is None and is_stable and not settled.is_moved
        if unopposed or (lag is not None and round(lag + move / step) in on_time(step)):
            words = f"its time axis is the tower's, but {_late(-move)}"
            return TimingFault(words=words, remedy=_timing(settled.by_edges))
    unfollowed = None
    for rows, verdict in _failures(signal, tower) if signal is not None else ():
        if verdict.lag is not None:
            return _fault(name, verdict, rows, tower)
        # If one of them follows the clouds, it is the other's sign or size that spoils the sum.
        alone = (judge_alone(flux, tower.clouds[rows], fluxes[flux][rows], step) for flux in heat)
        follows = len(heat) > 1 and any(own.lag in on_time(step) for own in alone)
        # Qle alone hardly follows the clouds in a dry season, so it is judged on most of a year.
        is_enough = len(heat) > 1 or np.isfinite(fluxes[name][rows]).sum() * step > 10 * MONTH
        if is_enough and not (unfollowed or follows):
            unfollowed = _fault(name, verdict, rows, tower)
    # Each flux may come from a file of its own. One year shows whether that is on another clock.
    for flux, values in fluxes.items() if len(fluxes) > len(heat) or len(heat) > 1 else ():
        start = int(np.isnan(values).argmin())
        rows = slice(start, start + 12 * MONTH // step)
        if (verdict := judge_alone(flux, tower.clouds[rows], values[rows], step)).failed:
            return _fault(flux, verdict, rows, tower)
    return unfollowed


def _failures(signal: NDArray, tower: Tower) -> Iterator[tuple[slice, Verdict]]:
    """A year shows whether the flux follows the clouds at all, and a month whether it is late."""
    step, month = tower.axis.step, MONTH // tower.axis.step
    months = doubtful_stretches(tower.clouds, signal, month, on_time(step))
    years = [
        year
        for year in (calendar_years(tower.time).values() if months else ())
        if any(rows.start < year.stop and year.start < rows.stop for rows in months)
    ]
    for rows in (*years, *months):
        verdict = judge_timing(tower.clouds[rows], signal[rows], step, on_time(step))
        if verdict.failed:
            yield rows, verdict


def _fault(name: str, verdict: Verdict, rows: slice, tower: Tower) -> TimingFault:
    when = f"from {_day(tower, rows.start)} to {_day(tower, min(rows.stop, len(tower.time)) - 1)}"
    if verdict.lag is None:
        words = f"its {name} does not follow the tower's passing clouds {when}"
    else:
        late = _late(verdict.lag * tower.axis.step)
        words = f"its {name} follows the tower's passing clouds about {late} {when}"
    return TimingFault(words=words, remedy=None)


def _timing(placement: Placement) -> Timing:
    return Timing(stamp=placement.stamp, shift_hours=placement.shift / HOUR)


def _late(seconds: int) -> str:
    return f"{show_span(abs(seconds))} {'late' if seconds > 0 else 'early'}"


def _day(tower: Tower, row: int) -> str:
    return str(tower.time[row])[:10]
