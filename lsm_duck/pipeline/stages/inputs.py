"""Reading the towers and the models' files."""

from functools import partial

from lsm_duck.pipeline.reading import RunFiles, ingest_runs, ingest_tower
from lsm_duck.pipeline.session import Session


def read_towers(session: Session) -> None:
    plan, catalog = session.plan, session.catalog
    jobs = {
        step: partial(
            ingest_tower,
            site,
            plan.inputs.towers[site],
            plan.files[step],
            catalog.observations.as_read,
            catalog.analysis,
            plan.contents,
            session.store.path(step),
        )
        for site, step in plan.towers_as_read.items()
        if session.due([step])
    }
    session.run_steps("Reading towers", jobs)


def read_runs(session: Session) -> None:
    """One job for each site, so that its tower is read once for all the models."""
    plan, store = session.plan, session.store
    due = {site: session.due(plan.simulations(plan.runs, site)) for site in session.sites}
    sites = [site for site in due if due[site]]
    jobs = [
        partial(
            ingest_runs,
            session.tower_as_read(site),
            plan.contents,
            session.catalog.observations.is_daily,
            [_run_files(session, str(step.model), site) for step in due[site]],
        )
        for site in sites
    ]
    for index, notes in session.executor.completed("Reading model output", jobs):
        for step, note in zip(due[sites[index]], notes, strict=True):
            store.finish(step, note, None if note["fluxes"] else [])


def _run_files(session: Session, model: str, site: str) -> RunFiles:
    plan, source = session.plan, session.catalog.models[model]
    step, files = plan.runs[model][site], plan.inputs.runs[model][site]
    return RunFiles(model, files, plan.files[step], source, session.store.path(step))
