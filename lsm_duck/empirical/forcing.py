"""One site's forcing as the trees and the LSTM see it. Nothing here reads a flux.

Trees cannot multiply two inputs or keep a running balance, so gradient boosting is handed a few
rough physical indices. Their constants need only be plausible: the fit supplies the rest.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from lsm_duck.core.compiling import compiled
from lsm_duck.core.empirical_models import Learner
from lsm_duck.core.variables import DAY, HOUR
from lsm_duck.empirical.features import bridged, has_all, read_inputs
from lsm_duck.empirical.sites import Columns, SiteFile
from lsm_duck.lake.series import read_series

STEFAN_BOLTZMANN = 5.67e-8
SOLAR_CONSTANT, AXIAL_TILT, YEAR = 1361, 0.409, int(365.2425 * DAY)
# The sine of an elevation below which clearness means nothing.
LOW_SUN = 0.05
WATTS_PER_MM_A_DAY = 28.4
BUCKETS_MM = (10, 50, 200)
# The indices take these where a site lacks the variable.
TYPICAL_NET_LONGWAVE, TYPICAL_WIND = -70.0, 2.5

Inputs = Iterator[tuple[str, NDArray]]


def read_forcing(spec: Learner, file: SiteFile) -> tuple[Columns, NDArray]:
    """The forcing with its gaps bridged, and the timesteps that have every required variable."""
    series = read_inputs(spec, file)
    return {name: bridged(name, v) for name, v in series.items()}, has_all(series, spec.required)


def fading_mean(values: NDArray, seconds: float, step: int) -> NDArray:
    """An exponentially weighted mean, started from the level of the record's beginning."""
    start = values[: int(4 * seconds / step) + 1].mean(dtype=float)
    means = np.array(values, np.float32)
    _fade(means, np.exp(-step / seconds), start)
    return means


@compiled
def _fade(values: NDArray, keep: float, mean: float) -> None:
    for index in range(len(values)):
        mean = keep * mean + (1 - keep) * values[index]
        values[index] = mean


def daily_means(values: NDArray, step: int) -> NDArray:
    """Over each 24 hours from the record's start; the last day may be short."""
    starts = np.flatnonzero(np.diff(day_numbers(len(values), step), prepend=-1))
    return np.add.reduceat(values, starts, dtype=float) / np.diff(starts, append=len(values))


def day_numbers(rows: int, step: int) -> NDArray:
    return np.arange(0, rows * step, step) // DAY


def recent_inputs(series: Columns, step: int) -> Inputs:
    """The present weather, what it could drive, and the last few hours."""
    yield from series.items()
    swdown, tair, qair = series["SWdown"], series["Tair"], series["Qair"]
    radiation, demand = _radiation_and_demand(series)
    yield "net radiation", radiation
    yield "demand", demand
    yield "canopy demand", demand * _cover(series)
    yield "light use", _light_use(series)
    yield "brightening", swdown - fading_mean(swdown, 2 * HOUR, step)
    yield "warming", tair - fading_mean(tair, 6 * HOUR, step)
    yield "moistening", qair - fading_mean(qair, 6 * HOUR, step)


def sun_inputs(swdown: NDArray, file: SiteFile) -> Inputs:
    """Where the sun stands, and how much of its light comes through."""
    seconds = read_series(file.path, ["time"])["time"].view(np.int64) // 1000 + file.step // 2
    clock = (seconds % DAY).astype(np.float32) * (2 * np.pi / DAY)
    # Noon is taken from the light itself, so that neither longitude nor time zone is needed.
    noon = np.arctan2(*((swdown * turn(clock)).sum(dtype=float) for turn in (np.sin, np.cos)))
    hour = clock - float(noon)
    yield "hour angle", hour - 2 * np.pi * np.round(hour / (2 * np.pi))
    yield "change of light", np.diff(swdown, prepend=swdown[0]) * (HOUR / file.step)

    latitude = file.info.get("latitude")
    latitude = np.float32(np.nan if latitude is None else np.radians(latitude))
    # The winter solstice of the north comes ten days before the year begins.
    season = ((seconds + 10 * DAY) % YEAR).astype(np.float32) * (2 * np.pi / YEAR)
    tilt = -AXIAL_TILT * np.cos(season)
    height = np.sin(latitude) * np.sin(tilt) + np.cos(latitude) * np.cos(tilt) * np.cos(hour)
    yield "sun's height", height
    yield "clearness", swdown * (height > LOW_SUN) / (SOLAR_CONSTANT * height.clip(LOW_SUN))


def memory_inputs(series: Columns, step: int) -> Inputs:
    """The past days to months, and the water that they would have left in the soil."""
    for name, windows in (
        ("SWdown", (7, 30)),
        ("Tair", (7, 30)),
        ("VPD", (7, 30)),
        ("RH", (1, 7, 30)),
        ("Precip", (0.1, 1, 5, 20, 60)),
    ):
        for days in windows:
            yield f"{name} over {days} days", fading_mean(series[name], days * DAY, step)
    lai = series["LAI"]
    yield "greenness", lai / (lai.max() + 0.01)
    yield "greening", (lai - fading_mean(lai, 20 * DAY, step)) / (lai.mean() + 0.01)

    radiation, demand = _radiation_and_demand(series)
    rain_mm = daily_means(series["Precip"], step) * DAY
    demand_mm = daily_means(demand, step) / WATTS_PER_MM_A_DAY
    day = day_numbers(len(lai), step)
    levels = [_bucket(rain_mm, demand_mm, size)[day] for size in BUCKETS_MM]
    for size, level in zip(BUCKETS_MM, levels, strict=True):
        yield f"{size} mm bucket", level
    wetness = np.mean(levels, axis=0)
    yield "wetness", wetness
    yield "evaporation", demand * wetness
    yield "evaporative share", (share := np.sqrt(_cover(series) * wetness))
    yield "heating", radiation - demand * share


def _radiation_and_demand(series: Columns) -> tuple[NDArray, NDArray]:
    """Net radiation, and a Penman-like potential evaporation, in W/m2."""
    tair = series["Tair"]
    longwave = series["LWdown"] - STEFAN_BOLTZMANN * np.square(np.square(tair))
    radiation = 0.8 * series["SWdown"] + np.nan_to_num(longwave, nan=TYPICAL_NET_LONGWAVE)
    radiative_share = np.clip(0.4 + 0.0135 * (tair - 273.15), 0.1, 0.9)
    drying = series["VPD"] * (4 + 2 * np.nan_to_num(series["Wind"], nan=TYPICAL_WIND))
    return radiation, radiative_share * radiation.clip(0) + (1 - radiative_share) * drying


def _cover(series: Columns) -> NDArray:
    return 1 - np.exp(-0.6 * series["LAI"].clip(0))


def _light_use(series: Columns) -> NDArray:
    light = series["SWdown"].clip(0)
    return _cover(series) * light / (light + 400) / (1 + series["VPD"].clip(0) / 25)


def _bucket(rain_mm: NDArray, demand_mm: NDArray, size: float) -> NDArray:
    """How full a bucket is as each day begins, after a spin-up on the first year."""
    days = list(
        zip(rain_mm.clip(0).tolist(), np.exp(-demand_mm.clip(0) / size).tolist(), strict=True)
    )
    water, levels = size / 2, []
    for rain, kept in days[:365] + days:
        levels.append(water)
        water = min(water + rain, size) * kept
    return np.where(np.isnan(rain_mm), np.nan, levels[-len(days) :]).astype(np.float32) / size
