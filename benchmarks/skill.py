"""Out-of-sample skill of the empirical models, and the cluster models against refitting.

    python benchmarks/skill.py TOWERS [--seed N] [--refit | --other-fluxes]

TOWERS holds PLUMBER2's Met and Flux folders.
"""

import argparse
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import yaml
from sklearn.cluster import MiniBatchKMeans
from sklearn.linear_model import LinearRegression
from sklearn.metrics import pairwise_distances_argmin
from threadpoolctl import threadpool_limits

import lsm_duck
from lsm_duck.catalog.spec import Training
from lsm_duck.core.empirical_models import HAUGHTON_ENSEMBLE, parse_name
from lsm_duck.core.jobs import run_in_turn
from lsm_duck.core.variables import DEFAULT_FLUXES
from lsm_duck.empirical.clusters import read_features
from lsm_duck.empirical.sites import SiteFile
from lsm_duck.empirical.training import train
from lsm_duck.lake.reader import Lake
from lsm_duck.lake.series import read_series

MODELS = ("1lin", "ST_lin", "3km27", *HAUGHTON_ENSEMBLE[3:], "6km729lag", "RF", "LSTM", "GBM")
# Those that most towers have, beyond the default three.
OTHER_FLUXES = ("GPP", "Reco", "Rnet", "Qg")
DEFAULT_MODELS = ("1lin", "3km27", "6km729lag", "RF", "GBM")
REFITTED = ("3km27", "STH_km243", "long_term729")


def build_lake(towers, folder, models, seed, fluxes=DEFAULT_FLUXES):
    catalog = folder / "data_catalog.yaml"
    patterns = {kind.lower(): f"{towers}/{kind}/{{site}}_*_{kind}.nc" for kind in ("Met", "Flux")}
    roles = {"benchmarks": [], "best": [], "empirical": list(models)}
    analysis = {"seed": seed, "fluxes": list(fluxes)}
    catalog.write_text(yaml.safe_dump({"observations": patterns, "analysis": analysis} | roles))
    return Lake(lsm_duck.build(catalog, tables=["metrics"]))


def print_row(*cells):
    print("|", " | ".join(cells), "|", flush=True)


def median_nme(lake, model):
    query = "select flux, median(value) from metrics where metric = 'nme' and model = ? group by 1"
    medians = dict(lake.connect().execute(query, [model]).fetchall())
    return [medians[flux] for flux in lake.fluxes]


def print_skill(lake):
    print_row("Model", *DEFAULT_FLUXES, "Largest Qle or Qh", "Largest NEE")
    print_row(*["---"] * 6)
    query = (
        "select max(greatest(abs(Qle), abs(Qh))), max(abs(NEE)) from simulations where model = ?"
    )
    for model in MODELS:
        [largest] = lake.connect().execute(query, [model]).fetchall()
        medians = (f"{value:.3f}" for value in median_nme(lake, model))
        print_row(f"`{model}`", *medians, *(f"{value:.0f}" for value in largest))


def print_other_fluxes(lake):
    print_row("Model", *OTHER_FLUXES)
    print_row(*["---"] * (1 + len(OTHER_FLUXES)))
    for model in DEFAULT_MODELS:
        print_row(f"`{model}`", *(f"{value:.3f}" for value in median_nme(lake, model)))


def site_files(lake):
    query = "select site, timesteps, step_seconds from sites order by site"
    rows = lake.connect().sql(query).fetchall()
    paths = lake.site_files("observations", [site for site, *_ in rows])
    return {
        site: SiteFile(paths[site], count, {"step_seconds": step, "fingerprint": site})
        for site, count, step in rows
    }


def refit(x, y, held_out, clusters, seed):
    """The plain way, with scikit-learn's defaults. A cluster without rows is never chosen."""
    mean, sd = x.mean(axis=0), x.std(axis=0)
    x, held_out = (x - mean) / sd, np.nan_to_num((held_out - mean) / sd)
    model = MiniBatchKMeans(clusters, random_state=seed).fit(x)
    used = np.unique(model.labels_)
    labels = used[pairwise_distances_argmin(held_out, model.cluster_centers_[used])]
    predicted = np.empty(len(held_out))
    for label in np.unique(labels):
        own = model.labels_ == label
        regression = LinearRegression().fit(x[own], y[own])
        predicted[labels == label] = regression.predict(held_out[labels == label])
    return predicted


def refit_every_fold(name, sites, seed):
    """Median NME of each flux, and the CPU seconds of fitting and predicting alone."""
    spec = parse_name(name)
    inputs = {site: read_features(spec, file).T for site, file in sites.items()}
    medians, seconds = [], 0.0
    for flux in DEFAULT_FLUXES:
        seen = {s: read_series(f.path, [flux, f"{flux}_measured"]) for s, f in sites.items()}
        rows = {s: seen[s][f"{flux}_measured"] & ~np.isnan(inputs[s]).any(axis=1) for s in sites}
        errors = []
        for site in sites:
            start = time.process_time()
            x = np.concatenate([inputs[s][rows[s]] for s in sites if s != site])
            y = np.concatenate([seen[s][flux][rows[s]] for s in sites if s != site])
            predicted, o = refit(x, y, inputs[site], spec.clusters, seed), seen[site][flux]
            seconds += time.process_time() - start
            errors.append(np.nansum(abs(predicted - o)) / np.nansum(abs(o - np.nanmean(o))))
        medians.append(np.median(errors))
    return medians, seconds


def our_seconds(name, sites, seed):
    """CPU seconds from Parquet to Parquet, in this process."""

    with TemporaryDirectory() as folder:
        outputs = {name: {site: Path(folder, f"{site}.parquet") for site in sites}}
        start = time.process_time()
        list(
            train(
                {name: DEFAULT_FLUXES}, sites, outputs, Training(), seed, run_in_turn, Path(folder)
            )
        )
        return time.process_time() - start


def print_refits(lake, seed):
    sites = site_files(lake)
    print_row(
        "Model", *(f"{flux}: ours, refitted" for flux in DEFAULT_FLUXES), "CPU seconds", "Ratio"
    )
    print_row(*["---"] * 6)
    for name in REFITTED:
        with threadpool_limits(1):
            medians, slow = refit_every_fold(name, sites, seed)
            fast = our_seconds(name, sites, seed)
        pairs = (f"{a:.3f}, {b:.3f}" for a, b in zip(median_nme(lake, name), medians, strict=True))
        print_row(f"`{name}`", *pairs, f"{fast:.2f}, {slow:.1f}", f"{slow / fast:.0f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("towers", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--refit", action="store_true", help="compare with refitting each fold")
    parser.add_argument("--other-fluxes", action="store_true", help=", ".join(OTHER_FLUXES))
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch:
        lake_of = partial(
            build_lake, arguments.towers.resolve(), Path(scratch), seed=arguments.seed
        )
        if arguments.refit:
            print_refits(lake_of(REFITTED), arguments.seed)
        elif arguments.other_fluxes:
            print_other_fluxes(lake_of(DEFAULT_MODELS, fluxes=OTHER_FLUXES))
        else:
            print_skill(lake_of(MODELS))
