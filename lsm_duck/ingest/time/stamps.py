"""Settle what a model's time stamps mean, from the catalog, its SWdown, its bounds or its axis.

Fluxes are never consulted: an honest model can correlate best one step off.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lsm_duck.catalog.spec import Stamp
from lsm_duck.core.variables import DAY, HEAT, HOUR
from lsm_duck.ingest.formats.clock import from_noleap, show_time, to_noleap
from lsm_duck.ingest.records import Axis, Tower
from lsm_duck.ingest.series import Series
from lsm_duck.ingest.subject import Subject
from lsm_duck.ingest.time.placing import STAMPS, Placement, match_sunlight

HABIT = "the model's known habit"
CATALOG, SUNLIGHT, BOUNDS, AXIS = "the catalog", "its SWdown", "its time bounds", "its time axis"
# Weak: a run with a step zero that stops early begins the same way.
FIRST_STAMP = "its first stamp"
# Days counted from 1 put a run one day off, and the wrong calendar two or thirteen.
FURTHEST_SLIP = 14 * DAY


@dataclass(frozen=True)
class Settled:
    placement: Placement
    # What settled the stamp; None where "start" is only assumed, which a guard then weighs.
    basis: str | None
    step: int
    # The readings that the run's SWdown and its two edges speak for, if they differ from it.
    by_sunlight: Placement | None = None
    by_edges: Placement | None = None
    # Whether the catalog gives the clock.
    is_moved: bool = False


@dataclass(frozen=True)
class _Case:
    series: Series
    axis: Axis
    info: dict[str, Any]
    subject: Subject

    def edges_met(self, placement: Placement) -> tuple[bool, bool]:
        """Whether the run starts, and whether it ends, with the tower's fluxes or its forcing."""
        first, last = placement.span(self.series)
        spans = ((self.axis.start, self.axis.end), *self.info.get("file_spans", ()))
        return any(first == span[0] for span in spans), any(last == span[1] for span in spans)

    def covers(self, placement: Placement) -> bool:
        """Whether the run is the tower's record exactly, or that with spin-up before it."""
        starts, ends = self.edges_met(placement)
        return ends and (starts or placement.span(self.series)[0] < self.axis.start - DAY)


def settle(series: Series, tower: Tower, subject: Subject) -> tuple[Series, Settled]:
    """The series comes back in its true calendar, and without a spare step."""
    axis, sunlight = tower.axis, tower.values["SWdown"]
    case = _Case(_without_spare_step(series), axis, tower.info, subject)
    if other := _other_calendar(case, sunlight):
        case = replace(case, series=other)
    # A day's mean SWdown is the same if the run is moved by a few hours of night.
    can_tell = axis.step < DAY or series.step == DAY
    matched = match_sunlight(case.series, sunlight, axis) if can_tell else None
    settled = _by_axis(case) if matched is None else _by_sunlight(case, matched)
    placement = settled.placement
    on_its_axis = any(case.covers(Placement(stamp)) for stamp in STAMPS)
    if settled.basis == SUNLIGHT and on_its_axis and not case.covers(placement):
        message = (
            "The run has the tower's times, but its SWdown is shifted in time. "
            "The run is moved so that its SWdown matches the tower's."
        )
        subject.note("warning", message)
    if not placement.fits(case.series, axis):
        if series.step == DAY and not placement.shift and series.first % DAY:
            raise subject.refusal(
                series.path,
                f"its first day is stamped {show_time(Placement().span(series)[0])}. The settings "
                "below say that each value is the mean of the local day in which its stamp lies.",
                {"stamp": "start", "shift_hours": -(series.first % DAY) / HOUR},
            )
        raise subject.refusal(
            series.path,
            f"its steps do not begin when the tower's do: the first stamp is "
            f"{show_time(Placement().span(series)[0])}, taken as the {placement.stamp} of a step, "
            f"and the tower starts at {show_time(axis.start)}. Correct `stamp` or `shift_hours`.",
        )
    if placement != Placement():
        moved = f", and the clock is moved by {placement.shift / HOUR:+g} h" * bool(placement.shift)
        basis = f"going by {settled.basis}" if settled.basis else "by default"
        subject.note("info", f"Stamps mark the {placement.stamp} of a step{moved}, {basis}.")
    return case.series, settled


def day_edges(series: Series, shift: int = 0) -> list[Stamp]:
    """The stamps under which the series would be whole days."""
    spans = {stamp: Placement(stamp, shift).span(series) for stamp in STAMPS}
    return [stamp for stamp, span in spans.items() if span[0] % DAY == span[1] % DAY == 0]


def _habit(series: Series) -> Stamp | None:
    """Daily means keep a model's attributes, but have the stamps of whatever averaged them."""
    return series.model.stamp if series.model and series.step < DAY else None


def _without_spare_step(series: Series) -> Series:
    """Some models write a step zero before they begin, or a last one after: empty, or zeros."""
    heat = [series.values[flux] for flux in HEAT if flux in series.values]
    first, last = (all(np.isnan(v[i]) or v[i] == 0 for v in heat) for i in (0, -1))
    one_too_many = (series.length - 1) * series.step % DAY == 0
    if first == last or not (one_too_many or (first and _habit(series) == "end")):
        return series
    kept = slice(1, None) if first else slice(-1)
    values = {name: values[kept] for name, values in series.values.items()}
    start = series.first + first * series.step
    return replace(series, first=start, length=series.length - 1, values=values)


def in_other_calendar(series: Series) -> Series:
    """The same values from the same date on, with leap days if it had none, or else without."""
    if series.noleap:
        first = from_noleap(series.first)
    else:
        first = int(to_noleap(np.array([series.first]))[0][0])
    return replace(series, noleap=not series.noleap, first=first)


def _other_calendar(case: _Case, sunlight: NDArray) -> Series | None:
    """The series without or with leap days, if the file's calendar is not the one it keeps."""
    series, axis = case.series, case.axis
    if case.subject.settings.time.calendar or case.covers(Placement()):
        return None
    other = in_other_calendar(series)
    if Placement().span(other) == Placement().span(series):
        return None
    exact = [
        any(all(replace(case, series=s).edges_met(Placement(stamp))) for stamp in STAMPS)
        for s in (series, other)
    ]
    # Under clear skies one day's sunlight is nearly the next's, so only an exact copy tells.
    if exact[0] or match_sunlight(series, sunlight, axis, exactly=True) is not None:
        return None
    by_sunlight = match_sunlight(other, sunlight, axis, exactly=True) is not None
    if exact[1] and other.noleap and not by_sunlight:
        raise case.subject.refusal(
            series.path,
            "it is shorter than the tower's record by just the leap days. Say whether it skips "
            "them, or only ends early.",
            *({"time": {"calendar": calendar}} for calendar in ("noleap", "standard")),
        )
    if not (by_sunlight or exact[1]):
        return None
    kept = "skips" if other.noleap else "keeps"
    case.subject.note("warning", f"The run {kept} leap days, despite its stated calendar.")
    return other


def _catalog_shift(case: _Case) -> int | None:
    """The seconds that the catalog adds; None if it is silent, or lacks the tower's zone."""
    settings, offset = case.subject.settings, case.info.get("utc_offset")
    extra = round((settings.shift_hours or 0) * HOUR)
    if settings.time_zone is None:
        return None if settings.shift_hours is None else extra
    if settings.time_zone == "local":
        return extra
    return None if offset is None else extra + round((offset - settings.time_zone) * HOUR)


def _readings(case: _Case, offset: int) -> list[Placement]:
    """The stamps and shifts that put a step's start at `offset` from its stamp, likeliest first."""
    options = [Placement(s, offset + Placement(s).lead(case.series)) for s in STAMPS]
    zones = (0, (case.info.get("utc_offset") or 0) * HOUR)
    habit = _habit(case.series)
    return sorted(options, key=lambda p: (p.shift not in zones, p.stamp != habit, p.shift % HOUR))


def _by_sunlight(case: _Case, matched: int) -> Settled:
    """If the catalog says otherwise it is followed, and a guard then shows that it is wrong."""
    stated, shift = case.subject.settings.stamp, _catalog_shift(case)
    options = _readings(case, matched)
    allowed = [p for p in options if stated in (None, p.stamp) and shift in (None, p.shift)]
    if allowed and not (stated and shift is None and options[0].shift == 0 != allowed[0].shift):
        return Settled(allowed[0], SUNLIGHT, case.series.step)
    return replace(_by_axis(case), by_sunlight=options[0])


def _by_axis(case: _Case) -> Settled:
    series, stated = case.series, case.subject.settings.stamp
    known, habit = stated or series.stamp, _habit(series)
    given = _catalog_shift(case)
    shift = _zone_shift(case, known or habit) if given is None else given
    fitting = [s for s in STAMPS if Placement(s, shift).fits(series, case.axis)]
    stamp, basis = known, CATALOG if stated else BOUNDS
    if not stamp:
        stamp, basis = fitting[0] if len(fitting) == 1 else _by_edges(case, shift), AXIS
    if habit and not known and not (stamp and all(case.edges_met(Placement(stamp, shift)))):
        stamp, basis = (habit, HABIT) if habit in fitting else (stamp, basis)
    placement = Placement(stamp or "start", shift)
    stops_midday = not case.edges_met(placement)[1] and placement.span(series)[1] % DAY
    if basis == AXIS and stamp == "start" and stops_midday:
        basis = FIRST_STAMP
    gap = _displacement(case, placement)
    # Time bounds prove a run that begins and ends one step off the tower's record.
    if not gap or (basis == BOUNDS and abs(gap) <= series.step):
        return Settled(placement, basis if stamp else None, series.step)
    by_edges = _readings(case, placement.offset(series.step) + gap)[0]
    return Settled(
        placement, basis if stamp else None, series.step, None, by_edges, given is not None
    )


def _displacement(case: _Case, placement: Placement) -> int | None:
    """The seconds to add, if a move by some hours or days makes the run the record."""
    first, last = placement.span(case.series)
    gap = case.axis.end - last
    moved = replace(placement, shift=placement.shift + gap)
    whole = first + gap == case.axis.start or all(case.edges_met(moved))
    return gap if whole and abs(gap) <= FURTHEST_SLIP else None


def _zone_shift(case: _Case, known: Stamp | None) -> int:
    """Where the catalog does not give it: zero, unless another clock is in question."""
    series, offset = case.series, case.info.get("utc_offset")
    stated = case.subject.settings.time_zone
    hours = stated if isinstance(stated, int | float) else series.model and series.model.zone
    zone = round(hours * HOUR) if isinstance(hours, int | float) else series.zone
    shifts = set() if stated is not None else {0, case.info.get("files_shift", 0)}
    stamps = [known] if known else STAMPS
    if zone is not None and offset is not None:
        shifts.add(round(offset * HOUR) - zone)
    unknown = zone is not None and offset is None
    if len(shifts) == 1 and not unknown:
        return shifts.pop()
    covering = [z for z in shifts if any(case.covers(Placement(s, z)) for s in stamps)]
    if len(covering) == 1:
        if series.zone is not None and not covering[0]:
            case.subject.note("info", "The times name a zone, but are the tower's local times.")
        return covering[0]
    first, last = Placement().span(series)
    if last < case.axis.start - DAY or first > case.axis.end + DAY:
        # In no zone does it meet the tower's record, and the user is told that instead.
        return 0
    solar = (case.info.get("longitude") or 0) / 15 * HOUR
    if unknown and zone is not None:
        gaps = [_displacement(case, Placement(stamp)) for stamp in stamps]
        if known and hours is not None:
            # A run that is surely in another zone, and was cut short, still shares one edge.
            first, last = Placement(known).span(series)
            gaps = [*filter(None, gaps)] or [case.axis.start - first, case.axis.end - last]
        near = [gap for gap in gaps if gap is not None and abs(gap + zone - solar) < 3 * HOUR]
        if near:
            return min(near, key=lambda gap: (gap + zone) % HOUR != 0)
    raise _unclear_zone(case, zone, round(solar / HOUR))


def _unclear_zone(case: _Case, zone: int | None, guess: int) -> Exception:
    subject, path = case.subject, case.series.path
    ask = ""
    if case.info.get("utc_offset") is None:
        ask = (
            " To convert them, the tower's standard time is needed too: under `observations`, "
            f"write `utc_offset: {{{subject.site}: {guess}}}`, after checking this guess from "
            "its longitude."
        )
    if subject.settings.time_zone is not None:
        return subject.refusal(path, f"its times are not local.{ask}")
    cause = "the tower's files are not in local time" if zone is None else "its times name a zone"
    return subject.refusal(
        path,
        f"{cause}, and nothing shows whether the times are local or in that zone.{ask}",
        {"time_zone": "local"},
        {"time_zone": (zone or 0) / HOUR},
    )


def _by_edges(case: _Case, shift: int) -> Stamp | None:
    """Start or end, by where the axis begins and ends; None if that does not tell."""
    series = case.series
    start, end = Placement("start", shift), Placement("end", shift)
    for placement in (start, end):
        if all(case.edges_met(placement)):
            return placement.stamp
    # An edge of the record or of a day speaks for the reading that puts the run's edge there.
    votes = {
        p: [case.edges_met(p)[edge] or p.span(series)[edge] % DAY == 0 for edge in (0, 1)]
        for p in (start, end)
    }
    if any(votes[start]) and any(votes[end]):
        return None
    if all(votes[end]) or case.edges_met(end)[1]:
        return "end"
    return "start" if all(votes[start]) or any(case.edges_met(start)) else None
