"""What changes smoothly with the drivers."""

import numpy as np
from numpy.typing import NDArray

from lsm_duck.analysis.conditions.sample import LIGHTS, Sample


class Trend:
    """A weighted least-squares fit in each class of light: a level for each site, and a slope
    along the bins of each driver."""

    def __init__(self, sample: Sample, weight: NDArray[np.float64]) -> None:
        self._groups = sample.site_and_light
        self._share_of_group = weight / np.bincount(self._groups, weight).take(self._groups)
        drivers = np.array([self._less_levels(bins) for bins in sample.bins])
        self._lights = []
        for light in range(LIGHTS):
            rows = np.flatnonzero(sample.light == light)
            terms = drivers.take(rows, 1)
            weighted = terms * weight[rows]
            self._lights.append((rows, terms, np.linalg.pinv(weighted @ terms.T) @ weighted))

    def leaves(self, values: NDArray) -> NDArray[np.float64]:
        """`values`, less their trend."""
        rest = self._less_levels(values)
        for rows, terms, to_slopes in self._lights:
            rest[rows] -= to_slopes @ rest[rows] @ terms
        return rest

    def _less_levels(self, values: NDArray) -> NDArray[np.float64]:
        return values - np.bincount(self._groups, values * self._share_of_group).take(self._groups)
