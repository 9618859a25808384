"""Runs of consecutive timesteps that meet a condition."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lsm_duck.diagnosis.results import Episode, Episodes
from lsm_duck.diagnosis.tallies import Sums

WORST_SHOWN = 3
LONG_HOURS = 3


class Runs(NamedTuple):
    """One site's."""

    steps: NDArray[np.intp]
    step_hours: float
    worst: list[Episode]


def site_runs(
    site: str, time: NDArray, step_seconds: int, inside: NDArray[np.bool_], sums: Sums, sign: int
) -> Runs:
    """`sign` is 1 to keep the episodes with most excess, and -1 for those with most gain."""
    rows, step = np.flatnonzero(inside), np.timedelta64(step_seconds, "s")
    times = time[rows]
    starts = np.flatnonzero(np.diff(times, prepend=times[:1]) != step)
    steps = np.diff(starts, append=len(rows))
    error = np.add.reduceat(sums.error[rows], starts)
    excess = np.add.reduceat(sums.absolute[rows] - sums.reference_absolute[rows], starts)
    worst = [
        Episode(
            site,
            start=_minute(times[starts[run]]),
            end=_minute(times[starts[run]] + steps[run] * step),
            hours=float(steps[run] * step_seconds / 3600),
            mean_error=float(error[run] / steps[run]),
            excess=float(excess[run] / steps[run]),
        )
        for run in np.argsort(-sign * excess)[:WORST_SHOWN]
    ]
    return Runs(steps, step_seconds / 3600, worst)


def pool_runs(sites: Sequence[Runs], sign: int) -> Episodes:
    steps = np.concatenate([site.steps for site in sites])
    hours = np.concatenate([site.steps * site.step_hours for site in sites])
    typical = float(np.quantile(hours, 0.5, weights=steps, method="inverted_cdf"))
    lone_pct = float(100 * np.count_nonzero(steps == 1) / steps.sum())
    if lone_pct >= 50:
        pattern = "lone timesteps"
    else:
        pattern = "long episodes" if typical >= LONG_HOURS else "short episodes"
    worst = sorted(
        (episode for site in sites for episode in site.worst),
        key=lambda episode: -sign * episode.excess * episode.hours,
    )
    return Episodes(pattern, len(steps), typical, lone_pct, tuple(worst[:WORST_SHOWN]))


def _minute(time: np.datetime64) -> str:
    return str(np.datetime_as_string(time, "m")).replace("T", " ")
