"""The random forest and gradient boosting, one model for each flux."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lsm_duck.core.empirical_models import Learner
from lsm_duck.core.variables import FLUXES
from lsm_duck.empirical.forcing import memory_inputs, read_forcing, recent_inputs, sun_inputs
from lsm_duck.empirical.sites import MANY_SITES, MIN_ROWS, Columns, Setup, SiteFile, Sites
from lsm_duck.empirical.tree_fitting import Ensemble, Settings, fit_ensemble

# Skill at a new site grows with the number of sites, hardly with more rows from each.
TRAINING_ROWS = 100_000
ROWS_PER_SITE = 1_200
# What each tree of the forest is grown on.
ROWS_PER_TREE, SHARE_PER_TREE = 2_000, (0.12, 0.6)
# What each boosted tree chooses its splits from.
INPUTS_PER_TREE = 9
# Times the spread of the sites' means, over the square root of their number.
BLUR, CARBON_BLUR = 1.0, 2.0
# These say more about which site it is than about its heat fluxes.
MINOR = ("Psurf", "CO2air")
# Timesteps whose inputs are laid side by side at once.
BLOCK = 10_000

_BINS: Settings = {"bin_construct_sample_cnt": 5_000}
FOREST: Settings = _BINS | {
    "boosting": "rf",
    "num_iterations": 32,
    "num_leaves": 128,
    "max_depth": 8,
    "min_data_in_leaf": 5,
    "bagging_freq": 1,
    "feature_fraction_bynode": 0.67,
    "max_bin": 127,
}
BOOSTING: Settings = _BINS | {
    # Losses and NME are judged by absolute error, and towers have outliers.
    "objective": "l1",
    "num_iterations": 100,
    "learning_rate": 0.08,
    "num_leaves": 24,
    "min_data_in_leaf": 40,
    "max_bin": 63,
}


def _inputs(spec: Learner, file: SiteFile) -> tuple[Columns, list[str], NDArray]:
    """The inputs; the names of those that are recent; where a prediction is possible."""
    series, possible = read_forcing(spec, file)
    if spec.kind == "RF":
        return series, list(series), possible
    recent = dict(recent_inputs(series, file.step)) | dict(sun_inputs(series["SWdown"], file))
    return recent | dict(memory_inputs(series, file.step)), list(recent), possible


def prepare(spec: Learner, setup: Setup, site: str, file: SiteFile, site_count: int) -> NDArray:
    """Save the site's training rows, and return which inputs it has."""
    inputs, recent, possible = _inputs(spec, file)
    size = min(ROWS_PER_SITE, TRAINING_ROWS // site_count)
    means = np.array([values.mean(dtype=float) for values in inputs.values()])
    arrays: dict[str, Any] = {"means": means, "names": list(inputs), "recent": recent}
    for flux, target in zip(setup.fluxes, setup.targets(file, spec.required), strict=True):
        rows = np.flatnonzero(possible & ~np.isnan(target))
        rows = setup.random(site, flux).choice(rows, min(size, len(rows)), replace=False)
        arrays[flux] = np.column_stack([values[rows] for values in (*inputs.values(), target)])
    np.savez(setup.file(site, "npz"), **arrays)
    return ~np.isnan(means)


def fit_and_predict(
    spec: Learner, setup: Setup, teachers: Sequence[str], pupils: Sites, known: NDArray
) -> Iterator[tuple[str, Columns]]:
    samples = [dict(np.load(setup.file(site, "npz"))) for site in teachers]
    models = {}
    for flux in setup.fluxes:
        rows = np.concatenate([sample[flux] for sample in samples])
        if len(rows) < MIN_ROWS:
            continue
        used = np.flatnonzero(known & ~np.isnan(rows[:, :-1]).all(axis=0))
        if spec.kind == "RF":
            share = float(np.clip(ROWS_PER_TREE / len(rows), *SHARE_PER_TREE))
            inputs, settings = rows[:, used], FOREST | {"bagging_fraction": share}
        else:
            used = _useful(used, samples, flux)
            inputs = _blurred(rows, used, samples, flux, setup)
            settings = BOOSTING | {"feature_fraction": min(1, INPUTS_PER_TREE / len(used))}
        settings = settings | {
            "seed": setup.library_seed(flux),
            "min_data_in_leaf": min(int(settings["min_data_in_leaf"]), len(rows) // 20),
        }
        models[flux] = fit_ensemble(inputs, rows[:, -1], settings), used
    for site, file in pupils.items():
        columns, _, possible = _inputs(spec, file)
        yield site, {
            flux: np.where(possible, _predict(model, columns, used), np.nan)
            for flux, (model, used) in models.items()
        }  # fmt: skip


def _is_carbon(flux: str) -> bool:
    return FLUXES[flux].unit == FLUXES["NEE"].unit


def _useful(used: NDArray, samples: Sequence[Columns], flux: str) -> NDArray:
    """Among few sites, some inputs mostly serve to recognise a site and recall its fluxes."""
    if len(samples) >= MANY_SITES:
        return used
    names, recent = samples[0]["names"][used], samples[0]["recent"]
    return used[np.isin(names, recent) if _is_carbon(flux) else ~np.isin(names, MINOR)]


def _blurred(
    rows: NDArray, used: NDArray, samples: Sequence[Columns], flux: str, setup: Setup
) -> NDArray:
    """With noise on the scale of the differences between sites, so that none is known by heart."""
    spread = np.nanstd([sample["means"][used] for sample in samples], axis=0)
    spread *= (CARBON_BLUR if _is_carbon(flux) else BLUR) / np.sqrt(len(samples))
    noise = setup.random(flux, "blur").standard_normal((len(rows), len(used)), np.float32)
    return rows[:, used] + noise * spread.astype(np.float32)


def _predict(model: Ensemble, inputs: Columns, used: NDArray) -> NDArray:
    columns = [values for index, values in enumerate(inputs.values()) if index in used]
    blocks = (slice(start, start + BLOCK) for start in range(0, len(columns[0]), BLOCK))
    return np.concatenate(
        [model.predict(np.stack([c[rows] for c in columns], dtype=np.float32)) for rows in blocks]
    )
