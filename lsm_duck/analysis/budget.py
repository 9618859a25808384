"""The error budget: a mean squared error by time scale, and by energy. And the daily peak."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lsm_duck.analysis.contest import SiteRows

TIME_SCALES = ("bias", "seasonal", "daily", "diurnal", "rest")
ENERGY, ENERGY_PARTS = "Qle+Qh", ("available", "partition")
MINUTES_A_DAY = 1440
# With fewer steps a day, a peak cannot be timed.
LEAST_STEPS_A_DAY = 4


class Part(NamedTuple):
    """A row of `error_budget`."""

    flux: str
    site: str
    component: str
    n: int
    mse: float
    best_mse: float


class Peak(NamedTuple):
    """A row of `daily_peaks`."""

    flux: str
    site: str
    n: int
    observed_hour: float
    simulated_hour: float
    lag_minutes: float


def time_scales(time: NDArray[np.datetime64], errors: NDArray[np.float64]) -> NDArray[np.float64]:
    """For each row of `errors`, the mean square of each of `TIME_SCALES`. `time` is in order.

    The bias is the mean of the error. The seasonal part is its mean in each month, less the bias,
    and the daily part its mean on each day, less the month's. The diurnal part is the mean, at each
    time of day in each month, of what the days' means leave. The rest completes the mean square.
    """
    day, minute = np.divmod(time.astype("M8[m]").view(np.int64), MINUTES_A_DAY)
    day_starts, day_n = _runs(day)
    month_starts, month_days = _runs(day[day_starts].astype("M8[D]").astype("M8[M]").view(np.int64))
    month_n = np.add.reduceat(day_n, month_starts)
    slot = np.repeat(np.arange(len(month_n)) * MINUTES_A_DAY, month_n) + minute
    slot_n = np.bincount(slot)
    parts = []
    for error in errors:
        by_day = np.add.reduceat(error, day_starts) / day_n
        by_month = np.add.reduceat(by_day * day_n, month_starts) / month_n
        by_slot = np.bincount(slot, error - by_day.repeat(day_n)) / np.maximum(slot_n, 1)
        bias = error.mean()
        squares = [
            bias**2 * len(time),
            month_n @ (by_month - bias) ** 2,
            day_n @ (by_day - by_month.repeat(month_days)) ** 2,
            slot_n @ by_slot**2,
        ]
        parts.append([*squares, error @ error - sum(squares)])
    return np.array(parts) / len(time)


def _runs(values: NDArray[np.int64]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Where each run of equal values starts, and its length."""
    starts = np.flatnonzero(np.diff(values, prepend=values[0] - 1))
    return starts, np.diff(starts, append=len(values))


def energy_parts(latent: NDArray[np.float64], sensible: NDArray[np.float64]) -> NDArray[np.float64]:
    """For each row of errors p and q, the means of the parts of p² + q² = (p+q)²/2 + (p-q)²/2."""
    return np.stack([((latent + sign * sensible) ** 2).mean(axis=1) / 2 for sign in (1, -1)], 1)


def peak_hours(time: NDArray[np.datetime64], series: NDArray) -> NDArray[np.float64] | None:
    """For each row, the hour at which a 24-hour wave fitted to its mean day is furthest from zero
    in daylight. None unless the times of day are evenly spread over the whole day."""
    minute = time.astype("M8[m]").view(np.int64) % MINUTES_A_DAY
    counts = np.bincount(minute)
    minutes = np.flatnonzero(counts)
    step = MINUTES_A_DAY / len(minutes)
    if len(minutes) < LEAST_STEPS_A_DAY or (np.diff(minutes) != step).any():
        return None
    mean_days = np.array([np.bincount(minute, row)[minutes] for row in series]) / counts[minutes]
    waves = mean_days @ np.exp(2j * np.pi * (minutes + step / 2) / MINUTES_A_DAY)
    # A flux that is negative by day, as NEE is, peaks at its trough. The first row decides.
    waves *= -1 if waves[0].real > 0 else 1
    return np.angle(waves) * 12 / np.pi % 24


def site_budget(rows: SiteRows) -> Iterator[Part]:
    def parts(flux: str, names: tuple[str, ...], n: int, means: NDArray) -> Iterator[Part]:
        for name, own, best in zip(names, means[0], means[1:].mean(axis=0), strict=True):
            yield Part(flux, rows.site.name, name, n, float(own), float(best))

    fluxes = rows.contest.fluxes
    for flux in fluxes:
        if len(time := rows.column("time")[rows.series(flux).counted]):
            errors = rows.series(flux).errors()
            yield from parts(flux, TIME_SCALES, len(time), time_scales(time, errors))
    if {"Qle", "Qh"} <= {*rows.contest.settings.analysis.fluxes} and {"Qle", "Qh"} & {*fluxes}:
        heat = rows.series("Qle"), rows.series("Qh")
        if (both := heat[0].counted & heat[1].counted).any():
            means = energy_parts(*(each._replace(counted=both).errors() for each in heat))
            yield from parts(ENERGY, ENERGY_PARTS, int(both.sum()), means)


def site_peaks(rows: SiteRows) -> Iterator[Peak]:
    for flux in rows.contest.fluxes:
        stacked, counted = rows.series(flux)
        time = rows.column("time")[counted]
        if len(time) and (hours := peak_hours(time, stacked[:2, counted])) is not None:
            observed, simulated = hours.tolist()
            lag = 60 * ((simulated - observed + 12) % 24 - 12)
            yield Peak(flux, rows.site.name, len(time), observed, simulated, lag)
