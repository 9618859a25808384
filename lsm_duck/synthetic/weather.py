"""A year of synthetic half-hourly weather."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.signal import lfilter

from lsm_duck.core.air import saturation_pa

STEPS_PER_DAY = 48
Columns = dict[str, NDArray[np.float64]]


class ToySite(NamedTuple):
    name: str
    latitude: float
    longitude: float
    igbp: str
    canopy_height: float
    mean_celsius: float
    # From 0, a desert, to 1, a rain forest.
    wetness: float
    peak_lai: float


def saturation_hpa(tair: NDArray) -> NDArray:
    return saturation_pa(tair) / 100


def make_weather(place: ToySite, days: int, generator: np.random.Generator) -> Columns:
    day = np.arange(days * STEPS_PER_DAY) / STEPS_PER_DAY

    def drift(memory_days: float) -> NDArray:
        """Noise of unit size that forgets itself over about this many days."""
        carried = np.exp(-1 / (memory_days * STEPS_PER_DAY))
        return lfilter([np.sqrt(1 - carried**2)], [1, -carried], generator.normal(size=len(day)))

    latitude = np.radians(place.latitude)
    declination = -0.409 * np.cos(2 * np.pi * (day + 10) / 365)
    hour_angle = 2 * np.pi * (day + 0.5 / STEPS_PER_DAY - 0.5)
    height = np.sin(latitude) * np.sin(declination)
    height += np.cos(latitude) * np.cos(declination) * np.cos(hour_angle)
    summer = -np.sign(latitude) * np.cos(2 * np.pi * (day - 20) / 365)
    afternoon = np.cos(hour_angle - 0.7)

    cloud = 1 / (1 + np.exp(1.4 - 2 * place.wetness - 1.6 * drift(0.8)))
    daily_mean = 273.15 + place.mean_celsius + 14 * abs(latitude) * summer + 3 * drift(4)
    tair = daily_mean + (8 - 4 * place.wetness) * (1.1 - 0.7 * cloud) * afternoon + 0.5 * drift(0.1)
    dew_point = daily_mean - np.abs(3 + 14 * (1 - place.wetness) * (1 - cloud) + 2.5 * drift(2))
    saturated = saturation_hpa(tair)
    vapour = np.minimum(saturation_hpa(dew_point), 0.99 * saturated)
    pressure = 985 + 6 * drift(3)
    raining = (cloud > 0.8) & (drift(0.1) > 0.5)
    return {
        "SWdown": 1120 * height.clip(0) ** 1.15 * (1 - 0.72 * cloud),
        "LWdown": (0.62 + 0.035 * np.sqrt(vapour) + 0.18 * cloud) * 5.67e-8 * tair**4,
        "Tair": tair,
        "Qair": 0.622 * vapour / (pressure - 0.378 * vapour),
        "VPD": saturated - vapour,
        "RH": 100 * vapour / saturated,
        "Precip": raining * generator.exponential(7e-4, len(day)),
        "Wind": np.exp(0.85 + 0.45 * drift(0.5) + 0.2 * drift(0.04) + 0.25 * afternoon),
        "Psurf": 100 * pressure,
        "CO2air": 405 - 4 * summer - 5 * afternoon + 3 * drift(0.3),
        "LAI": place.peak_lai * (0.7 + 0.3 * summer),
    }
