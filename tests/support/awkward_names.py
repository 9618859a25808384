"""A small synthetic experiment with awkward names, for the tests of bundles and of the report."""

import json
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
import yaml

import lsm_duck
from lsm_duck.synthetic.experiment import PLACES
from lsm_duck.synthetic.files import write_netcdf
from lsm_duck.synthetic.land import Land, simulate
from lsm_duck.synthetic.weather import make_weather

AWKWARD = """<b>x</b> 'y' "z\""""
SECRET = "Zebra"
SITES = sorted(place.name for place in PLACES[:6])
# The size of each model's error. `Zebra-2` shows that a name which holds another one survives.
NOISE = {AWKWARD: 3, SECRET: 2, "Zebra-2": 0.3, "coarse": 2.5, "fine": 1.2, "sharp": 1, "keen": 1}
EVALUATED = [AWKWARD, SECRET, "Zebra-2"]
SIZES = {"Qle": 10, "Qh": 10, "NEE": 1}


@cache
def files(base):
    folder = Path(tempfile.mkdtemp("private_folder", dir=base))
    for index, place in enumerate(PLACES[:6]):
        generator = np.random.default_rng(index)
        weather = make_weather(place, 24, generator)
        truth = simulate(Land(), weather)
        weather["VPD"][:40] = weather["RH"][:40] = weather["Wind"][:40] = np.nan
        facts = {"latitude": place.latitude, "longitude": place.longitude} if index else {}
        write_netcdf(folder / f"towers/{place.name}.nc", weather | truth, facts)
        for number, (model, noise) in enumerate(NOISE.items()):
            run = {
                flux: values + noise * SIZES[flux] * generator.normal(0.3, 1, len(values))
                for flux, values in truth.items()
                if (model, flux) != (SECRET, "NEE")
            }
            if (model, index) != (SECRET, 0):
                write_netcdf(folder / f"runs/{number}/{SECRET}v2_{place.name}.nc", run)
    return folder


def build(base, tables=(), models=NOISE, sites=SITES, **settings):
    folder, place = files(base), Path(tempfile.mkdtemp("private_folder", dir=base))
    towers = f"{folder}/towers/{{site}}.nc"
    catalog = {
        "observations": {"met": towers, "flux": towers, "sites": list(sites)},
        "models": {
            model: f"{folder}/runs/{number}/{SECRET}v2_{{site}}.nc"
            for number, model in enumerate(NOISE)
            if model in models
        },
        "benchmarks": ["coarse", "fine"],
        "best": ["sharp", "keen"],
        "filters": {"warm": f"Tair > 290 and site != '{folder}' -- as {SECRET} needs"},
        "analysis": {"bins": 20, "resamples": 200, "pairs": [["Tair", "SWdown"], ["Wind", "VPD"]]},
    } | settings
    (place / "catalog.yaml").write_text(yaml.safe_dump(catalog, sort_keys=False))
    return lsm_duck.build(place / "catalog.yaml", place / "lake", tables, jobs=1, progress=False)


full_lake = cache(build)


def rows(lake, query):
    with lsm_duck.connect(lake) as connection:
        return connection.sql(query).fetchall()


def with_tables(lake, folder, **queries):
    """A bundle of the lake in which these tables are the results of these queries."""
    bundle = lsm_duck.export(folder, lake)
    manifest = json.loads((bundle / "lake.json").read_text())
    with lsm_duck.connect(lake) as connection:
        for name, query in queries.items():
            connection.sql(query).write_parquet(str(bundle / f"{name}.parquet"))
            manifest["datasets"][name] = [f"{name}.parquet"]
    (bundle / "lake.json").write_text(json.dumps(manifest))
    return bundle
