"""Haughton's experiments. They run only when their tables are asked for."""

from functools import partial
from pathlib import Path

from lsm_duck.core.empirical_models import parse_name
from lsm_duck.core.errors import UserError
from lsm_duck.empirical.coverage import survey
from lsm_duck.empirical.experiments.contests import Trial
from lsm_duck.empirical.experiments.designs import models_of
from lsm_duck.empirical.experiments.tables import write_experiment
from lsm_duck.empirical.experiments.trials import run_trial
from lsm_duck.empirical.sites import Setup, Sites
from lsm_duck.pipeline.plan import TRIAL
from lsm_duck.pipeline.session import Session
from lsm_duck.pipeline.stages.training import site_files
from lsm_duck.pipeline.steps import Step


def run_experiments(session: Session) -> None:
    if not (steps := session.due(session.plan.experiments.values())):
        return
    store = session.store
    sites, measured_only = site_files(session), session.catalog.analysis.timesteps == "measured"
    fluxes = session.catalog.analysis.fluxes
    trials = {table: _trials_of(table) for table in steps}
    needed = {name: trial for own in trials.values() for name, trial in own.items()}
    if due := {name: trial for name, trial in needed.items() if session.due([trial])}:
        _run_trials(session, due, sites, measured_only)

    jobs = []
    for table, own in trials.items():
        results = {name: Trial(store.paths([t]), store.note(t)) for name, t in own.items()}
        if results and all(result.failure for result in results.values()):
            reason = next(iter(results.values())).failure
            raise UserError(f"No model of `{table.kind}` can be trained: {reason}.")
        jobs.append(
            partial(
                write_experiment,
                table.kind,
                store.path(table),
                results,
                sites,
                fluxes,
                measured_only,
            )
        )
    for index, _ in session.executor.completed("Writing the experiments", jobs):
        store.finish(steps[index])


def _trials_of(table: Step) -> dict[str, Step]:
    return {str(need.model): need for need in table.needs if need.kind == TRIAL}


def _run_trials(
    session: Session, trials: dict[str, Step], sites: Sites, measured_only: bool
) -> None:
    catalog, store, names = session.catalog, session.store, list(trials)
    gaps = survey(sites, map(parse_name, names), catalog.analysis.fluxes, session.executor)
    # Only the greedy choice needs errors as well as metrics.
    with_errors = set(models_of("greedy_ensemble"))
    files: dict[str, list[Path]] = {
        name: [store.path(trial, part=part) for part in range(1 + (name in with_errors))]
        for name, trial in trials.items()
    }
    with store.scratch() as scratch:
        measured = catalog.training.forcing == "measured"
        setup = Setup(catalog.analysis.fluxes, measured, catalog.analysis.seed, scratch)
        jobs = [
            partial(run_trial, name, sites, gaps, setup, measured_only, files[name])
            for name in names
        ]
        for index, failure in session.executor.completed("Trying models", jobs):
            store.finish(trials[names[index]], failure, [] if failure else files[names[index]])
