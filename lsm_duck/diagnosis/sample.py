"""The timesteps on which conditions are sought and tested."""

from dataclasses import dataclass, fields, replace
from enum import Flag
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

# The size of a flux, and so of its errors, follows the sun. These split SWdown, in W/m2.
LIGHT_EDGES = (10, 200, 500)
LIGHTS = len(LIGHT_EDGES) + 1
# A narrow background is drawn towards the broader one as if by this many timesteps.
PRIOR_TIMESTEPS = 20
# One timestep outside a region speaks for at most this many inside it.
MOST_RELIANCE = 5
# Shares of the mean error: below the first a ratio is noise, below the second a change is none.
SMALL_ERROR, NO_CHANGE = 0.2, 0.001


class Strata(Flag):
    NONE = 0
    SITE = 1
    LIGHT = 2
    BOTH = 3


@dataclass(frozen=True)
class Sample:
    """Timesteps (last axis) of one flux, with a model's and its rivals' absolute errors."""

    site: NDArray[np.intp]
    week: NDArray[np.intp]
    light: NDArray[np.intp]
    # One row per driver.
    bins: NDArray[np.uint8]
    own: NDArray[np.float64]
    # One row per rival.
    rivals: NDArray[np.float64]

    def __len__(self) -> int:
        return len(self.site)

    def where(self, keep: NDArray[np.bool_]) -> "Sample":
        rows = np.flatnonzero(keep)
        return Sample(*(getattr(self, field.name).take(rows, -1) for field in fields(self)))

    def swapped(self) -> "Sample":
        """With the one rival in the model's place."""
        return replace(self, own=self.rivals[0], rivals=self.own[None])

    @cached_property
    def rival(self) -> NDArray[np.float64]:
        return self.rivals.mean(axis=0)

    @cached_property
    def log_ratio(self) -> NDArray[np.float64]:
        """Shows a fault on small night-time fluxes as well as on large ones."""
        small = SMALL_ERROR * min(self.own.mean(), self.rival.mean()) + 1e-9
        return np.log(self.own + small) - np.log(self.rivals + small).mean(axis=0)

    @cached_property
    def root_difference(self) -> NDArray[np.float64]:
        return np.sqrt(self.own) - np.sqrt(self.rivals).mean(axis=0)

    @cached_property
    def changed(self) -> NDArray[np.bool_]:
        return np.abs(self.own - self.rival) > NO_CHANGE * min(self.own.mean(), self.rival.mean())

    @cached_property
    def stratum(self) -> NDArray[np.intp]:
        return self.site * LIGHTS + self.light

    def sums(self, values: NDArray) -> NDArray:
        """By site (row) and light (column)."""
        size = (self.site.max() + 1) * LIGHTS
        return np.bincount(self.stratum, values, size).reshape(-1, LIGHTS)

    def centred(self, values: NDArray, outside: NDArray[np.bool_], strata: Strata) -> NDArray:
        """`values` minus their mean over the `outside` timesteps of the same `strata`."""
        sums, counts = self.sums(values * outside), self.sums(outside)
        return values - _background(sums, counts, strata).take(self.stratum)

    def reliance(self, inside: NDArray[np.bool_]) -> NDArray[np.float64]:
        """For each timestep outside, how many inside have their expected error set by it."""
        within, without = self.sums(inside), self.sums(~inside)
        at_site = within / (without + _prior(within))
        borrowed = (at_site * _prior(within)).sum(0) / (without.sum(0) + _prior(within.sum(0)))
        return (at_site + borrowed).take(self.stratum) * ~inside

    def expected_errors(self, inside: NDArray[np.bool_]) -> NDArray[np.float64]:
        """The model's errors if there were nothing special about `inside`, in four ways (rows).

        They are the rivals' errors as they are, or changed as they must be to match the model's
        elsewhere at the same site and in the same light: by an amount, a factor or a floor.
        """
        counts = self.sums(~inside), self.sums(inside)
        own, rival = (_mean_error(self.sums(e * ~inside), *counts) for e in (self.own, self.rival))
        here = self.sums(self.rival * inside) / np.maximum(counts[1], 1)
        # A constant bias hides in large errors and shows in small ones, much as cubes add.
        floor = np.cbrt(here**3 + np.maximum(own**3 - rival**3, 0)) - here
        factor = own / np.maximum(rival, np.finfo(np.float32).tiny)
        return np.stack(
            [
                self.rival,
                self.rival + (own - rival).take(self.stratum),
                self.rival * factor.take(self.stratum),
                self.rival + floor.take(self.stratum),
            ]
        )


def _background(sums: NDArray, counts: NDArray, strata: Strata) -> NDArray[np.float64]:
    """Means by site and light. Where timesteps are few, a broader mean fills in."""
    mean = np.full(sums.shape, sums.sum() / max(counts.sum(), 1))
    if Strata.LIGHT in strata:
        mean += (sums - counts * mean).sum(axis=0) / (counts.sum(axis=0) + PRIOR_TIMESTEPS)
    if Strata.SITE in strata:
        mean += ((sums - counts * mean).sum(axis=1) / (counts.sum(axis=1) + PRIOR_TIMESTEPS))[
            :, None
        ]
    if strata == Strata.BOTH:
        mean += (sums - counts * mean) / (counts + PRIOR_TIMESTEPS)
    return mean


def _prior(inside: NDArray) -> NDArray[np.float64]:
    return PRIOR_TIMESTEPS + inside / MOST_RELIANCE


def _mean_error(sums: NDArray, counts: NDArray, inside: NDArray) -> NDArray[np.float64]:
    """By site and light. A handful of timesteps must not speak for a multitude `inside`, so the
    same light at all sites fills in, and for that all lights."""
    mean = sums.sum() / max(counts.sum(), 1)
    for totals in ((sums.sum(0), counts.sum(0), inside.sum(0)), (sums, counts, inside)):
        prior = _prior(totals[2])
        mean = (totals[0] + prior * mean) / (totals[1] + prior)
    return mean
