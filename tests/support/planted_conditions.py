"""Faults planted in a region of two drivers."""

import numpy as np

from lsm_duck.core.variables import PAPER_LIMITS

FAULTS = ("bias", "noise", "scale")


def random_region(weather, counted, generator):
    """A corner or band of two drivers that holds 3 to 20 % of the `counted` timesteps."""
    while True:
        inside = counted.copy()
        for driver in generator.choice(list(PAPER_LIMITS), 2, replace=False):
            width = generator.uniform(0.12, 0.6)
            start = generator.choice([0, 1 - width, generator.uniform(0.05, 0.95 - width)])
            low, high = np.nanquantile(weather[driver], [start, min(start + width, 1)])
            inside &= (weather[driver] <= high) & ((weather[driver] > low) | (start == 0))
        if 0.03 < inside.sum() / counted.sum() < 0.2:
            return inside


def with_fault(values, inside, kind, size, generator):
    """`size` is the spread of the model's errors."""
    faulty = {
        "bias": values + generator.choice([-2.5, 2.5]) * size,
        "noise": values + 3 * size * generator.normal(size=len(values)),
        "scale": values * 2.5,
    }
    return np.where(inside, faulty[kind], values)


def overlap(found, planted):
    return (found & planted).sum() / (found | planted).sum()


def meets(weather, found):
    return eval(" & ".join(f"({part})" for part in found.predicate.split(" and ")), {}, weather)
