"""With `step: 1d`, the daily means of the towers and of the models trained at their own step."""

from functools import partial

from lsm_duck.pipeline.reading import write_daily_simulation, write_daily_tower
from lsm_duck.pipeline.session import Session


def average_towers(session: Session) -> None:
    plan, store = session.plan, session.store
    jobs = {
        step: partial(
            write_daily_tower,
            session.tower_as_read(site),
            session.catalog.analysis.measured_pct,
            plan.contents,
            store.path(step),
        )
        for site, step in plan.towers.items()
        if session.due([step])
    }
    session.run_steps("Averaging the towers", jobs)


def average_trained_models(session: Session) -> None:
    plan, store = session.plan, session.store
    for step in session.due(plan.trained.values()):
        source = plan.trainings[str(step.model)]
        note = store.note(source)
        files = {
            site: (store.path(source, site), store.path(step, site)) for site in note["fluxes"]
        }
        jobs = [
            partial(write_daily_simulation, session.tower_as_read(site), plan.contents, *pair)
            for site, pair in files.items()
        ]
        session.executor(f"Averaging {step.model}", jobs)
        store.finish(step, note, [out for _, out in files.values()])
