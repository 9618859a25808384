"""The error budget: a mean squared error by time scale, and by energy. And the daily peak."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lsm_duck.analysis.contest import SiteRows
from lsm_duck.core.variables import DAY, HOUR

TIME_SCALES = ("bias", "seasonal", "daily", "diurnal", "rest")
ENERGY, ENERGY_PARTS = "Qle+Qh", ("available", "partition")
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


class Days:
    """A site's regular timesteps, laid out as a row for each day and a column for each step."""

    def __init__(self, time: NDArray[np.datetime64], step_seconds: int) -> None:
        first = time[0].astype("M8[D]")
        since_midnight = int((time[0] - first) / np.timedelta64(1, "s"))
        self._per_day, self._lead = DAY // step_seconds, since_midnight // step_seconds
        months = np.arange(first, time[-1].astype("M8[D]") + 1).astype("M8[M]")
        _, self.month_starts, self.month = np.unique(months, True, True)
        starts = since_midnight % step_seconds + step_seconds * np.arange(self._per_day)
        # The middle of each column's step.
        self.hours = (starts + step_seconds / 2) / HOUR

    def of(self, series: NDArray) -> NDArray[np.float64]:
        """Zeros fill the first and the last day."""
        if spare := len(self.month) * self._per_day - series.shape[-1]:
            series = np.pad(
                series, [*[(0, 0)] * (series.ndim - 1), (self._lead, spare - self._lead)]
            )
        return series.astype(np.float64, copy=False).reshape(*series.shape[:-1], -1, self._per_day)

    def monthly(self, values: NDArray) -> NDArray:
        """Each month's sum of the rows."""
        return np.add.reduceat(values, self.month_starts)


def time_scales(days: Days, counted: NDArray[np.bool_], errors: NDArray) -> NDArray[np.float64]:
    """For each row of `errors`, which is 0 unless `counted`, the mean square of each time scale.

    The bias is the mean of the error. The seasonal part is its mean in each month, less the bias,
    and the daily part its mean on each day, less the month's. The diurnal part is the mean, at each
    time of day in each month, of what the days' means leave. The rest completes the mean square.
    """
    steps = days.of(counted)
    day_n, slot_n = np.einsum("ds->d", steps), days.monthly(steps)
    month_n, n = days.monthly(day_n), day_n.sum()
    parts = []
    for error in days.of(errors):
        day_sums = np.einsum("ds->d", error)
        bias, by_day = day_sums.sum() / n, day_sums / day_n.clip(1)
        by_month = days.monthly(day_sums) / month_n.clip(1)
        by_slot = days.monthly(error - steps * by_day[:, None]) / slot_n.clip(1)
        squares = [
            n * bias**2,
            month_n @ (by_month - bias) ** 2,
            day_n @ (by_day - by_month[days.month]) ** 2,
            np.vdot(slot_n, by_slot**2),
        ]
        parts.append([*squares, np.vdot(error, error) - sum(squares)])
    return np.array(parts) / n


def energy_parts(latent: NDArray[np.float64], sensible: NDArray[np.float64]) -> NDArray[np.float64]:
    """For each row of errors p and q, the sums of the parts of p² + q² = (p+q)²/2 + (p-q)²/2."""
    return np.stack([np.vecdot(x, x) / 2 for x in (latent + sensible, latent - sensible)], 1)


def peak_hours(days: Days, counted: NDArray[np.bool_], series: NDArray) -> NDArray | None:
    """For each row, the hour at which a 24-hour wave fitted to its mean day is furthest from zero
    in daylight. None if a row has no such wave, or unless the counted times of day are evenly
    spread over the whole day."""
    counts = days.of(counted).sum(axis=0)
    steps = np.flatnonzero(counts)
    if len(steps) < LEAST_STEPS_A_DAY or (np.diff(steps) != len(counts) / len(steps)).any():
        return None
    mean_days = days.of(np.where(counted, series, 0)).sum(axis=1)[:, steps] / counts[steps]
    waves = mean_days @ np.exp(1j * np.pi * days.hours[steps] / 12)
    # The angle of a flat day's wave would be that of its rounding errors.
    if (np.abs(waves) <= 1e-9 * np.abs(mean_days).sum(axis=1)).any():
        return None
    # A flux that is negative by day, as NEE is, peaks at its trough. The first row decides.
    waves *= -1 if waves[0].real > 0 else 1
    return np.angle(waves) * 12 / np.pi % 24


def site_accounts(rows: SiteRows) -> tuple[list[Part], list[Peak]]:
    days = Days(rows.column("time"), rows.site.place.step_seconds)
    return [*_site_budget(rows, days)], [*_site_peaks(rows, days)]


def _site_budget(rows: SiteRows, days: Days) -> Iterator[Part]:
    def parts(flux: str, names: tuple[str, ...], n: int, means: NDArray) -> Iterator[Part]:
        for name, own, best in zip(names, means[0], means[1:].mean(axis=0), strict=True):
            yield Part(flux, rows.site.name, name, n, float(own), float(best))

    fluxes = rows.contest.fluxes
    for flux in fluxes:
        series = rows.series(flux)
        if n := int(np.count_nonzero(series.counted)):
            yield from parts(flux, TIME_SCALES, n, time_scales(days, series.counted, series.errors))
    if {"Qle", "Qh"} <= {*rows.contest.settings.analysis.fluxes} and {"Qle", "Qh"} & {*fluxes}:
        latent, sensible = rows.series("Qle"), rows.series("Qh")
        if n := int(np.count_nonzero(both := latent.counted & sensible.counted)):
            errors = (
                each.errors if np.array_equal(each.counted, both) else each.errors * both
                for each in (latent, sensible)
            )
            yield from parts(ENERGY, ENERGY_PARTS, n, energy_parts(*errors) / n)


def _site_peaks(rows: SiteRows, days: Days) -> Iterator[Peak]:
    for flux in rows.contest.fluxes:
        series = rows.series(flux)
        if (hours := peak_hours(days, series.counted, series.stacked[:2])) is not None:
            observed, simulated = hours.tolist()
            lag = 60 * ((simulated - observed + 12) % 24 - 12)
            n = int(np.count_nonzero(series.counted))
            yield Peak(flux, rows.site.name, n, observed, simulated, lag)
