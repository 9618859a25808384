"""Linear and cluster models, leaving out one site at a time without refitting.

Least squares needs only X'X and X'y. These are summed for each cluster over all sites, and a
site's model is solved from the totals less that site's own sums.
"""

from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lsm_duck.core.compiling import compiled
from lsm_duck.core.empirical_models import Regression
from lsm_duck.core.jobs import Runner
from lsm_duck.empirical.clusters import REGIONS, Clusters, nearest, read_features
from lsm_duck.empirical.coverage import Gaps, too_sparse, unused_inputs
from lsm_duck.empirical.features import feature_rows, has_all, read_inputs
from lsm_duck.empirical.sites import (
    Columns,
    Setup,
    SiteFile,
    Sites,
    folds,
    twin_groups,
    write_predictions,
)

# The penalty on slopes in standardised inputs, within a cluster.
RIDGE = 100.0
# In standard deviations from the mean.
USUAL_REACH = 3.0
# A cluster needs this many training rows for each coefficient.
ROWS_PER_COEFFICIENT = 3
# Per row: enough to settle a constant or repeated input, too little to change a plain fit.
JITTER = 1e-11
# Sums are added in these batches whatever the number of workers, so rounding never varies.
BATCHES = 16
# Timesteps that are copied at once, to spare memory at a long site.
ROWS_AT_ONCE = 100_000


class Fit(NamedTuple):
    spec: Regression
    clusters: Clusters
    setup: Setup

    @property
    def totals_file(self) -> Path:
        return self.setup.scratch / "totals.npy"


class Variant(NamedTuple):
    """A model without the optional inputs that its `pupils` lack."""

    title: str
    spec: Regression
    teachers: Sites
    pupils: frozenset[str]


def variants(name: str, spec: Regression, sites: Sites, gaps: Gaps) -> Iterator[Variant]:
    unused = unused_inputs(spec, sites, gaps)
    for lacking in sorted(set(unused.values())):
        own = spec.without(lacking)
        teachers = {s: f for s, f in sites.items() if not too_sparse(own.optional, gaps[s])}
        pupils = frozenset(site for site in teachers if unused[site] == lacking)
        yield Variant(" without ".join((name, *lacking)), own, teachers, pupils)


def train_regression(
    variant: Variant, clusters: Clusters, outputs: Mapping[str, Path], setup: Setup, run: Runner
) -> dict[str, list[str]]:
    """Write each pupil's predictions, and return the fluxes predicted there."""
    fit = Fit(variant.spec, clusters, setup)
    sum_sites(variant.title, fit, variant.teachers, run)
    jobs = [
        partial(predict_batch, fit, batch, own)
        for batch in folds(variant.teachers, BATCHES)
        if (own := {site: outputs[site] for site in batch if site in variant.pupils})
    ]
    done = run(f"{variant.title}: predicting", jobs)
    return {site: fluxes for batch in done for site, fluxes in batch.items()}


def sum_sites(title: str, fit: Fit, sites: Sites, run: Runner) -> None:
    jobs = [partial(sum_batch, fit, batch) for batch in folds(sites, BATCHES)]
    np.save(fit.totals_file, sum(map(np.load, run(f"{title}: fitting", jobs))))


def sum_batch(fit: Fit, sites: Sites) -> Path:
    """Save these sites' sums. Labels are kept, so that exactly the same sums are taken off."""
    total: NDArray | int = 0
    for site, file in sites.items():
        design = fit.clusters.standardise(read_features(fit.spec, file))
        labels = nearest(fit.clusters.centres, design)
        np.save(fit.setup.file(site, "labels.npy"), labels)
        total = total + _site_sums(fit, file, design, labels)
    path = fit.setup.file(min(sites), "sums.npy")
    np.save(path, total)
    return path


def _site_sums(fit: Fit, file: SiteFile, design: NDArray, labels: NDArray) -> NDArray:
    """For each flux and cluster, Z'Z of the training rows, where Z is [1, inputs, flux]."""
    count, width = len(fit.clusters.centres), len(design) + 1
    sums = np.zeros((len(fit.setup.fluxes), count, width, width))
    complete = ~np.isnan(design).any(axis=0)
    targets = fit.setup.targets(file, fit.spec.required + fit.spec.optional)
    for flux_sums, target in zip(sums, targets, strict=True):
        rows = np.flatnonzero(complete & ~np.isnan(target))
        _add_products(design, target, rows, labels, np.empty(width), flux_sums)
    return sums + np.tril(sums, -1).swapaxes(-1, -2)


@compiled
def _add_products(
    design: NDArray, target: NDArray, rows: NDArray, labels: NDArray, z: NDArray, sums: NDArray
) -> None:
    """Only the lower triangle, since Z'Z is symmetric."""
    for row in rows:
        for i in range(len(design)):
            z[i] = design[i, row]
        z[-1], cluster = target[row], np.uint16(labels[row])
        for i in range(len(z)):
            for j in range(i + 1):
                sums[cluster, i, j] += z[i] * z[j]


def predict_batch(fit: Fit, sites: Sites, outputs: Mapping[str, Path]) -> dict[str, list[str]]:
    """For the sites that have `outputs`. Their twins among `sites` are left out with them."""
    due = {s: f for twins in twin_groups(sites) if twins.keys() & outputs for s, f in twins.items()}
    wanted = ((site, fluxes) for site, fluxes in predictions(fit, due) if site in outputs)
    return write_predictions(wanted, sites, outputs, fit.setup)


def predictions(fit: Fit, sites: Sites) -> Iterator[tuple[str, Columns]]:
    """Each site with the fluxes that the other sites can teach."""
    totals = np.load(fit.totals_file)
    for twins in twin_groups(sites):
        others, inputs = totals, {}
        for site, file in twins.items():
            series = read_inputs(fit.spec, file)
            design = fit.clusters.standardise(feature_rows(fit.spec.features, series, file.step))
            labels = np.load(fit.setup.file(site, "labels.npy"))
            others = others - _site_sums(fit, file, design, labels)
            inputs[site] = design, labels, has_all(series, _needed_now(fit.spec))
        for site, (design, labels, possible) in inputs.items():
            fluxes = {
                flux: np.where(possible, _predict(fit, sums, design, labels), np.nan)
                for flux, sums in zip(fit.setup.fluxes, others, strict=True)
                if sums[:, 0, 0].sum() >= ROWS_PER_COEFFICIENT * len(design)
            }
            yield site, fluxes


def _needed_now(spec: Regression) -> list[str]:
    """A window can be filled in, but not the present weather."""
    now = [feature.variable for feature in spec.features if feature.kind != "mean"]
    return now or list(spec.required)


def _predict(fit: Fit, sums: NDArray, design: NDArray, labels: NDArray) -> NDArray:
    pooled = sums.sum(axis=0)
    enough = sums[:, 0, 0] >= ROWS_PER_COEFFICIENT * len(design)
    if not enough.any():
        # With so little data, one regression on all of it stands in for every cluster.
        sums, enough = np.broadcast_to(pooled, sums.shape), ~enough

    # Timesteps with an incomplete window, or in a thin cluster, are placed again.
    again = np.flatnonzero(np.isnan(design).any(axis=0) | ~enough[labels])
    labels = (np.cumsum(enough) - 1).take(labels)
    training_mean = pooled[0, :-1] / pooled[0, 0]
    for rows in np.array_split(again, len(again) // ROWS_AT_ONCE + 1):
        filled = np.where(np.isnan(design[:, rows]), training_mean[:, None], design[:, rows])
        labels[rows] = nearest(fit.clusters.centres[enough], filled)

    if fit.spec.clusters is None:
        coefficients = _solve(sums)
    else:
        # Where a cluster's own rows say little about a slope, it falls back on its region's.
        regions = fit.clusters.regions
        regional = np.stack([sums[regions == region].sum(axis=0) for region in range(REGIONS)])
        # A region without rows is never used, but must be solvable.
        regional[:, 0, 0] = regional[:, 0, 0].clip(1)
        pull = RIDGE * _solve(regional, RIDGE)[regions[enough], 1:]
        coefficients = _solve(sums[enough], _penalties(design, labels, enough.sum()), pull)
    values = np.empty(len(labels))
    _apply(np.ascontiguousarray(coefficients), labels, design, training_mean, values)
    return values


@compiled
def _apply(
    coefficients: NDArray, labels: NDArray, design: NDArray, stand_ins: NDArray, values: NDArray
) -> None:
    for row in range(len(values)):
        total, cluster = 0.0, np.uint16(labels[row])
        for i in range(len(design)):
            x = design[i, row]
            total += coefficients[cluster, i] * (stand_ins[i] if np.isnan(x) else x)
        values[row] = total


def _penalties(design: NDArray, labels: NDArray, count: int) -> NDArray:
    """The ridge for each cluster and slope, stiffer where the slope must carry a long way.

    A cloudburst lies a hundred standard deviations out, where a slope learnt from drizzle would
    give thousands of W/m2.
    """
    reach = np.full((count, len(design) - 1), USUAL_REACH)
    for column, feature in zip(reach.T, design[1:], strict=True):
        far = np.flatnonzero(np.abs(feature) > USUAL_REACH)
        np.maximum.at(column, labels[far], np.abs(feature[far]))
    return RIDGE * (reach / USUAL_REACH) ** 2


def _solve(sums: NDArray, penalties: NDArray | float = 0, pull: NDArray | float = 0) -> NDArray:
    """Cluster by coefficient. The intercept is not penalised."""
    gram, moments = sums[:, :-1, :-1].copy(), sums[:, :-1, -1].copy()
    slopes = np.arange(1, gram.shape[1])
    gram[:, slopes, slopes] += penalties + JITTER * gram[:, :1, 0]
    moments[:, slopes] += pull
    return np.linalg.solve(gram, moments[..., None])[..., 0]
