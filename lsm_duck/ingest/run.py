"""One model's output at one site, brought to the tower's time axis."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lsm_duck.catalog.lines import flow
from lsm_duck.catalog.spec import Source
from lsm_duck.core.variables import DEFAULT_FLUXES, UNITS
from lsm_duck.ingest.checks.evidence import WILD, weigh
from lsm_duck.ingest.formats.numbers import LARGEST
from lsm_duck.ingest.records import Run, Tower
from lsm_duck.ingest.series import Series, degrees_apart, read_series
from lsm_duck.ingest.subject import Subject
from lsm_duck.ingest.time.clock import DAY, HOUR, show_span, show_time
from lsm_duck.ingest.time.placing import Axis, place, sample_rows
from lsm_duck.ingest.time.stamps import FIRST_STAMP, SUNLIGHT, settle


def read_run(
    model: str,
    tower: Tower,
    files: tuple[Path, ...],
    source: Source,
    fluxes: tuple[str, ...] = DEFAULT_FLUXES,
) -> Run:
    subject = Subject(model, tower.site, source)
    series = read_series(files, subject, tuple(dict.fromkeys((*fluxes, "Qle", "Qh"))), ("SWdown",))
    if series is None:
        subject.note("info", f"{files[0].name} has no rows for {tower.site}.")
        return _absent(subject)
    start = int(tower.time[0].astype("datetime64[s]").astype(np.int64))
    axis = Axis(start, tower.info["step_seconds"], len(tower.time))
    _check_step(series, axis, subject)
    if (apart := degrees_apart(series.facts, tower.info) or 0) > 1:
        subject.note("warning", f"{series.path.name} lies {apart:.1f} degrees from the tower.")
    series, settled = settle(series, tower, axis, subject)
    first, last = settled.placement.span(series)
    if last <= axis.start or first >= axis.end:
        subject.note(
            "warning",
            f"{series.path.name} runs from {show_time(first)} to {show_time(last)}, outside the "
            f"tower's {show_time(axis.start)} to {show_time(axis.end)}.",
        )
        return _absent(subject)
    if outside := (max(axis.start - first, 0) + max(last - axis.end, 0)) // series.step:
        subject.note("info", f"{outside:,} steps outside the tower's record are not used.")

    placed = {
        flux: place(series, flux, settled.placement, axis)
        for flux in fluxes
        if flux in series.values
    }
    wild = {flux: _inspect(placed, flux, subject) for flux in list(placed)}
    compared = dict(placed)
    if "SWdown" in series.values and settled.basis != SUNLIGHT:
        compared["SWdown"] = place(series, "SWdown", settled.placement, axis)
    rows = sample_rows(tower.time, *((time - axis.start) // axis.step for time in (first, last)))
    evidence: dict[str, Any] = weigh(compared, tower.values, axis, rows)
    for flux in placed:
        sign, factor, _ = series.applied[flux]
        evidence[flux] |= {"sign": sign, "factor": factor, "wild": wild[flux]}
        if evidence[flux].get("corr") == 1 and evidence[flux]["spread"] == 1:
            _note_copy(flux, placed[flux][rows], tower.values[flux][rows], subject)
    evidence |= {
        "file": series.path.name,
        "step": series.step,
        "days": (min(last, axis.end) - max(first, axis.start)) / DAY,
        "stamp": settled.placement.stamp,
        "settled": settled.basis not in (None, FIRST_STAMP),
        "starts_with_tower": settled.basis == FIRST_STAMP,
        "shift": settled.placement.shift / HOUR,
        "displaced": settled.displaced and settled.displaced / HOUR,
        "unsplit": not (source.names_site(tower.site) or "split_by_site" in series.facts),
    }
    return Run(placed, evidence, subject.findings)


def _absent(subject: Subject) -> Run:
    """The model lacks the site; the reason is kept in case it lacks them all."""
    reason = " ".join(found["message"] for found in subject.findings if not found["variable"])
    return Run({}, {"absent": reason}, subject.findings)


def _note_copy(flux: str, modelled: NDArray, observed: NDArray, subject: Subject) -> None:
    """Output often carries the observed flux beside the modelled one, under the plainer name."""
    if not (np.abs(modelled - observed) > 0.01).any():
        advice = f"If the model's own is under another name, give that as `{flux}`."
        subject.note("warning", f"{flux} is a copy of the observed one. {advice}", flux)


def _check_step(series: Series, axis: Axis, subject: Subject) -> None:
    if axis.step % series.step:
        common = show_span(int(np.lcm(axis.step, series.step)))
        here = flow({subject.site: common})
        raise subject.refusal(
            series.path,
            f"its step is {show_span(series.step)} and the tower's is {show_span(axis.step)}. "
            "Values are never repeated or interpolated, so average the tower and all models to "
            f"the coarser step. Under `observations`, write:\n  step: {here}"
            f"\nor, for every site:\n  step: {common}",
        )
    if axis.step > series.step:
        steps = f"{show_span(series.step)} to the tower's {show_span(axis.step)}"
        subject.note("info", f"Averaged from a step of {steps}.")


def _inspect(fluxes: dict[str, NDArray], flux: str, subject: Subject) -> float:
    """Report gaps and wild values, drop an empty flux, and return the share that is wild."""
    values, limit = fluxes[flux], WILD[flux]
    if -limit <= values.min() and values.max() <= limit:
        return 0.0
    count = len(values) - np.count_nonzero(np.isnan(values))
    if not count:
        del fluxes[flux]
        subject.note("warning", f"{flux} has no value within the tower's record.", flux)
        return 0.0
    if count < len(values):
        subject.note("info", f"{flux} covers {count:,} of {len(values):,} steps.", flux)
    size = np.abs(values)
    wild = np.count_nonzero(size > limit)
    if wild:
        worst = values[np.nanargmax(size)]
        held = f" Larger values are held at {LARGEST:g}." * bool(abs(worst) >= LARGEST)
        if np.count_nonzero(values == worst) == wild > 1:
            held += " They are all the same: if that means missing, list it under `fill`."
        subject.note(
            "warning",
            f"Unstable run? {wild:,} values of {flux} ({wild / count:.1%}) lie beyond "
            f"±{limit:,g} {UNITS[flux]}, as far as {worst:.2g}. They are kept, and count against "
            f"the model.{held}",
            flux,
        )
    return float(wild / count)
