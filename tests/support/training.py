"""Small synthetic towers, training in this process, and checks that real towers get too."""

from pathlib import Path
from tempfile import mkdtemp

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.testing import assert_allclose
from sklearn.linear_model import LinearRegression

from lsm_duck.catalog.spec import Training
from lsm_duck.core.jobs import run_in_turn
from lsm_duck.core.variables import DEFAULT_FLUXES
from lsm_duck.empirical.training import SiteFile, train
from lsm_duck.lake.parquet import write_bulk
from lsm_duck.lake.series import read_series

KINDS = ["ST_lin", "STHWdT_lR1d_lT6hM_km27", "RF", "GBM", "LSTM"]


def synthetic_tower(index, days=20, step=1800):
    rng, rows = np.random.default_rng(index), days * 86400 // step
    seconds = np.arange(rows) * step
    sun = -np.cos(2 * np.pi * seconds / 86400)
    sw = 900 * sun.clip(0) * rng.uniform(0.4, 1, rows)
    tair = 285 + index + 6 * sun + rng.normal(0, 2, rows)
    rh = (65 - 20 * sun + rng.normal(0, 8, rows)).clip(5, 100)
    wind = rng.uniform(0, 6, rows)
    values = {
        "SWdown": sw,
        "LWdown": rng.normal(320, 20, rows),
        "Tair": tair,
        "Qair": rng.uniform(0.005, 0.012, rows),
        "VPD": (100 - rh) / 4,
        "RH": rh,
        "Precip": (rng.random(rows) < 0.05) * rng.exponential(2e-4, rows),
        "Wind": wind,
        "Psurf": rng.normal(1e5, 300, rows),
        "CO2air": rng.normal(400, 5, rows),
        "LAI": np.linspace(1, 2, rows),
        "Qle": 0.3 * sw + 8 * wind + rng.normal(index, 10, rows),
        "Qh": 0.4 * sw - 20 + rng.normal(0, 10, rows),
        "NEE": 3 - 20 * sw / (sw + 300) + rng.normal(0, 1, rows),
    }
    tower = {name: column.astype("f4") for name, column in values.items()}
    tower |= {f"{name}_measured": rng.random(rows) < 0.85 for name in values}
    return tower | {"time": np.datetime64("2004-01-01", "ms") + seconds.astype("m8[s]")}


def synthetic_towers(count=4, days=20):
    """The last is hourly."""
    steps = [1800] * (count - 1) + [3600]
    return {f"S{index}": synthetic_tower(index, days, step) for index, step in enumerate(steps)}


def write_sites(folder, towers):
    folder, sites = Path(mkdtemp(dir=folder)), {}
    for site, tower in towers.items():
        write_bulk(folder / f"{site}.parquet", pa.table(tower))
        info = {
            "step_seconds": int(np.diff(tower["time"][:2])[0] / np.timedelta64(1, "s")),
            "fingerprint": b"".join(tower[name].tobytes() for name in ("SWdown", *DEFAULT_FLUXES)),
            "igbp": "GRA" if site < "S2" else "ENF",
            "canopy_height": float(len(sites) + 1),
        }
        sites[site] = SiteFile(folder / f"{site}.parquet", len(tower["time"]), info)
    return sites


def train_all(folder, names, sites, seed=0, run=run_in_turn, fluxes=DEFAULT_FLUXES, **training):
    """By name: the outcome, and each site's predictions."""
    folder, results = Path(mkdtemp(dir=folder)), {}
    outputs = {name: {site: folder / name / f"{site}.parquet" for site in sites} for name in names}
    wanted = dict.fromkeys(names, fluxes)
    for trained in train(wanted, sites, outputs, Training(**training), seed, run, folder):
        files = outputs[trained.name]
        assert [site for site in sorted(sites) if files[site].exists()] == list(trained.fluxes)
        results[trained.name] = (
            trained,
            {s: read_series(files[s], fluxes) for s in trained.fluxes},
        )
    return results


def train_one(folder, name, towers, **settings):
    return train_all(folder, [name], write_sites(folder, towers), **settings)[name]


def nme(predicted, observed):
    return np.nansum(abs(predicted - observed)) / np.nansum(abs(observed - np.nanmean(observed)))


def assert_out_of_sample(folder, name, towers, site, other):
    """Ruining the site's fluxes changes the other's predictions, not its own. Returns its own."""
    _, before = train_one(folder, name, towers, groups=2)
    ruined = dict(towers[site])
    for flux in DEFAULT_FLUXES:
        rows = np.arange(len(ruined[flux]))
        ruined[flux] = np.where(rows // 200 == 1, np.nan, 500 - 30 * ruined[flux])
        ruined[f"{flux}_measured"] = ruined[f"{flux}_measured"] & (rows % 3 > 0)
    _, after = train_one(folder, name, towers | {site: ruined}, groups=2)
    for flux in DEFAULT_FLUXES:
        assert np.isfinite(before[site][flux]).all()
        assert_allclose(after[site][flux], before[site][flux], rtol=1e-6, atol=1e-5)
        assert abs(after[other][flux] - before[other][flux]).max() > 1
    return before[site]


def _table_of(tower):
    frame = pd.DataFrame(tower).set_index("time")
    rain = frame["Precip"].astype(float).rolling("2D", closed="left").mean()
    return frame.assign(rain=rain.where(frame.index >= frame.index[0] + pd.Timedelta("2D")))


def assert_equals_a_refit(folder, towers, forcing):
    _, predicted = train_one(folder, "ST_lR2d_lin", towers, forcing=forcing)
    inputs = ["SWdown", "Tair", "rain"]
    for site, tower in towers.items():
        others = pd.concat([_table_of(t) for name, t in towers.items() if name != site])
        if forcing == "measured":
            others = others.query("SWdown_measured & Tair_measured & Precip_measured")
        for flux in DEFAULT_FLUXES:
            rows = others[others[f"{flux}_measured"]][[*inputs, flux]].dropna().astype(float)
            mean, sd = rows[inputs].mean(), rows[inputs].std()
            model = LinearRegression().fit((rows[inputs] - mean) / sd, rows[flux])
            expected = model.predict(((_table_of(tower)[inputs] - mean) / sd).fillna(0))
            assert_allclose(predicted[site][flux], expected, rtol=1e-6, atol=1e-5)
