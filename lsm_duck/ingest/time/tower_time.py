"""Settle the time of a tower's forcing and fluxes: their stamps, their zone, their joint axis."""

from dataclasses import dataclass, replace

import numpy as np

from lsm_duck.catalog.spec import Stamp
from lsm_duck.core.variables import DAY, HOUR
from lsm_duck.ingest.dialects import END_STAMPED_NETWORKS
from lsm_duck.ingest.flags import network_of
from lsm_duck.ingest.formats.clock import show_span, show_time
from lsm_duck.ingest.records import Axis
from lsm_duck.ingest.series import Series
from lsm_duck.ingest.subject import Subject
from lsm_duck.ingest.time.placing import Placement, match_sunlight, place
from lsm_duck.ingest.time.stamps import day_edges

# How firmly a file's stamp is known.
ASSUMED, BY_HABIT, BY_AXIS, BY_BOUNDS, BY_CATALOG = range(5)


@dataclass
class Side:
    """The forcing or the fluxes."""

    series: Series
    subject: Subject
    placement: Placement = Placement()  # noqa: RUF009 (frozen)
    firmness: int = ASSUMED

    @property
    def span(self) -> tuple[int, int]:
        return self.placement.span(self.series)


def settle_tower(met: Side, flux: Side, utc_offset: float | None, step: int | None) -> Axis:
    """Sets both placements, and returns the axis: that of the fluxes, at the coarsest step."""
    zone = _stated_zone(met, flux, utc_offset)
    for side in (met, flux):
        stamp, side.firmness = _own_stamp(side)
        side.placement = Placement(stamp, _zone_shift(side, zone, utc_offset))
    anchor, other = (met, flux) if met.firmness > flux.firmness else (flux, met)
    if other.firmness == ASSUMED:
        other.placement = replace(other.placement, stamp=anchor.placement.stamp)
    if other.firmness < BY_CATALOG and other.subject.settings.shift_hours is None:
        _match_sides(anchor, other)
    for side in (met, flux):
        if side.placement != Placement() or anchor.firmness == ASSUMED:
            moved = f", and are moved by {side.placement.shift / HOUR:+g} h to local time"
            side.subject.note(
                "info",
                f"The {side.subject.name} stamps are taken as the {side.placement.stamp} of a step"
                f"{moved if side.placement.shift else ''}.",
            )
    return _joint_axis(met, flux, step)


def _own_stamp(side: Side) -> tuple[Stamp, int]:
    series = side.series
    if stated := side.subject.settings.stamp:
        return stated, BY_CATALOG
    if series.stamp:
        return series.stamp, BY_BOUNDS
    network = network_of(series.path, series.facts)
    if network in END_STAMPED_NETWORKS and series.first % series.step == 0:
        if network == "REddyProc" and day_edges(series) == ["start"]:
            raise side.subject.refusal(
                series.path,
                "REddyProc stamps the end of a step, but this file is whole days only if its "
                "stamps mark the start. Say which they do, for both `met` and `flux`.",
                {"stamp": "start"},
                {"stamp": "end"},
            )
        return "end", BY_HABIT
    if whole_days := day_edges(series):
        return whole_days[0], BY_AXIS
    if series.first % series.step == series.step // 2 and series.step < HOUR:
        return "middle", BY_AXIS
    return "start", BY_HABIT if network else ASSUMED


def _stated_zone(met: Side, flux: Side, utc_offset: float | None) -> int | None:
    """The zone that the files name, unless the sun shows that they keep local time anyway."""
    if any(side.series.facts.get("time_shown_in", "").upper() == "UTC" for side in (met, flux)):
        return 0
    zone = met.series.zone
    if zone is None or (noon := _noon(met.series)) is None:
        return zone if utc_offset is not None else None
    if utc_offset is None:
        return zone if abs(noon - 12) > 2.5 else None
    converted = (noon + utc_offset - zone / HOUR) % 24
    return zone if abs(converted - 12) < abs(noon - 12) else None


def _noon(series: Series) -> float | None:
    """The hour about which the sunlight is centred."""
    if "SWdown" not in series.values:
        return None
    hours = (series.first + np.arange(series.length) * series.step) % DAY / HOUR
    centre = np.nansum(series.values["SWdown"] * np.exp(1j * np.pi * hours / 12))
    return float(np.angle(centre) * 12 / np.pi % 24) if centre else None


def _zone_shift(side: Side, zone: int | None, utc_offset: float | None) -> int:
    settings = side.subject.settings
    extra = round((settings.shift_hours or 0) * HOUR)
    if settings.time_zone is not None:
        zone = None if settings.time_zone == "local" else round(settings.time_zone * HOUR)
    if zone is None:
        return extra
    if utc_offset is None:
        raise side.subject.refusal(
            side.series.path,
            "its times are not local. Under `observations`, give the hours by which the site's "
            f"standard time is ahead of UTC: `utc_offset: {{{side.subject.site}: HOURS}}`.",
        )
    return extra + round(utc_offset * HOUR) - zone


def _match_sides(anchor: Side, other: Side) -> None:
    """Move the less certain file to where its SWdown is the other's."""
    series = anchor.series
    if "SWdown" not in series.values or series.step % other.series.step:
        return
    if series.path == other.series.path or "SWdown" not in other.series.values:
        return
    first, last = anchor.span
    axis = Axis(first, series.step, (last - first) // series.step)
    matched = match_sunlight(other.series, place(series, "SWdown", anchor.placement, axis), axis)
    if matched is not None:
        stamps: tuple[Stamp, ...] = (other.placement.stamp, "start", "end", "middle")
        options = [Placement(s, matched + Placement(s).lead(other.series)) for s in stamps]
        other.placement = min(options, key=lambda p: p.shift != other.placement.shift)


def _joint_axis(met: Side, flux: Side, wanted: int | None) -> Axis:
    native = int(np.lcm(met.series.step, flux.series.step))
    if native == DAY:
        problem = "holds daily values. Towers are needed at their own step, even for `step: 1d`."
        raise flux.subject.refusal(max(met, flux, key=lambda s: s.series.step).series.path, problem)
    step = max(native, wanted or 0)
    if step % native:
        problem = f"its step of {show_span(native)} does not divide `step: {show_span(step)}`."
        raise flux.subject.refusal(flux.series.path, problem)
    first, last = flux.span
    if step > flux.series.step:
        phase = met.span[0] if step == met.series.step else first % flux.series.step
        first += (phase - first) % step
    axis = Axis(first, step, (last - first) // step)
    pair = f"{met.series.path} and {flux.series.path}"
    if axis.length < 1 or met.span[1] <= axis.start or met.span[0] >= axis.end:
        spans = (" to ".join(map(show_time, side.span)) for side in (met, flux))
        raise flux.subject.refusal(pair, f"share no time: {', and '.join(spans)}.")
    for side in (met, flux):
        if not side.placement.fits(side.series, axis):
            problem = "their steps begin at different times. Give the `stamp` of each."
            raise side.subject.refusal(pair, problem)
        if side.series.step < step:
            steps = f"{show_span(side.series.step)} to {show_span(step)}"
            side.subject.note("info", f"The {side.subject.name} file is averaged from {steps}.")
    return axis
