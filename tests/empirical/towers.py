"""Small synthetic towers, and training on them in this process."""

from pathlib import Path
from tempfile import mkdtemp

import numpy as np

from lsm_duck.catalog.spec import Training
from lsm_duck.empirical.training import SiteFile, train
from lsm_duck.lake.series import read_series, write_series
from lsm_duck.variables import FLUXES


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
        write_series(folder / f"{site}.parquet", "observations", tower)
        info = {
            "step_seconds": int(np.diff(tower["time"][:2])[0] / np.timedelta64(1, "s")),
            "fingerprint": b"".join(tower[name].tobytes() for name in ("SWdown", *FLUXES)),
            "igbp": "GRA" if site < "S2" else "ENF",
            "canopy_height": float(len(sites) + 1),
        }
        sites[site] = SiteFile(folder / f"{site}.parquet", len(tower["time"]), info)
    return sites


def in_turn(title, function, jobs):
    return [function(**job) for job in jobs]


def train_all(folder, names, sites, seed=0, run=in_turn, **training):
    """By name: the outcome, and each site's predictions."""
    folder, results = Path(mkdtemp(dir=folder)), {}
    outputs = {name: {site: folder / name / f"{site}.parquet" for site in sites} for name in names}
    for trained in train(names, sites, outputs, Training(**training), seed, run, folder):
        files = outputs[trained.name]
        assert [site for site in sorted(sites) if files[site].exists()] == list(trained.fluxes)
        results[trained.name] = trained, {s: read_series(files[s], FLUXES) for s in trained.fluxes}
    return results


def train_one(folder, name, towers, **settings):
    return train_all(folder, [name], write_sites(folder, towers), **settings)[name]


def nme(predicted, observed):
    return np.nansum(abs(predicted - observed)) / np.nansum(abs(observed - np.nanmean(observed)))
