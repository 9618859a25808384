"""Standardising and clustering the inputs. Only forcing is read, so one clustering serves all."""

import warnings
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lsm_duck.core.empirical_models import Regression
from lsm_duck.empirical.features import feature_rows, read_inputs
from lsm_duck.empirical.sites import Setup, SiteFile, Sites

SAMPLE_PER_CLUSTER = 50
MIN_SAMPLE = 5_000
ITERATIONS = 10
REGIONS = 16
# Distances are taken in blocks that stay in the processor's cache.
BLOCK_DISTANCES = 1 << 17


class Clusters(NamedTuple):
    mean: NDArray
    scale: NDArray
    # Cluster by standardised feature.
    centres: NDArray
    # For each cluster, the group of neighbouring clusters that it belongs to.
    regions: NDArray

    def standardise(self, features: NDArray) -> NDArray:
        """A row of ones for the intercept, then the standardised features."""
        design = np.empty((len(features) + 1, features.shape[1]))
        design[0] = 1
        np.subtract(features, self.mean[:, None], out=design[1:])
        design[1:] *= 1 / self.scale[:, None]
        return design


def read_features(spec: Regression, file: SiteFile) -> NDArray:
    return feature_rows(spec.features, read_inputs(spec, file), file.step)


def find_clusters(spec: Regression, sites: Sites, setup: Setup) -> Clusters | None:
    """None if no timestep anywhere has all the inputs."""
    count = spec.clusters or 1
    sample = _sample(spec, sites, max(MIN_SAMPLE, SAMPLE_PER_CLUSTER * count), setup)
    if not len(sample):
        return None
    mean, spread = sample.mean(axis=0), sample.std(axis=0)
    scale = np.where(np.ptp(sample, axis=0) > 0, spread, 1.0)
    if count == 1:
        return Clusters(mean, scale, np.zeros((1, len(mean))), np.zeros(1, int))
    points = ((sample - mean) / scale).astype(np.float32)
    centres, _ = _k_means(points, count, setup.library_seed("clusters"))
    _, regions = _k_means(centres, REGIONS, setup.library_seed("regions"))
    return Clusters(mean, scale, centres, regions)


def _sample(spec: Regression, sites: Sites, size: int, setup: Setup) -> NDArray:
    """About `size` complete timesteps, each site giving in proportion to its length."""
    share = size / sum(file.rows for file in sites.values())
    parts = []
    for site, file in sorted(sites.items()):
        features = read_features(spec, file)
        complete = np.flatnonzero(~np.isnan(features).any(axis=0))
        wanted = min(len(complete), int(np.ceil(share * file.rows)))
        parts.append(features[:, setup.random(site).choice(complete, wanted, replace=False)].T)
    return np.concatenate(parts)


def _k_means(points: NDArray, count: int, seed: int) -> tuple[NDArray, NDArray]:
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning
    from threadpoolctl import threadpool_limits

    # Random starts follow the data's density; k-means++ would spend clusters on rare outliers.
    model = KMeans(
        min(count, len(points)), init="random", n_init=1, max_iter=ITERATIONS, random_state=seed
    )
    # Threads would add in a varying order. Repeated points only leave some clusters empty.
    with (
        threadpool_limits(1),
        warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
    ):
        return model.fit(points).cluster_centers_, model.labels_


def nearest(centres: NDArray, design: NDArray) -> NDArray:
    """The nearest centre to each column of a standardised design."""
    labels = np.zeros(design.shape[1], np.int16)
    if len(centres) == 1:
        return labels
    # |x - c|^2 is |x|^2, which is the same for every centre, plus |c|^2 - 2 x.c.
    weights = np.vstack([(centres**2).sum(axis=1), -2 * centres.T]).astype(np.float32)
    block = max(64, BLOCK_DISTANCES // len(centres))
    for start in range(0, len(labels), block):
        points = design[:, start : start + block].astype(np.float32).T
        labels[start : start + block] = (points @ weights).argmin(axis=1)
    return labels
