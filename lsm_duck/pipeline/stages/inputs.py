"""Reading the towers and the models' files, and training the models that have none."""

from typing import TYPE_CHECKING

from lsm_duck.core.errors import UserError
from lsm_duck.core.findings import Finding
from lsm_duck.ingest.checks.guards import judge_model, judge_towers
from lsm_duck.pipeline.session import Session

if TYPE_CHECKING:
    from lsm_duck.empirical.training import SiteFile


def read_towers(session: Session) -> None:
    plan, store = session.plan, session.store
    due = {site: step for site, step in plan.towers.items() if session.due([step])}
    jobs = [
        {
            "site": site,
            "files": plan.inputs.towers[site],
            "seen": step.detail,
            "observations": session.catalog.observations,
            "closure": session.catalog.analysis.closure,
            "out": store.path(step),
        }
        for site, step in due.items()
    ]
    steps = list(due.values())
    for index, note in session.completed(
        "Reading towers", "lsm_duck.pipeline.reading.ingest_tower", jobs
    ):
        store.finish(steps[index], note)


def read_runs(session: Session) -> None:
    plan, store = session.plan, session.store
    due = {site: session.due(plan.simulations(plan.runs, site)) for site in session.sites}
    sites = [site for site in due if due[site]]
    jobs = [
        {
            "site": site,
            "tower_file": store.path(plan.towers[site]),
            "info": session.tower(site)["info"],
            "runs": [
                (
                    model,
                    plan.inputs.runs[model][site],
                    step.detail,
                    session.catalog.models[model],
                    store.path(step),
                )
                for step in due[site]
                if (model := step.model) is not None
            ],
        }
        for site in sites
    ]
    for index, notes in session.completed(
        "Reading model output", "lsm_duck.pipeline.reading.ingest_runs", jobs
    ):
        for step, note in zip(due[sites[index]], notes, strict=True):
            store.finish(step, note, None if note["fluxes"] else [])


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
            found += judge_model(model, session.catalog.models[model], evidence)
    return found


def stop_at_errors(session: Session) -> None:
    if errors := [f["message"] for f in input_findings(session) if f["severity"] == "error"]:
        raise UserError("\n\n".join(errors))


def site_files(session: Session) -> dict[str, "SiteFile"]:
    from lsm_duck.empirical.training import SiteFile

    notes = {site: session.tower(site) for site in session.plan.towers}
    return {
        site: SiteFile(session.store.path(step), notes[site]["rows"], notes[site]["info"])
        for site, step in session.plan.towers.items()
    }


def train_models(session: Session) -> None:
    catalog, store, steps = session.catalog, session.store, session.plan.trained
    if names := [name for name, step in steps.items() if session.due([step])]:
        session.executor.start()
        from lsm_duck.empirical.training import train

        sites = site_files(session)
        outputs = {name: {site: store.path(steps[name], site) for site in sites} for name in names}
        with store.scratch() as scratch:
            seed = catalog.analysis.seed
            for model in train(
                dict.fromkeys(names, catalog.analysis.fluxes),
                sites,
                outputs,
                catalog.training,
                seed,
                session.executor,
                scratch,
            ):
                written = [outputs[model.name][site] for site in model.fluxes]
                store.finish(steps[model.name], model._asdict(), written)
    for name, step in steps.items():
        if name in catalog.named and step in session.wanted and store.note(step)["failure"]:
            raise UserError(
                f"{name} cannot be trained: {store.note(step)['failure']}. Give it files under "
                "`models`, or take it out of `benchmarks`, `best` and `empirical`."
            )
