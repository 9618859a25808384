"""The drivers that a catalog adds: its `derived`, and each model's `states`."""

from dataclasses import replace
from functools import partial

from lsm_duck.analysis.derived import write_derived
from lsm_duck.analysis.study import SiteColumns
from lsm_duck.core.jobs import Job
from lsm_duck.lake.tables.inputs import Place
from lsm_duck.pipeline.notes import StoredTower
from lsm_duck.pipeline.reading import RunFiles, ingest_states
from lsm_duck.pipeline.session import Session
from lsm_duck.pipeline.steps import Step


def derive_drivers(session: Session) -> None:
    plan, store = session.plan, session.store
    jobs = {
        step: partial(
            write_derived,
            replace(site_columns(session, site), observations=store.path(plan.towers[site])),
            session.catalog.derived,
            plan.contents,
            store.path(step),
        )
        for site, step in plan.derived.items()
        if session.due([step])
    }
    session.run_steps("Deriving drivers", jobs)


def read_states(session: Session) -> None:
    plan, store = session.plan, session.store
    jobs: dict[Step, Job] = {}
    for model, steps in plan.states.items():
        for step in session.due(steps.values()):
            site = str(step.site)
            run, files = plan.runs[model][site], plan.inputs.runs[model][site]
            source, out = session.catalog.models[model], store.path(step)
            if timing := store.note(run)["timing"]:
                own = RunFiles(model, files, plan.files[run], source, out)
                tower = StoredTower(site, store.path(plan.towers[site]), session.tower(site))
                jobs[step] = partial(ingest_states, tower, own, timing)
            else:
                store.finish(step, None, paths=[])
    session.run_steps("Reading states", jobs)


def site_columns(session: Session, site: str) -> SiteColumns:
    plan, store, tower = session.plan, session.store, session.tower(site)
    return SiteColumns(
        name=site,
        rows=tower["rows"],
        place=Place.of(tower["info"]),
        observations=store.path(plan.observations[site]),
        states={
            m: store.path(own[site]) for m, own in plan.states.items() if session.states(m, site)
        },
    )
