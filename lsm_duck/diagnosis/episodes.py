"""Runs of consecutive timesteps that meet a condition."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lsm_duck.analysis.contest import SiteRows
from lsm_duck.diagnosis.results import Episode, Episodes
from lsm_duck.lake.database import select
from lsm_duck.lake.templates import render

WORST_SHOWN = 3
LONG_HOURS = 3
GAP_FILLED, IMPOSSIBLE = "mostly gap-filled", "impossible forcing"


class Runs(NamedTuple):
    """One site's."""

    steps: NDArray[np.intp]
    step_hours: float
    worst: list[Episode]


def impossible_forcing(rows: SiteRows) -> NDArray[np.bool_]:
    weather = rows.table(["Tair", "Qair", "VPD", "Psurf"])
    return select(render("diagnosis/impossible_forcing"), observations=weather)[0].to_numpy()


def site_runs(rows: SiteRows, flux: str, inside: NDArray, impossible: NDArray, sign: int) -> Runs:
    """`sign` is 1 to keep the episodes with most excess, and -1 for those with most gain."""
    step_seconds = rows.site.place.step_seconds
    series, step = rows.series(flux), np.timedelta64(step_seconds, "s")
    inside = inside & series.counted
    times = rows.column("time")[inside]
    starts = np.flatnonzero(np.diff(times, prepend=times[:1]) != step)
    steps = np.diff(starts, append=len(times))
    measured = rows.table([f"{flux}_measured"])[0].fill_null(True).to_numpy()
    error, excess, n_measured, n_impossible = (
        np.add.reduceat(values[inside], starts, dtype=np.float64)
        for values in (series.errors[0], series.excess, measured, impossible)
    )
    doubts = {GAP_FILLED: 2 * n_measured < steps, IMPOSSIBLE: n_impossible > 0}
    order = np.argsort(-sign * excess, kind="stable")
    sound = order[~np.logical_or(*doubts.values())[order]]
    worst = [
        Episode(
            rows.site.name,
            start=_minute(times[starts[run]]),
            end=_minute(times[starts[run]] + steps[run] * step),
            hours=float(steps[run] * step_seconds / 3600),
            mean_error=float(error[run] / steps[run]),
            excess=float(excess[run] / steps[run]),
            doubts=tuple(doubt for doubt, runs in doubts.items() if runs[run]),
        )
        for run in dict.fromkeys([*order[:WORST_SHOWN], *sound[:1]])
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
    worst = _worst((episode for site in sites for episode in site.worst), sign)
    return Episodes(pattern, len(steps), typical, lone_pct, worst)


def _worst(episodes: Iterable[Episode], sign: int) -> tuple[Episode, ...]:
    """A doubtful episode never leads, so there are none if all are doubtful."""
    ordered = sorted(episodes, key=lambda episode: -sign * episode.excess * episode.hours)
    if not (first := next((each for each in ordered if not each.doubts), None)):
        return ()
    return first, *[each for each in ordered if each is not first][: WORST_SHOWN - 1]


def _minute(time: np.datetime64) -> str:
    return str(np.datetime_as_string(time, "m")).replace("T", " ")
