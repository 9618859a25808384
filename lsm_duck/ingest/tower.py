"""One site's forcing and fluxes, on one regular axis in local standard time."""

import hashlib
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lsm_duck.catalog.discovery import TowerFiles
from lsm_duck.catalog.downloads import ZIP
from lsm_duck.catalog.spec import Analysis, Observations, setting_for
from lsm_duck.core.findings import Severity
from lsm_duck.core.variables import DAY, DEFAULT_FLUXES, FLUXES, FORCING
from lsm_duck.ingest.checks.placeholders import leave_out_fills, leave_out_still_values
from lsm_duck.ingest.checks.towers import check_ranges, check_signs, check_timing
from lsm_duck.ingest.closure import NEEDS, close_balance
from lsm_duck.ingest.flags import MEASURED, network_of, read_measured
from lsm_duck.ingest.records import Axis, Tower
from lsm_duck.ingest.series import read_series
from lsm_duck.ingest.subject import Subject
from lsm_duck.ingest.time.placing import place
from lsm_duck.ingest.time.tower_time import Side, settle_tower
from lsm_duck.ingest.weather import complete_weather


def read_tower(
    site: str, files: TowerFiles, observations: Observations, analysis: Analysis
) -> Tower:
    closure, fluxes = analysis.closure, analysis.fluxes
    of_met = Subject("met", site, observations.met, is_model=False, keep=observations.keep)
    of_flux = replace(of_met, name="flux", source=observations.flux)
    met = _read_side(files.met, of_met, FORCING, ("Wind_N", "Wind_E"))
    # The default fluxes identify a tower and show its timing, whichever are scored.
    wanted = tuple(dict.fromkeys((*DEFAULT_FLUXES, *fluxes)))
    flux = _read_side(files.flux, of_flux, wanted, ("SWdown", *NEEDS[closure]))
    _add_bif_facts(files, met)
    utc_offset = _utc_offset(site, observations, met, flux)
    complete_weather(met.series, of_met)
    held = [
        name for name in dict.fromkeys((*wanted, *NEEDS[closure])) if name in flux.series.values
    ]
    check_ranges(flux.series, held, of_flux)
    leave_out_fills(flux.series.values, of_flux)
    axis = settle_tower(met, flux, utc_offset, setting_for(observations.step, site))
    info = _describe(met, flux, axis) | {"utc_offset": utc_offset} | _digests(flux)
    tower = Tower(site, axis.times(), {}, {}, info, of_met.findings)
    for name in FORCING:
        placed = place(met.series, name, met.placement, axis) if name in met.series.values else None
        _add(tower, name, placed, met)
    if any(np.isnan(values.sum()) for values in tower.values.values()):
        of_met.note(
            "info",
            "Missing weather stays missing. It has a bin of its own in the cells, and a filter "
            "that needs it drops the timestep, as `windy` does where there is no Wind.",
        )

    placed_fluxes = {name: place(flux.series, name, flux.placement, axis) for name in held}
    leave_out_still_values(placed_fluxes, tower.values["SWdown"], axis.step, of_flux)
    check_signs(tower, placed_fluxes, of_flux)
    # The paper scored such years.
    if not analysis.as_published:
        check_timing(tower, placed_fluxes, of_flux)
    close_balance(placed_fluxes, closure, of_flux)
    for name in fluxes:
        _add(tower, name, placed_fluxes.get(name), flux)
    return tower


def _read_side(
    paths: tuple[Path, ...], subject: Subject, wanted: tuple[str, ...], optional: tuple[str, ...]
) -> Side:
    series = read_series(paths, subject, wanted, optional, read_measured)
    if series is None:
        raise subject.refusal(paths[0], "has no time steps for this site.")
    return Side(series, subject)


def _add_bif_facts(files: TowerFiles, met: Side) -> None:
    facts, subject = met.series.facts, met.subject
    zips = [file for file in dict.fromkeys(files.met + files.flux) if file.suffix.lower() == ZIP]
    described = {}
    if zips or files.bifs:
        from lsm_duck.ingest.formats.bif import site_facts

        names = [subject.site, *filter(None, [facts.get("site_code")])]
        described = site_facts([*zips, *files.bifs], names, subject)
    if "product" in facts and not described:
        message = "No BIF table describes the site, so its place and vegetation are unknown."
        subject.note("info", f"{message} Put one beside its data.")
    facts |= described


def _utc_offset(site: str, observations: Observations, *sides: Side) -> float | None:
    stated = setting_for(observations.utc_offset, site)
    for side in sides if stated is None else ():
        with suppress(KeyError, ValueError):
            return float(side.series.facts["local_utc_offset_hours"])
    return stated


def _add(tower: Tower, name: str, values: NDArray | None, side: Side) -> None:
    """Give the tower one variable, with which of its values were measured."""
    series, subject, axis = side.series, side.subject, tower.axis
    tower.values[name] = np.full(axis.length, np.nan, np.float32) if values is None else values
    tower.measured[name] = measured = ~np.isnan(tower.values[name])
    count = np.count_nonzero(measured)
    if not count:
        if not any(found["variable"] == name for found in subject.findings):
            subject.note("info", f"The tower has no {name}.", name)
        return
    if count < axis.length:
        subject.note("info", f"{name} has values at {count:,} of {axis.length:,} steps.", name)
    if (flags := _flagged_as(name, side) + MEASURED) in series.values:
        measured &= place(series, flags, side.placement, axis) == 1
        if not measured.any():
            severity: Severity = "warning" if name in FLUXES else "info"
            message = f"By its flags, no value of {name} was measured."
            subject.note(severity, message, name, "unmeasured", 1)


def _flagged_as(name: str, side: Side) -> str:
    """A flux that is partitioned from another is measured where that one is."""
    parent = FLUXES[name].measured_with if name in FLUXES else None
    has_own_rule = side.subject.settings.variable(name).measured
    return parent if parent and parent in side.series.values and not has_own_rule else name


def _describe(met: Side, flux: Side, axis: Axis) -> dict[str, Any]:
    def fact(*keys: str) -> Any:
        known = (side.series.facts.get(key) for side in (met, flux) for key in keys)
        return next((value for value in known if value is not None), None)

    longitude = fact("longitude")
    networks = (network_of(side.series.path, side.series.facts) for side in (flux, met))
    return {
        "latitude": fact("latitude"),
        "longitude": round(longitude - 360, 5) if longitude and longitude > 180 else longitude,
        "igbp": fact("igbp"),
        "canopy_height": fact("canopy_height"),
        "step_seconds": axis.step,
        "source": next(filter(None, networks), None),
        "licence": fact("license", "licence", "License"),
        # A model follows the forcing, which may be longer than the axis and on another clock.
        "file_spans": [list(met.span), list(flux.span)],
        "files_shift": met.placement.shift,
    }


def _digests(flux: Side) -> dict[str, Any]:
    """Digests of the fluxes as read, whole and by year.

    A copy under another name has its own coordinates and attributes, and may have other dates or
    forcing, so only the fluxes count: they are what would leak into training.
    """
    series = flux.series
    first, last = (np.datetime64(time, "s").astype("datetime64[Y]") for time in flux.span)
    new_years = np.arange(first + 1, last + 1).astype("datetime64[s]").astype(np.int64)
    years = []
    for name in DEFAULT_FLUXES:
        values = series.values.get(name, np.empty(0))
        for year in np.split(values, (new_years - flux.span[0]) // series.step):
            sample = year[:: 5 if len(year) * series.step > 30 * DAY else 1]
            sample = sample[~np.isnan(sample)]
            if sample.size > 1 and sample.min() < sample.max():
                years.append(hashlib.sha256(sample.tobytes()).hexdigest()[:12])
    whole = hashlib.sha256("".join(years or flux.subject.site).encode()).hexdigest()[:16]
    return {"fingerprint": whole, "year_digests": years}
