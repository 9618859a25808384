"""What reading, training and binning had to say, and which of it stops a build."""

from collections.abc import Iterator

from lsm_duck.core.errors import UserError
from lsm_duck.core.findings import Finding, finding, gather
from lsm_duck.core.names import abridge, mentioned
from lsm_duck.core.variables import FORCING, OVERLAP_MINIMUM, UNITS
from lsm_duck.ingest.checks.guards import judge_model
from lsm_duck.ingest.checks.states import judge_states
from lsm_duck.ingest.checks.twins import judge_towers
from lsm_duck.pipeline.driver_findings import driver_findings
from lsm_duck.pipeline.session import Session

WITHOUT = {"benchmarks": "iNMV", "best": "losses"}
IN_GAPS = {
    "benchmarks": "It is scored on what it has. If that is under half of a model's timesteps, "
    "the site does not count towards that model's iNMV.",
    "best": "No losses are counted in its gaps.",
}


def all_findings(session: Session) -> list[Finding]:
    found = [*input_findings(session), *_training(session), *_role_gaps(session), *_clamps(session)]
    return gather([*found, *_idle_filters(session), *_daily(session), *driver_findings(session)])


def input_findings(session: Session) -> list[Finding]:
    """What was noticed in each file that has been read, and by the guards over all of them."""
    plan, store = session.plan, session.store
    towers = {site: session.tower(site) for site in plan.towers}
    found = [*plan.inputs.findings, *(f for note in towers.values() for f in note["findings"])]
    found += judge_towers({site: note["info"] for site, note in towers.items()})
    for model, runs in plan.runs.items():
        if all(map(store.is_done, runs.values())):
            notes = {site: store.note(step) for site, step in runs.items()}
            found += [f for note in notes.values() for f in note["findings"]]
            evidence = {site: note["evidence"] for site, note in notes.items()}
            found += judge_model(model, session.catalog.models[model], evidence, plan.fluxes)
        if model in plan.states and all(map(store.is_done, plan.states[model].values())):
            states = {site: note for site in runs if (note := session.states(model, site))}
            found += judge_states(model, session.catalog.models[model], states)
    return found


def stop_at_input_errors(session: Session) -> None:
    if errors := [f["message"] for f in input_findings(session) if f["severity"] == "error"]:
        raise UserError("\n\n".join(errors))


def stop_at_training_errors(session: Session) -> None:
    """A default that cannot be trained is left out. One that the catalog names must be had."""
    for name, step in session.plan.trained.items():
        is_needed = name in session.catalog.named and step in session.wanted
        if is_needed and (failure := session.store.note(step)["failure"]):
            raise UserError(
                f"{name} cannot be trained: {failure}. Give it files under `models`, or take it "
                "out of `benchmarks`, `best` and `empirical`."
            )


def _daily(session: Session) -> Iterator[Finding]:
    if not session.catalog.observations.is_daily:
        return
    yield finding(
        "info",
        "Daily means are scored, on the days without a gap. A day counts as measured if "
        f"{session.catalog.analysis.measured_pct:g} % of its steps are. The filters `daytime` and "
        "`physical` are left out, since they mean nothing for a daily mean.",
    )
    towers = session.plan.towers
    if short := [site for site in towers if session.tower(site)["rows"] < OVERLAP_MINIMUM]:
        need = f"The metric `overlap` needs {OVERLAP_MINIMUM:,} values"
        message = f"{need}, and so is left out at {abridge(short)}."
        yield finding("info", f"{message} There, iNMV is the mean over the other six metrics.")


def _training(session: Session) -> Iterator[Finding]:
    for role, result in WITHOUT.items():
        if getattr(session.catalog, role) and not session.roles[role]:
            message = f"The default `{role}` could not be trained, so no model gets {result}."
            yield finding("warning", message)
    for model, step in session.plan.trained.items():
        note = session.store.note(step)
        yield from note["findings"]
        if note["failure"]:
            yield finding("warning", f"Not trained, and left out: {note['failure']}.", model=model)


def _role_gaps(session: Session) -> Iterator[Finding]:
    """What one benchmark or best model lacks is taken from every evaluated model."""
    roles = session.roles
    holders = [(role, model) for role in WITHOUT for model in roles[role]]
    for flux in session.plan.fluxes:
        needed = {
            site: max((session.coverage(m, site, flux) for m in roles["evaluated"]), default=0)
            for site in session.plan.towers
        }
        for role, model in holders:
            has = {site: session.coverage(model, site, flux) for site in needed if needed[site]}
            about = f"It is one of the `{role}` but"
            if lacking := [site for site in has if not has[site]]:
                message = (
                    f"{about} has no {flux} at {abridge(lacking)}, "
                    f"so no model gets {WITHOUT[role]} for {flux} there."
                )
                yield finding(
                    "warning", message, model=model, variable=flux, cause="role lacks", share=1
                )
            if short := [site for site in has if 0 < has[site] < 0.9 * needed[site]]:
                message = (
                    f"{about} lacks over a tenth of {flux} at {abridge(short)}. {IN_GAPS[role]}"
                )
                yield finding(
                    "warning", message, model=model, variable=flux, cause="role gaps", share=0.1
                )


def _idle_filters(session: Session) -> Iterator[Finding]:
    """Most often a threshold in other units, such as Tair > 30."""
    counts = [session.store.note(step) for step in session.plan.filter_counts.values()]
    contents = session.plan.contents
    numbers = (*FORCING, *contents.fluxes, *contents.derived, *contents.states)
    for name, condition in session.catalog.filters.items():
        ever_true = any(each["true"].get(name) for each in counts)
        if ever_true and any(each["false"].get(name) for each in counts):
            continue
        units = "".join(_span(session, each) for each in mentioned(condition, numbers))
        if mentioned(condition, ["igbp"]):
            types = {session.tower(site)["info"]["igbp"] or "NULL" for site in session.sites}
            units += f" The towers' vegetation types are {', '.join(sorted(types))}."
        kept = "every" if ever_true else "no"
        message = f"The filter `{name}` keeps {kept} timestep.{units}"
        yield finding("warning", message, cause=f"filter {name}", share=1.0)


def _span(session: Session, variable: str) -> str:
    ends = session.extremes(variable)
    unit = f"is in {UNITS[variable]}, and " if variable in UNITS else ""
    span = "runs from {:.5g} to {:.5g}".format(*ends) if ends else "has no value"
    return f" {variable} {unit}{span}."


def _clamps(session: Session) -> Iterator[Finding]:
    for site, step in session.plan.timesteps.items():
        for driver, count in session.store.note(step)["clamped"].items():
            low, high = session.grid.limits[driver]
            span = f"{low:g} to {high:g} {UNITS.get(driver, '')}".rstrip()
            message = f"{count:,} values outside {span} were put into the first or last bin."
            yield finding("info", message, site=site, variable=driver)
