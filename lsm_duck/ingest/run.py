"""One model's output at one site, brought to the tower's time axis and checked."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from lsm_duck.catalog.lines import flow
from lsm_duck.catalog.spec import Source
from lsm_duck.core.findings import Finding
from lsm_duck.core.variables import DAY, DEFAULT_FLUXES, FLUXES, HEAT
from lsm_duck.ingest.averaging import average, average_tower, whole_steps
from lsm_duck.ingest.checks import run_timing
from lsm_duck.ingest.checks.evidence import Evidence, FluxEvidence, StampReading
from lsm_duck.ingest.checks.measures import measure, wild_limit
from lsm_duck.ingest.checks.placeholders import leave_out_fills, leave_out_still_values
from lsm_duck.ingest.formats.clock import show_span, show_time
from lsm_duck.ingest.formats.numbers import LARGEST
from lsm_duck.ingest.records import Axis, Tower
from lsm_duck.ingest.series import Opener, Series, Values, degrees_apart, open_file, read_series
from lsm_duck.ingest.subject import Subject
from lsm_duck.ingest.time.placing import place, sample_rows
from lsm_duck.ingest.time.stamps import FIRST_STAMP, Settled, settle

# Wild values are a warning from this share of a run, or from this many times their limit.
WORRYING_SHARE, WORRYING_SIZE = 0.001, 5


@dataclass
class Run:
    """One model's output at one site, row-aligned with the tower."""

    # Only the fluxes that have a value somewhere.
    fluxes: dict[str, NDArray[np.float32]]
    # What the guards weigh over all of the model's sites.
    evidence: Evidence
    findings: list[Finding] = field(default_factory=list)
    # None if the run has no flux.
    timing: StampReading | None = None


def read_run(
    model: str,
    tower: Tower,
    files: tuple[Path, ...],
    source: Source,
    fluxes: tuple[str, ...] = DEFAULT_FLUXES,
    opener: Opener = open_file,
    check: bool = True,
    daily: bool = False,
) -> Run:
    """Without `check`, the values are only brought to the tower's times and units.

    With `daily`, the run is checked at its own step, and then averaged to the tower's whole days.
    """
    subject = Subject(model, tower.site, source)
    # The heat fluxes show a run's timing, so they are read even if they are not scored.
    wanted = tuple(dict.fromkeys((*fluxes, *HEAT)))
    series = read_series(files, subject, wanted, ("SWdown",), opener=opener)
    if series is None:
        subject.note("info", f"{files[0].name} has no rows for {tower.site}.")
        return _absent(files[0], subject)
    if daily and tower.axis.step % series.step:
        tower = average_tower(tower, int(np.lcm(tower.axis.step, series.step)))
    axis = tower.axis
    _check_step(series, axis, subject)
    if check:
        leave_out_fills(series.values, subject)
    series, settled = settle(series, tower, subject)
    first, last = settled.placement.span(series)
    if last <= axis.start or first >= axis.end:
        subject.note(
            "warning",
            f"{series.path.name} runs from {show_time(first)} to {show_time(last)}, outside the "
            f"tower's {show_time(axis.start)} to {show_time(axis.end)}.",
            cause="period",
            share=1,
        )
        return _absent(series.path, subject)
    if outside := (max(axis.start - first, 0) + max(last - axis.end, 0)) // series.step:
        subject.note("info", f"{outside:,} steps outside the tower's record are not used.")

    placed = {name: place(series, name, settled.placement, axis) for name in series.values}
    sunlight = placed.pop("SWdown", None)
    for flux in filter(lambda flux: np.isnan(np.fmax.reduce(placed[flux])), list(placed)):
        del placed[flux]
        advice = f"If the model does not simulate it, `{flux}: none` in its entry says so."
        message = f"{flux} has no value within the tower's record. {advice}"
        subject.note("warning" if flux in fluxes else "info", message, flux, "empty", 1)
    if check:
        leave_out_still_values(placed, tower.values["SWdown"], axis.step, subject)
    placed = {flux: v for flux, v in placed.items() if not np.isnan(np.fmax.reduce(v))}
    if not placed:
        return _absent(series.path, subject)
    evidence = Evidence(file=series.path.name, fluxes={})
    scored = {flux: placed[flux] for flux in fluxes if flux in placed}
    if check:
        evidence = _weigh(placed, sunlight, series, settled, tower, subject)
        for flux, values in scored.items():
            _describe(flux, values, tower.values[flux], evidence["fluxes"][flux], subject)
    if daily:
        scored = _daily_means(scored, tower, subject)
    stamp, shift = settled.placement.stamp, int(settled.placement.shift)
    timing = StampReading(
        stamp=stamp, shift=shift, step=series.step, zone=series.zone or 0, noleap=series.noleap
    )
    return Run(scored, evidence, subject.findings, timing if scored else None)


def _daily_means(fluxes: Values, tower: Tower, subject: Subject) -> Values:
    days = whole_steps(tower, DAY)
    means = {flux: average(values, tower.axis, days) for flux, values in fluxes.items()}
    for flux in [flux for flux, values in means.items() if np.isnan(values).all()]:
        del means[flux]
        subject.note("warning", f"{flux} has no day without a gap.", flux, "no whole day", 1)
    return means


def _weigh(
    placed: Values,
    sunlight: NDArray | None,
    series: Series,
    settled: Settled,
    tower: Tower,
    subject: Subject,
) -> Evidence:
    unseen = np.full(tower.axis.length, np.nan, np.float32)
    measures = {
        flux: measure(
            flux, values, tower.values.get(flux, unseen), tower.axis.step, series.applied[flux]
        )
        for flux, values in placed.items()
    }
    evidence = Evidence(file=series.path.name, fluxes=measures)
    _add_file_evidence(evidence, series, settled, subject)
    proved = _add_timing_evidence(evidence, placed, sunlight, tower, settled)
    if not proved and (apart := degrees_apart(series.facts, tower.info) or 0) > 1:
        message = f"{series.path.name} lies {apart:.1f} degrees from the tower."
        subject.note("warning", message, cause="place")
    return evidence


def _absent(file: Path, subject: Subject) -> Run:
    """The model lacks the site; the reason is kept in case it lacks them all."""
    reason = " ".join(dict.fromkeys(found["message"] for found in subject.findings[-3:]))
    evidence = Evidence(file=file.name, fluxes={}, absent=reason, near_names=subject.near_names)
    return Run({}, evidence, subject.findings)


def _check_step(series: Series, axis: Axis, subject: Subject) -> None:
    if series.step == DAY != axis.step:
        problem = "is daily output. To score all models by their daily means, write under"
        raise subject.refusal(series.path, f"{problem} `observations`:\n  step: 1d")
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


def _add_file_evidence(
    evidence: Evidence, series: Series, settled: Settled, subject: Subject
) -> None:
    if not (subject.source.names_site(subject.site) or "split_by_site" in series.facts):
        evidence["unsplit"] = True
    if series.model and (companions := series.model.companions):
        evidence["companions"] = {f: c for f, c in companions.items() if f not in series.values}
    if settled.basis in (None, FIRST_STAMP):
        evidence["unproved_start"] = settled.basis == FIRST_STAMP
    elif not settled.placement.shift:
        evidence["shown_stamp"] = settled.placement.stamp


def _add_timing_evidence(
    evidence: Evidence, fluxes: Values, sunlight: NDArray | None, tower: Tower, settled: Settled
) -> bool:
    """Returns whether the run's SWdown is the tower's all through: then it is never doubted."""
    if sunlight is not None:
        proved, fault = run_timing.check_sunlight(sunlight, fluxes, tower, settled)
        if fault:
            evidence["foreign_sunlight"] = fault
        # An interpolated copy fits two readings of the stamps, and the axis may tell them apart.
        if proved and not settled.by_edges:
            return True
    if fault := run_timing.check_fluxes(fluxes, evidence["fluxes"], tower, settled):
        evidence["out_of_time"] = fault
    return False


def _describe(
    flux: str, values: NDArray, observed: NDArray, measures: FluxEvidence, subject: Subject
) -> None:
    """Report gaps, wild values, and a flux that is the tower's own."""
    count = len(values) - np.count_nonzero(np.isnan(values))
    if count < len(values):
        subject.note("info", f"{flux} covers {count:,} of {len(values):,} steps.", flux)
    if share := measures["wild"]:
        worst, limit = values[np.nanargmax(np.abs(values))], wild_limit(flux)
        worrying = share > WORRYING_SHARE or abs(worst) > WORRYING_SIZE * limit
        held = f" Larger values are cut down to {LARGEST:g}." * bool(abs(worst) >= LARGEST)
        subject.note(
            "warning" if worrying else "info",
            f"{'The run looks unstable: ' * bool(worrying)}{flux} lies beyond ±{limit:,g} "
            f"{FLUXES[flux].unit} at {round(share * count):,} of {count:,} steps ({share:.1%}), "
            f"as far as {worst:.3g}. They are kept, and count against the model.{held}",
            flux,
            "unstable",
            share,
        )
    rows = sample_rows(values, 0, len(values))
    if (
        measures.get("correlation") == 1
        and not (np.abs(values[rows] - observed[rows]) > 0.01).any()
    ):
        # Output often carries the observed flux beside the modelled one, under the plainer name.
        advice = f"If the model's own is under another name, give that as `{flux}`."
        subject.note("warning", f"{flux} is a copy of the observed one. {advice}", flux, "copy", 1)
