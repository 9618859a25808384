"""What the trees see of one site. Nothing here reads a flux."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy.signal import lfilter

from lsm_duck.empirical.names import DAY, HOUR, Learner
from lsm_duck.empirical.sites import Series, SiteFile
from lsm_duck.lake.series import read_series

# An input, and the optional variable that it comes from ("" for none).
Input = tuple[str, NDArray]


def read_forcing(spec: Learner, file: SiteFile) -> tuple[Series, NDArray]:
    """The forcing with its gaps bridged, and the timesteps that have every required variable."""
    from lsm_duck.empirical.features import has_all

    series = read_series(file.path, spec.required + spec.optional)
    return {name: bridged(values) for name, values in series.items()}, has_all(
        series, spec.required
    )


def bridged(values: NDArray) -> NDArray:
    missing = np.isnan(values)
    if missing.all() or not missing.any():
        return values
    return np.where(missing, values[~missing].mean(), values)


def fading_mean(values: NDArray, seconds: float, step: int) -> NDArray:
    keep = np.exp(-step / seconds)
    start = values[: int(4 * seconds / step) + 1].mean(dtype=float)
    return lfilter([1 - keep], [1, -keep], values, zi=[keep * start])[0]


def forest_inputs(series: Series, step: int) -> Iterator[Input]:
    yield from series.items()


def boosting_inputs(series: Series, step: int) -> Iterator[Input]:
    yield from series.items()
    for name in ("SWdown", "Tair", "VPD", "Precip"):
        for seconds in (3 * HOUR, 2 * DAY, 20 * DAY):
            yield name, fading_mean(series[name], seconds, step)
