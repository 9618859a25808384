"""A small synthetic experiment that a test can alter, write and build."""

import subprocess
import sys

import numpy as np
import polars as pl
import yaml
from polars.testing import assert_frame_equal

import lsm_duck
from lsm_duck.lake.reader import Lake
from lsm_duck.synthetic.experiment import PLACES
from lsm_duck.synthetic.files import write_netcdf
from lsm_duck.synthetic.land import Land, simulate
from lsm_duck.synthetic.weather import make_weather

NOISE = {"rough": 1.6, "fair": 1.2, "good": 0.8, "fine": 0.7, "lsm": 1.3, "other": 1.0}
SPREAD = {"Qle": 10.0, "Qh": 12.0, "NEE": 0.6}
COMMAND = [sys.executable, "-m", "lsm_duck"]


class Experiment:
    """`weather[site]`, `observed[site]` and `runs[model][site]` hold float32 arrays by variable."""

    def __init__(self, folder, sites=5, days=28, seed=0):
        self.folder, self.lake = folder, folder / "lake"
        self.path = folder / "data_catalog.yaml"
        self.generator = np.random.default_rng(seed)
        self.weather, self.truth, self.observed, self.runs = {}, {}, {}, {}
        for place in PLACES[::-1][:sites]:
            weather = make_weather(place, days, self.generator)
            self.weather[place.name] = {k: v.astype("f4") for k, v in weather.items()}
            self.truth[place.name] = simulate(Land(), weather)
            self.observed[place.name] = self.noisy(place.name, 1.0)
        self.sites = sorted(self.weather)
        self.catalog = {
            "observations": {"met": "met/{site}.nc", "flux": "flux/{site}.nc"},
            "models": {},
            "benchmarks": ["rough", "fair", "fine"],
            "best": ["good", "fine"],
            # Few bins, so that cells hold several timesteps.
            "analysis": {"bins": 12, "resamples": 40},
        }
        self._folders = {}
        for model, noise in NOISE.items():
            self.add_model(model, noise)

    def noisy(self, site, noise):
        return {
            flux: (values + noise * SPREAD[flux] * self.generator.normal(size=len(values))).astype(
                "f4"
            )
            for flux, values in self.truth[site].items()
        }

    def add_model(self, model, noise):
        self.runs[model] = {site: self.noisy(site, noise) for site in self.sites}
        self._folders.setdefault(model, f"runs/{len(self._folders)}")
        self.catalog["models"][model] = self._folders[model] + "/{site}.nc"

    def add_fluxes(self):
        """Give the towers and the models every other flux, made up from their three."""
        for series in (self.observed, *self.runs.values()):
            for fluxes in series.values():
                heat, carbon = fluxes["Qh"], fluxes["NEE"]
                fluxes |= {"GPP": 3 - carbon, "Reco": 3 + carbon / 20, "Rnet": heat + fluxes["Qle"]}
                fluxes |= {"Qg": heat / 5, "SWup": abs(heat) / 3, "LWup": 400 + heat / 4}

    def run_file(self, model, site):
        return self.folder / self._folders[model] / f"{site}.nc"

    def write_tower(self, site):
        write_netcdf(self.folder / f"met/{site}.nc", self.weather[site])
        write_netcdf(self.folder / f"flux/{site}.nc", self.observed[site])

    def write_model(self, model):
        for site, fluxes in self.runs[model].items():
            write_netcdf(self.run_file(model, site), fluxes)

    def write_catalog(self):
        self.path.write_text(yaml.safe_dump(self.catalog, sort_keys=False))

    def write(self):
        for site in self.sites:
            self.write_tower(site)
        for model in self.runs:
            self.write_model(model)
        self.write_catalog()
        return self

    def build(self, *tables, lake=None, **options):
        self.write_catalog()
        return lsm_duck.build(self.path, lake or self.lake, tables, progress=False, **options)

    def rows(self, query):
        with lsm_duck.connect(self.lake) as connection:
            return connection.sql(query).fetchall()

    def run(self, *arguments, **options):
        """The real command, in the experiment's folder."""
        command = [*COMMAND, *map(str, arguments)]
        return subprocess.run(command, cwd=self.folder, capture_output=True, text=True, **options)


def contents(folder):
    """Every table of a lake, with its rows in a fixed order."""
    lake = Lake(folder)
    with lake.connect() as connection:
        return {name: connection.sql(f"from {name} order by all").pl() for name in lake.tables}


def assert_same_tables(found, expected):
    assert list(found) == list(expected)
    for name, rows in expected.items():
        assert isinstance(rows, pl.DataFrame)
        assert_frame_equal(found[name], rows, rel_tol=1e-12, abs_tol=1e-12)
