"""Real model output as tables that a test can spoil, read against towers that are read once."""

import json
import shutil
from functools import cache

import netCDF4
import numpy as np
import pandas as pd

from lsm_duck.catalog.discovery import TowerFiles
from lsm_duck.catalog.load import load_catalog
from lsm_duck.catalog.spec import Analysis, Observations, Source
from lsm_duck.core.errors import UserError
from lsm_duck.ingest.checks.guards import judge_model
from lsm_duck.ingest.run import read_run
from lsm_duck.ingest.tower import read_tower
from tests.support.dialects import Outcome, ingest_catalog

UNITS = {"Qle": "W/m2", "Qh": "W/m2", "NEE": "umol/m2/s", "SWdown": "W/m2"}
# For each model: its files, and for each variable its name there and the factor to our units.
_SAME = {name: (name, 1) for name in UNITS}
MODELS = {
    "cable": ("cable/main/{}_*", _SAME),
    "noahmp": ("noahmp/{}/*", {"Qle": ("LH", 1), "Qh": ("HFX", 1), "SWdown": ("SWFORC", 1)}),
    "ecland": (
        "ecland/{}/o_*",
        _SAME | {"Qle": ("Qle", -1), "Qh": ("Qh", -1), "NEE": ("CO2flux", -1e9 / 44.009)},
    ),
}


def sites_of(data):
    return sorted(path.name[:6] for path in data.glob("plumber2/Met/*"))


def tower_files(folder, site):
    return TowerFiles(*(tuple(folder.rglob(f"{site}_*_{kind}.nc")) for kind in ("Met", "Flux")))


@cache
def tower(data, site):
    files = tower_files(data / "plumber2", site)
    return read_tower(site, files, Observations(Source(), Source()), Analysis())


@cache
def _true_run(data, model, site):
    pattern, names = MODELS[model]
    columns = {}
    for path in data.glob(pattern.format(site)):
        with netCDF4.Dataset(path) as nc:
            for ours, (theirs, factor) in names.items():
                if theirs in nc.variables:
                    columns[ours] = (
                        np.ma.filled(nc[theirs][:].astype("f8"), np.nan).ravel() * factor
                    )
    run = pd.DataFrame(columns)
    # Noah-MP begins with a step zero, and ecLand lacks the first and the last step.
    run.index += {"cable": 0, "noahmp": -1, "ecland": 1}[model]
    time = pd.DatetimeIndex(tower(data, site).time, name="time")
    return run.reindex(range(len(time))).set_index(time).astype("f4")


def true_run(data, model, site, sunlight=False):
    """Read without the product, and stamped at the start of each of the tower's steps."""
    run = _true_run(data, model, site).copy()
    return run if sunlight else run.drop(columns="SWdown")


def write_runs(folder, runs, units=True):
    (folder / "runs").mkdir(exist_ok=True)
    for site, run in runs.items():
        headings = {name: f"{name} ({unit})" for name, unit in UNITS.items()} if units else {}
        run.rename(columns=headings).reset_index().to_parquet(folder / f"runs/{site}.parquet")


def read_runs(data, folder, sites, entry=None):
    """As a build reads and judges them. A guard's error is raised."""
    entry = entry or 'm: {path: "runs/{site}.parquet", stamp: start}'
    path = folder / "data_catalog.yaml"
    path.write_text(f"observations: {{met: '{{site}}', flux: '{{site}}'}}\nmodels:\n  {entry}\n")
    source, outcome = load_catalog(path).models["m"], Outcome()
    for site in sites:
        files = tuple(sorted(folder.glob(source.paths[0].replace("{site}", site))))
        outcome.runs[site] = read_run("m", tower(data, site), files, source)
        outcome.findings += outcome.runs[site].findings
    evidence = json.dumps({site: run.evidence for site, run in outcome.runs.items()})
    outcome.findings += judge_model("m", source, json.loads(evidence))
    if outcome.said("error"):
        raise UserError(outcome.said("error"))
    return outcome


def wrong_values(data, model, outcome):
    """How many of the values that would be scored are not the true ones."""
    wrong = 0
    for site, run in outcome.runs.items():
        truth = true_run(data, model, site)
        for flux, values in run.fluxes.items():
            right = np.isclose(values, truth[flux], rtol=1e-5, atol=1e-5)
            wrong += np.count_nonzero(~right & ~np.isnan(values))
    return wrong


def rolled(run, steps):
    return pd.DataFrame(np.roll(run, steps, axis=0), run.index, run.columns)


def read_towers(folder, site, observations="", rest=""):
    path = folder / "data_catalog.yaml"
    paths = "met: '{site}_*_Met.nc', flux: '{site}_*_Flux.nc'"
    path.write_text(f"observations: {{{paths}, sites: [{site}], {observations}}}\n{rest}")
    return ingest_catalog(path)


def copy_tower(data, folder, site):
    """Its forcing and its fluxes, open for change."""
    paths = [next(data.glob(f"plumber2/{kind}/{site}_*")) for kind in ("Met", "Flux")]
    return [netCDF4.Dataset(shutil.copyfile(p, folder / p.name), "a") for p in paths]
