"""The random forest and gradient boosting."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lsm_duck.empirical.names import Learner
from lsm_duck.empirical.sites import Setup, SiteFile, Sites
from lsm_duck.empirical.tree_inputs import boosting_inputs, forest_inputs, read_forcing
from lsm_duck.lake.series import read_series, write_simulation
from lsm_duck.variables import FLUXES

TRAINING_ROWS = 100_000
ROWS_PER_SITE = 3_000
MIN_ROWS = 50
BLOCK = 16_384


def _inputs(spec: Learner, file: SiteFile) -> tuple[list[str], NDArray, NDArray]:
    series, possible = read_forcing(spec, file)
    derive = forest_inputs if spec.kind == "RF" else boosting_inputs
    sources, columns = zip(
        *((s, c.astype(np.float32)) for s, c in derive(series, file.step)), strict=True
    )
    return list(sources), np.stack(columns), possible


def prepare(spec: Learner, setup: Setup, site: str, file: SiteFile, site_count: int) -> None:
    sources, inputs, possible = _inputs(spec, file)
    size = min(ROWS_PER_SITE, TRAINING_ROWS // site_count)
    arrays: dict[str, Any] = {"sources": sources}
    for flux, target in zip(FLUXES, setup.targets(file, spec.required), strict=True):
        rows = np.flatnonzero(possible & ~np.isnan(target))
        rows = setup.random(site, flux).choice(rows, min(size, len(rows)), replace=False)
        arrays[flux] = np.vstack([inputs[:, rows], target[rows]]).T
    np.savez(setup.file(site, "npz"), **arrays)


def fit_and_predict(
    spec: Learner,
    setup: Setup,
    teachers: Sequence[str],
    pupils: Sites,
    without: Sequence[str],
    outputs: Mapping[str, Path],
) -> dict[str, list[str]]:
    from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor

    samples = [dict(np.load(setup.file(site, "npz"))) for site in teachers]
    used = np.flatnonzero(~np.isin(samples[0]["sources"], without))
    models = {}
    for flux in FLUXES:
        rows = np.concatenate([sample[flux] for sample in samples])
        if len(rows) >= MIN_ROWS:
            seed = setup.library_seed(flux)
            if spec.kind == "RF":
                model = RandomForestRegressor(
                    24, min_samples_leaf=10, max_features=0.4, max_samples=0.3, random_state=seed
                )
            else:
                model = HistGradientBoostingRegressor(
                    max_iter=60, early_stopping=False, random_state=seed
                )
            models[flux] = model.fit(rows[:, used], rows[:, -1])
    if not models:
        return {}
    for site, file in pupils.items():
        _, inputs, possible = _inputs(spec, file)
        blocks = [inputs[used, i : i + BLOCK].T.copy() for i in range(0, file.rows, BLOCK)]
        fluxes = {
            flux: np.where(possible, np.concatenate([model.predict(b) for b in blocks]), np.nan)
            for flux, model in models.items()
        }
        write_simulation(outputs[site], read_series(file.path, ["time"])["time"], fluxes)
    return {site: list(models) for site in pupils}
