"""A toy land surface: a big leaf, Penman-Monteith evaporation and one bucket of soil water."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lsm_duck.synthetic.weather import STEPS_PER_DAY, Columns, saturation_hpa

PSYCHROMETRIC = 0.66  # hPa/K
AIR_HEAT = 1200.0  # J/m3/K
MM_PER_DAY = 86400 / 2.45e6  # of evaporation, for each W/m2


class Land(NamedTuple):
    leaf_conductance: float = 0.005  # m/s
    bucket_mm: float = 220.0
    # The share of its evaporation that goes on when the bucket is empty.
    wilted: float = 0.0
    light_use: float = 7.0
    # Stomata are half shut at this VPD.
    half_shut_hpa: float = 14.0
    # Evaporation that the bucket does not pay for, in W/m2 for each hPa of VPD above 25.
    dry_air_leak: float = 0.0
    # The share of the night's radiation deficit that still air takes from the ground instead.
    calm_night_decoupling: float = 0.85


def simulate(land: Land, weather: Columns) -> Columns:
    """The fluxes alone."""
    return run(land, weather)[0]


def run(land: Land, weather: Columns) -> tuple[Columns, NDArray]:
    """The fluxes, and how full the bucket is, from 0 to 1."""
    sun, tair, vpd, wind, lai = (weather[n] for n in ("SWdown", "Tair", "VPD", "Wind", "LAI"))
    available = 0.9 * (0.82 * sun + weather["LWdown"] - 5.67e-8 * tair**4)
    aerodynamic = 0.004 + 0.007 * wind
    stomata = sun / (sun + 150) / (1 + vpd / land.half_shut_hpa)
    slope = saturation_hpa(tair + 0.5) - saturation_hpa(tair - 0.5)
    demand = slope * available.clip(0) + AIR_HEAT * vpd * aerodynamic
    surface = land.leaf_conductance * lai * stomata + 0.0004
    unstressed = demand / (slope + PSYCHROMETRIC * (1 + aerodynamic / surface))

    wetness = _soil_wetness(land, unstressed, weather["Precip"])
    water = _water_stress(land, wetness)
    latent = water * unstressed + land.dry_air_leak * (vpd - 25).clip(0)
    decoupled = land.calm_night_decoupling * np.exp(-((wind / 2.2) ** 2)) * (available < 0)
    warmth = np.exp(-(((tair - 296) / 17) ** 2))
    uptake = land.light_use * lai * sun / (sun + 450) * warmth * water / (1 + vpd / 40)
    respiration = (0.7 + 0.4 * lai) * 1.7 ** ((tair - 288) / 10) * (0.4 + 0.6 * water)
    sensible = (available - latent) * (1 - decoupled)
    return {"Qle": latent, "Qh": sensible, "NEE": respiration - uptake}, wetness


def _water_stress(land: Land, wetness: NDArray | float) -> NDArray:
    """The share of its evaporation that the soil allows."""
    return np.clip(2 * np.asarray(wetness), land.wilted, 1.0)


def _soil_wetness(land: Land, unstressed: NDArray, precipitation: NDArray) -> NDArray:
    """The bucket is stepped daily, after one pass as spin-up."""
    demands = unstressed.reshape(-1, STEPS_PER_DAY).mean(axis=1) * MM_PER_DAY
    rains = precipitation.reshape(-1, STEPS_PER_DAY).mean(axis=1) * 86400
    stored, wetness = land.bucket_mm / 2, []
    for demand, rain in [*zip(demands, rains, strict=True)] * 2:
        wetness.append(stored / land.bucket_mm)
        used = _water_stress(land, wetness[-1]) * demand
        stored = min(land.bucket_mm, max(0.0, stored + rain - used))
    return np.repeat(wetness[len(demands) :], STEPS_PER_DAY)
