"""Means over longer steps, such as days. A step counts only if none of its parts is missing."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from lsm_duck.core.errors import UserError
from lsm_duck.core.findings import Finding, finding
from lsm_duck.core.variables import FLUXES
from lsm_duck.ingest.formats.clock import show_span
from lsm_duck.ingest.records import Axis, Tower
from lsm_duck.ingest.time.placing import mean_of_parts


def whole_steps(tower: Tower, step: int) -> Axis:
    """Those that lie wholly within the tower's record. They begin at midnight."""
    start = -(-tower.axis.start // step) * step
    if (length := (tower.axis.end - start) // step) < 1:
        raise UserError(f"{tower.site}: its record holds no whole step of {show_span(step)}.")
    return Axis(start, step, length)


def average(values: NDArray, fine: Axis, coarse: Axis) -> NDArray[np.float32]:
    parts, skipped = coarse.step // fine.step, -((fine.start - coarse.start) // fine.step)
    return mean_of_parts(values[skipped:][: coarse.length * parts].reshape(-1, parts))


def average_tower(tower: Tower, step: int, measured_pct: float = 100) -> Tower:
    """A mean is measured if at least `measured_pct` of its parts are."""
    axis = whole_steps(tower, step)
    values = {name: average(own, tower.axis, axis) for name, own in tower.values.items()}
    measured = {
        name: (average(own, tower.axis, axis) >= np.float32(measured_pct / 100))
        & ~np.isnan(values[name])
        for name, own in tower.measured.items()
    }
    info = tower.info | {"step_seconds": step}
    findings = [*tower.findings, *_thinned(tower, values, step)]
    return Tower(tower.site, axis.times(), values, measured, info, findings)


def _thinned(tower: Tower, means: dict[str, NDArray], step: int) -> Iterator[Finding]:
    """Scattered gaps, as in a tower that is not gap-filled, leave hardly a whole day."""
    for flux in filter(FLUXES.__contains__, means):
        had, kept = (np.mean(~np.isnan(own[flux])) for own in (tower.values, means))
        if kept < had / 2:
            count = np.count_nonzero(~np.isnan(means[flux]))
            message = (
                f"{flux} has {had:.0%} of its values, but only {count:,} of {len(means[flux]):,} "
                f"steps of {show_span(step)} have no gap, and only those are scored."
            )
            share = float(1 - kept / had)
            yield finding(
                "warning", message, site=tower.site, variable=flux, cause="thinned", share=share
            )
