"""The random forest and gradient boosting, one model for each flux."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor

from lsm_duck.core.empirical_models import Learner
from lsm_duck.core.variables import FLUXES
from lsm_duck.empirical.forcing import memory_inputs, read_forcing, recent_inputs
from lsm_duck.empirical.sites import MANY_SITES, Columns, Setup, SiteFile, Sites

# Skill at a new site grows with the number of sites, hardly with more rows from each.
TRAINING_ROWS = 150_000
ROWS_PER_SITE = 2_500
ROWS_PER_TREE = 7_000
MIN_ROWS = 50
# Times the spread of the sites' means, over the square root of their number.
BLUR, CARBON_BLUR = 1.0, 2.0
# These say more about which site it is than about its heat fluxes.
MINOR = ("Psurf", "CO2air")
# Rows are predicted in blocks that stay in the processor's cache.
BLOCK = 32_768


def _inputs(spec: Learner, file: SiteFile) -> tuple[Columns, list[str], NDArray]:
    """The inputs; the names of those that are recent; where a prediction is possible."""
    series, possible = read_forcing(spec, file)
    if spec.kind == "RF":
        return series, list(series), possible
    recent = dict(recent_inputs(series, file.step))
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
        fit = _fit_forest if spec.kind == "RF" else _fit_boosting
        models[flux] = fit(rows, used, samples, flux, setup)
    for site, file in pupils.items():
        inputs, _, possible = _inputs(spec, file)
        yield site, {
            flux: np.where(possible, _predict(model, inputs, used), np.nan)
            for flux, (model, used) in models.items()
        }  # fmt: skip


def _fit_forest(
    rows: NDArray, used: NDArray, samples: Sequence[Columns], flux: str, setup: Setup
) -> tuple[Any, NDArray]:
    forest = RandomForestRegressor(
        n_estimators=32,
        max_features=0.34,
        max_samples=min(len(rows), ROWS_PER_TREE),
        min_samples_leaf=5,
        random_state=setup.library_seed(flux),
    )
    return forest.fit(rows[:, used], rows[:, -1]), used


def _fit_boosting(
    rows: NDArray, used: NDArray, samples: Sequence[Columns], flux: str, setup: Setup
) -> tuple[Any, NDArray]:
    carbon = FLUXES[flux].unit == FLUXES["NEE"].unit
    # Among few sites, some inputs mostly serve to recognise a site and recall its fluxes.
    if len(samples) < MANY_SITES:
        names = samples[0]["names"][used]
        useful = np.isin(names, samples[0]["recent"]) if carbon else ~np.isin(names, MINOR)
        used = used[useful]
    # Against the same fault, inputs get noise on the scale of the differences between sites.
    spread = np.nanstd([sample["means"][used] for sample in samples], axis=0)
    noise = setup.random(flux, "blur").standard_normal((len(rows), len(used)))
    inputs = rows[:, used] + noise * (
        (CARBON_BLUR if carbon else BLUR) * spread / np.sqrt(len(samples))
    )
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
    return boosting.fit(inputs, rows[:, -1]), used


def _predict(model: Any, inputs: Columns, used: NDArray) -> NDArray:
    columns = [values for index, values in enumerate(inputs.values()) if index in used]
    blocks = (slice(start, start + BLOCK) for start in range(0, len(columns[0]), BLOCK))
    return np.concatenate(
        [model.predict(np.column_stack([values[rows] for values in columns])) for rows in blocks]
    )
