"""What the towers show without any model: correlations, and the fluxes' distributions."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lsm_duck.core.empirical_models import LETTERS, Feature, parse_features
from lsm_duck.empirical.experiments.designs import CORRELATED
from lsm_duck.empirical.experiments.trials import scored_fluxes
from lsm_duck.empirical.features import feature_rows
from lsm_duck.empirical.sites import SiteFile, Sites
from lsm_duck.lake.series import read_series

HISTOGRAM_BINS = 40
# A variance this small beside the mean square is rounding, not variation.
CONSTANT = 1e-11


def correlations(sites: Sites, fluxes: Sequence[str]) -> pl.DataFrame:
    """Each pair over the timesteps that have both, so an absent input costs the others nothing."""
    names = (*fluxes, *CORRELATED)
    by_site = [_pair_sums(sites[site], fluxes) for site in sorted(sites)]
    n, sums, squares, products = np.sum(by_site, axis=0)
    spreads = n * squares - sums**2
    spreads[spreads <= CONSTANT * n * squares] = np.nan
    values = ((n * products - sums * sums.T) / np.sqrt(spreads * spreads.T)).clip(-1, 1)
    x, y = np.indices(n.shape).reshape(2, -1)
    return pl.DataFrame(
        {
            "x": np.take(names, x),
            "y": np.take(names, y),
            "x_position": x + 1,
            "y_position": y + 1,
            "correlation": values.ravel(),
            "n": n.ravel().astype(int),
        }
    ).fill_nan(None)


def _pair_sums(file: SiteFile, fluxes: Sequence[str]) -> NDArray:
    """For each pair: the count, and the sums of the first, of its square and of the product."""
    features = [*map(Feature, fluxes), *(parse_features(name)[0] for name in CORRELATED)]
    variables = [*fluxes, *LETTERS.values()]
    series = read_series(file.path, [*variables, *(f"{name}_measured" for name in variables)])
    rows = feature_rows(features, series, file.step)
    known = ~np.isnan(rows)
    for flags, feature in zip(known, features, strict=True):
        # A lagged mean spans gap-filled values, as in training.
        if feature.kind != "mean":
            flags &= series[f"{feature.variable}_measured"]
    rows[~known] = 0
    weights = known.astype(float)
    return np.stack([weights @ weights.T, rows @ weights.T, rows**2 @ weights.T, rows @ rows.T])


def flux_distributions(sites: Sites, fluxes: Sequence[str], measured_only: bool) -> pl.DataFrame:
    rows = []
    for site in sorted(sites):
        for flux, series in scored_fluxes(sites[site], fluxes, measured_only).items():
            values = series[~np.isnan(series)].astype(float)
            if len(values):
                low, high = np.percentile(values, [5, 95])
                counts, edges = np.histogram(values, HISTOGRAM_BINS, (low, high))
                densities, mean = counts / len(values) / np.diff(edges), values.mean()
                middles = (edges[:-1] + edges[1:]) / 2
                rows += [(site, flux, *row, mean) for row in zip(middles, densities, strict=True)]
    return pl.DataFrame(rows, ["site", "flux", "value", "density", "site_mean"], orient="row")
