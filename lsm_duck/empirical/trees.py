"""The random forest and gradient boosting, one model for each flux."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor

from lsm_duck.empirical.forcing import memory_inputs, read_forcing, recent_inputs
from lsm_duck.empirical.names import Learner
from lsm_duck.empirical.sites import MANY_SITES, Series, Setup, SiteFile, Sites
from lsm_duck.variables import FLUXES

# Skill at a new site grows with the number of sites, hardly with more rows from each.
TRAINING_ROWS = 150_000
ROWS_PER_SITE = 2_500
MIN_ROWS = 50
# Times the spread of the sites' means, over the square root of their number.
BLUR = 2.0
# Rows are predicted in blocks that stay in the processor's cache.
BLOCK = 8_192


def _inputs(spec: Learner, file: SiteFile) -> tuple[NDArray, int, NDArray]:
    """Input by timestep; how many of the inputs are recent; where a prediction is possible."""
    series, possible = read_forcing(spec, file)
    if spec.kind == "RF":
        return np.stack(list(series.values())), len(series), possible
    recent = [values for _, values in recent_inputs(series, file.step)]
    memory = [values for _, values in memory_inputs(series, file.step)]
    return np.stack(recent + memory, dtype=np.float32), len(recent), possible


def prepare(spec: Learner, setup: Setup, site: str, file: SiteFile, site_count: int) -> NDArray:
    """Save the site's training rows, and return which inputs it has."""
    inputs, recent, possible = _inputs(spec, file)
    size = min(ROWS_PER_SITE, TRAINING_ROWS // site_count)
    means = inputs.mean(axis=1, dtype=float)
    arrays: dict[str, Any] = {"means": means, "recent": recent}
    for flux, target in zip(FLUXES, setup.targets(file, spec.required), strict=True):
        rows = np.flatnonzero(possible & ~np.isnan(target))
        rows = setup.random(site, flux).choice(rows, min(size, len(rows)), replace=False)
        arrays[flux] = np.vstack([inputs[:, rows], target[rows]]).T
    np.savez(setup.file(site, "npz"), **arrays)
    return ~np.isnan(means)


def fit_and_predict(
    spec: Learner, setup: Setup, teachers: Sequence[str], pupils: Sites, known: NDArray
) -> Iterator[tuple[str, Series]]:
    samples = [dict(np.load(setup.file(site, "npz"))) for site in teachers]
    models = {}
    for flux in FLUXES:
        rows = np.concatenate([sample[flux] for sample in samples])
        if len(rows) < MIN_ROWS:
            continue
        used = np.flatnonzero(known & ~np.isnan(rows[:, :-1]).all(axis=0))
        fit = _fit_forest if spec.kind == "RF" else _fit_boosting
        models[flux] = fit(rows, used, samples, flux, setup)
    for site, file in pupils.items():
        inputs, _, possible = _inputs(spec, file)
        yield site, {
            flux: np.where(possible, _predict(model, inputs, used), np.nan)
            for flux, (model, used) in models.items()
        }  # fmt: skip


def _fit_forest(
    rows: NDArray, used: NDArray, samples: Sequence[Series], flux: str, setup: Setup
) -> tuple[Any, NDArray]:
    forest = RandomForestRegressor(
        n_estimators=32,
        max_features=0.34,
        max_samples=0.2 if len(rows) > 5_000 else None,
        min_samples_leaf=5,
        random_state=setup.library_seed(flux),
    )
    return forest.fit(rows[:, used], rows[:, -1]), used


def _fit_boosting(
    rows: NDArray, used: NDArray, samples: Sequence[Series], flux: str, setup: Setup
) -> tuple[Any, NDArray]:
    if flux == "NEE" and len(samples) < MANY_SITES:
        # Among few sites, long memories mostly serve to recognise a site and recall its uptake.
        used = used[used < samples[0]["recent"]]
    # Noise as large as the differences between sites keeps a tree from telling them apart.
    spread = np.nanstd([sample["means"][used] for sample in samples], axis=0)
    noise = setup.random(flux, "blur").standard_normal((len(rows), len(used)))
    blurred = rows[:, used] + noise * (BLUR * spread / np.sqrt(len(samples)))
    boosting = HistGradientBoostingRegressor(
        # Losses and NME are judged by absolute error, and towers have outliers.
        loss="absolute_error",
        max_iter=100,
        learning_rate=0.08,
        max_leaf_nodes=24,
        min_samples_leaf=min(40, len(rows) // 10),
        max_features=0.25,
        max_bins=127,
        early_stopping=False,
        random_state=setup.library_seed(flux),
    )
    return boosting.fit(blurred, rows[:, -1]), used


def _predict(model: Any, inputs: NDArray, used: NDArray) -> NDArray:
    starts = range(0, inputs.shape[1], BLOCK)
    return np.concatenate([model.predict(inputs[used, i : i + BLOCK].T.copy()) for i in starts])
