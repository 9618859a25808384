"""One site's forcing and fluxes, on one regular axis in local standard time."""

import hashlib
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lsm_duck.catalog.discovery import TowerFiles
from lsm_duck.catalog.spec import Closure, Observations, setting_for
from lsm_duck.core.findings import Severity
from lsm_duck.core.variables import DEFAULT_FLUXES, FORCING
from lsm_duck.ingest.closure import NEEDS, close_balance
from lsm_duck.ingest.flags import MEASURED, network_of, read_measured
from lsm_duck.ingest.records import Tower
from lsm_duck.ingest.series import read_series
from lsm_duck.ingest.subject import Subject
from lsm_duck.ingest.time.clock import DAY
from lsm_duck.ingest.time.placing import Axis, place
from lsm_duck.ingest.time.tower_time import Side, settle_tower
from lsm_duck.ingest.weather import complete_weather

# No instrument reads this: it is infinity, or a fill value of some unknown kind.
_ABSURD = 1e15


def read_tower(
    site: str,
    files: TowerFiles,
    observations: Observations,
    closure: Closure,
    fluxes: tuple[str, ...] = DEFAULT_FLUXES,
) -> Tower:
    of_met = Subject("met", site, observations.met, is_model=False)
    of_flux = Subject("flux", site, observations.flux, is_model=False, findings=of_met.findings)
    met = _read_side(files.met, of_met, FORCING, ("Wind_N", "Wind_E"))
    flux = _read_side(
        files.flux,
        of_flux,
        tuple(dict.fromkeys((*DEFAULT_FLUXES, *fluxes))),
        ("SWdown", *NEEDS[closure]),
    )
    complete_weather(met.series, of_met)
    utc_offset = _utc_offset(site, observations, met, flux)
    axis = settle_tower(met, flux, utc_offset, setting_for(observations.step, site))
    info = _describe(met, flux, axis) | {"utc_offset": utc_offset} | _digests(flux)
    close_balance(flux.series.values, closure, of_flux)
    values, measured = {}, {}
    for side, names in ((met, FORCING), (flux, fluxes)):
        for name in names:
            values[name], measured[name] = _on_axis(side, name, axis)
    time = np.arange(axis.start * 1000, axis.end * 1000, axis.step * 1000).view("datetime64[ms]")
    return Tower(site, time, values, measured, info, of_met.findings)


def _read_side(
    paths: tuple[Path, ...], subject: Subject, wanted: tuple[str, ...], optional: tuple[str, ...]
) -> Side:
    series = read_series(paths, subject, wanted, optional, read_measured)
    if series is None:
        raise subject.refusal(paths[0], "has no time steps for this site.")
    for name, values in series.values.items():
        if np.fmax.reduce(values) > _ABSURD or np.fmin.reduce(values) < -_ABSURD:
            series.values[name] = np.where(np.abs(values) > _ABSURD, np.nan, values)
            subject.note("warning", f"{name} goes beyond ±{_ABSURD:g}; taken as missing.", name)
    return Side(series, subject)


def _utc_offset(site: str, observations: Observations, *sides: Side) -> float | None:
    stated = setting_for(observations.utc_offset, site)
    for side in sides if stated is None else ():
        with suppress(KeyError, ValueError):
            return float(side.series.facts["local_utc_offset_hours"])
    return stated


def _on_axis(side: Side, name: str, axis: Axis) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
    series, subject = side.series, side.subject
    if name in series.values:
        values = place(series, name, side.placement, axis)
    else:
        values = np.full(axis.length, np.nan, np.float32)
    measured = ~np.isnan(values)
    count = np.count_nonzero(measured)
    if not count:
        if not any(found["variable"] == name for found in subject.findings):
            subject.note("info", f"The tower has no {name}.", name)
        return values, measured
    if count < axis.length:
        subject.note("info", f"{name} has values at {count:,} of {axis.length:,} steps.", name)
    if name + MEASURED in series.values:
        measured &= place(series, name + MEASURED, side.placement, axis) == 1
        if not measured.any():
            severity: Severity = "warning" if name in DEFAULT_FLUXES else "info"
            subject.note(severity, f"By its flags, no value of {name} was measured.", name)
    return values, measured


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
