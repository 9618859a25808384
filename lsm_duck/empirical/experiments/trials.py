"""One model of a sweep: trained, scored and forgotten. Its predictions are never stored."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lsm_duck.core.empirical_models import Regression, parse_name
from lsm_duck.core.jobs import run_in_turn
from lsm_duck.empirical.clusters import find_clusters
from lsm_duck.empirical.coverage import NO_ROWS, Gaps, obstacle, usable_sites
from lsm_duck.empirical.regression import Fit, predictions, sum_sites
from lsm_duck.empirical.sites import Columns, Setup, SiteFile, Sites
from lsm_duck.lake.files import atomic
from lsm_duck.lake.series import read_series
from lsm_duck.metrics.definitions import metric_values
from lsm_duck.metrics.summariser import Summariser
from lsm_duck.metrics.summary import summary_frame

KEYS = dict.fromkeys(("model", "site", "flux"), pl.String)
# Timesteps, the same for every model, whose errors are kept for the greedy choice.
ERROR_SAMPLE = 20_000


def run_trial(
    name: str,
    sites: Sites,
    gaps: Gaps,
    setup: Setup,
    measured_only: bool,
    outputs: Sequence[Path],
) -> str | None:
    """Write the metrics and, given a second path, some errors. Or return why it cannot be done."""
    spec = parse_name(name)
    assert isinstance(spec, Regression)
    if failure := obstacle(spec, sites, gaps):
        return failure
    share = min(1, ERROR_SAMPLE / sum(file.rows for file in sites.values()))
    sampled = {site: _sample(site, sites[site], share, setup) for site in sorted(sites)}
    errors = {
        flux: {s: np.full(len(r), np.nan, "f4") for s, r in sampled.items()}
        for flux in setup.fluxes
    }
    rows = []
    usable = usable_sites(spec, sites, gaps)
    if not (clusters := find_clusters(spec, usable, setup)):
        return NO_ROWS
    with TemporaryDirectory(dir=setup.scratch) as scratch:
        fit = Fit(spec, clusters, replace(setup, scratch=Path(scratch)))
        sum_sites(name, fit, usable, run_in_turn)
        for site, fluxes in predictions(fit, usable):
            observed = scored_fluxes(sites[site], setup.fluxes, measured_only)
            for flux, values in fluxes.items():
                simulated = values.astype(np.float32)
                rows.append((name, site, flux, *Summariser(observed[flux]).summarise(simulated)[0]))
                errors[flux][site][:] = simulated[sampled[site]] - observed[flux][sampled[site]]
    if not rows:
        return NO_ROWS
    _write(outputs[0], metric_values(summary_frame(KEYS, rows), list(KEYS)))
    if len(outputs) > 1:
        columns = {flux: np.concatenate(list(parts.values())) for flux, parts in errors.items()}
        _write(outputs[1], pl.DataFrame(columns))
    return None


def scored_fluxes(file: SiteFile, fluxes: Sequence[str], measured_only: bool) -> Columns:
    """The observed fluxes, NaN at the timesteps that the catalog does not score."""
    series = read_series(file.path, fluxes)
    if not measured_only:
        return series
    flags = read_series(file.path, [f"{flux}_measured" for flux in fluxes])
    return {flux: np.where(flags[f"{flux}_measured"], series[flux], np.nan) for flux in fluxes}


def _sample(site: str, file: SiteFile, share: float, setup: Setup) -> NDArray:
    return setup.random(site, "errors").choice(file.rows, int(share * file.rows), replace=False)


def _write(path: Path, rows: pl.DataFrame) -> None:
    with atomic(path) as partial, partial.open("wb") as file:
        rows.write_parquet(file)
