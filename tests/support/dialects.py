"""Synthetic towers and runs, and the means to write a run in any dialect."""

import json
import re
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import netCDF4
import numpy as np

from lsm_duck.catalog.discovery import find_inputs
from lsm_duck.catalog.load import load_catalog
from lsm_duck.core.errors import UserError
from lsm_duck.core.variables import DEFAULT_FLUXES, UNITS
from lsm_duck.ingest.checks.guards import judge_model
from lsm_duck.ingest.run import read_run
from lsm_duck.ingest.tower import read_tower

SITE = "XX-Aaa"
# Twenty days about a leap day.
START = np.datetime64("2004-02-20T00:00:00")
ORIGIN = "seconds since 2004-02-20 00:00:00"
STEPS = 960
SECONDS = np.arange(STEPS) * 1800.0


@cache
def synthetic(site=SITE):
    """Forcing, observed fluxes and a fair model of them."""
    rng = np.random.default_rng(list(site.encode()))
    sun = -np.cos(2 * np.pi * (SECONDS + 900) / 86400)
    sw = 900 * sun.clip(0) * rng.uniform(0.5, 1, STEPS)
    tair, psurf = 290 + 6 * sun + rng.normal(0, 1, STEPS), np.full(STEPS, 1e5)
    saturation = 610.94 * np.exp(17.625 * (tair - 273.15) / (tair - 30.11))
    met = {
        "SWdown": sw,
        "Tair": tair,
        "Psurf": psurf,
        "Qair": 0.622 * 900 / (psurf - 0.378 * 900),
        "VPD": (saturation - 900) / 100,
        "Wind": rng.uniform(0, 6, STEPS),
    }
    truth = {"Qle": 0.35 * sw + 5, "Qh": 0.3 * sw - 20, "NEE": 3 - 0.02 * sw}
    noise = {"Qle": 12, "Qh": 12, "NEE": 1}
    seen, model = (
        {flux: truth[flux] + rng.normal(0, noise[flux], STEPS) for flux in DEFAULT_FLUXES}
        for _ in "ab"
    )
    return tuple({k: v.astype("f4") for k, v in part.items()} for part in (met, seen, model))


def write(
    path,
    columns,
    *,
    time=SECONDS,
    time_name="time",
    time_attributes=None,
    attributes=None,
    dimensions=("time", "y", "x"),
    file_format="NETCDF4",
    extra=None,
    facts=None,
):
    """A column with two axes is (time, tile), and lies on the last of `dimensions`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with netCDF4.Dataset(path, "w", format=file_format) as nc:
        nc.setncatts(facts or {})

        def add(name, axes, values, own):
            for axis, size in zip(axes, values.shape, strict=True):
                if axis not in nc.dimensions:
                    nc.createDimension(axis, size)
            own = dict(own)
            variable = nc.createVariable(
                name, values.dtype, axes, fill_value=own.pop("_FillValue", None)
            )
            variable.set_auto_maskandscale(False)
            variable.setncatts({key: value for key, value in own.items() if value is not None})
            variable[...] = values

        add(time_name, (time_name,), time, {"units": ORIGIN} | (time_attributes or {}))
        for name, values in columns.items():
            axes = [time_name if axis == "time" else axis for axis in dimensions]
            shape = [len(time) if axis == time_name else 1 for axis in axes]
            if values.ndim == 2:
                shape[-1] = values.shape[1]
            own = {"units": UNITS.get(name, "W/m2")} | (attributes or {}).get(name, {})
            add(name, axes, values.reshape(shape), own)
        for name, (axes, values) in (extra or {}).items():
            add(name, axes, np.asarray(values), {})
    return path


def write_tower(folder, site=SITE, longitude=150.0):
    met, seen, _ = synthetic(site)
    place = {"latitude": ((), -30.0), "longitude": ((), longitude)}
    write(folder / f"towers/{site}_met.nc", met, extra=place)
    write(folder / f"towers/{site}_flux.nc", seen)


@dataclass
class Outcome:
    towers: dict = field(default_factory=dict)
    runs: dict = field(default_factory=dict)
    findings: list = field(default_factory=list)

    @property
    def fluxes(self):
        return self.runs[SITE].fluxes

    def said(self, severity):
        return " ".join(f["message"] for f in self.findings if f["severity"] == severity)


def write_catalog(folder, entry="m: runs/{site}*", observations="", rest=""):
    path = Path(folder, "data_catalog.yaml")
    path.write_text(
        "observations:\n  met: towers/{site}_met.nc\n  flux: towers/{site}_flux.nc\n"
        f"  {observations}\nmodels:\n  {entry}\n{rest}\n"
    )
    return path


def ingest(folder, entry="m: runs/{site}*", observations="", rest=""):
    return ingest_catalog(write_catalog(folder, entry, observations, rest))


def ingest_catalog(path):
    """Read and judge the catalog's one model as a build does; a guard's error is raised."""
    catalog = load_catalog(path)
    analysis = catalog.analysis
    inputs, outcome = find_inputs(catalog), Outcome()
    for site, files in inputs.towers.items():
        tower = read_tower(site, files, catalog.observations, analysis)
        outcome.towers[site] = tower
        outcome.findings += tower.findings
    for model, source in catalog.models.items():
        for site, files in inputs.runs[model].items():
            outcome.runs[site] = read_run(
                model, outcome.towers[site], files, source, analysis.fluxes
            )
            outcome.findings += outcome.runs[site].findings
        evidence = json.dumps({s: r.evidence for s, r in outcome.runs.items()}, allow_nan=False)
        outcome.findings += judge_model(model, source, json.loads(evidence), analysis.fluxes)
    if outcome.said("error"):
        raise UserError(outcome.said("error"))
    assert str(path.parent) not in str(outcome.findings)
    return outcome


def offered_lines(error):
    """The catalog lines in a message."""
    return re.findall(r"(?m)^  (\S.*)$", str(error.value))


def candidate_lines(error, path="runs/{site}*"):
    """Entries made of the settings between which a message leaves the user to choose."""
    settings = re.findall("`([^`]+)`", str(error.value).partition("add what is true:")[2])
    return [f'm: {{path: "{path}", {setting}}}' for setting in settings]


def assert_tidy(fluxes, site=SITE, missing=None, tolerance=1e-6):
    """The fluxes are the synthetic model's, but for the rows that are `missing`."""
    assert list(fluxes) == list(DEFAULT_FLUXES)
    for flux, expected in synthetic(site)[2].items():
        expected = expected.copy()
        if missing is not None:
            expected[missing] = np.nan
        assert fluxes[flux].dtype == np.float32
        np.testing.assert_allclose(fluxes[flux], expected, rtol=tolerance, atol=30 * tolerance)
