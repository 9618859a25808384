"""Binning each site's weather, and then analysing the models and fluxes that are out of date."""

from collections import defaultdict
from functools import partial

from lsm_duck.analysis.derived import driver_problems
from lsm_duck.analysis.faults import seek_conditions, write_faults
from lsm_duck.analysis.filters import count_outcomes, filter_problems
from lsm_duck.analysis.passes import analyse, part_count
from lsm_duck.analysis.selections import lacked
from lsm_duck.analysis.study import ModelFlux, Request, Settings, Site, Study
from lsm_duck.analysis.timesteps import write_timesteps
from lsm_duck.core.errors import UserError
from lsm_duck.core.names import mentioned
from lsm_duck.pipeline.session import Session
from lsm_duck.pipeline.stages.drivers import site_columns
from lsm_duck.pipeline.stages.extending import Extension
from lsm_duck.pipeline.steps import Step

# Until their conditions are written, these wait in memory, and an interruption loses them.
MODELS_AT_ONCE = 12


def settings_of(session: Session) -> Settings:
    catalog, plan = session.catalog, session.plan
    drivers = plan.contents.derived, catalog.states
    return Settings(catalog.analysis, session.grid, session.roles, plan.filters, *drivers)


def check_expressions(session: Session) -> None:
    """Before anything slow, so that a typing mistake costs a second."""
    if problems := [*driver_problems(session.catalog), *filter_problems(session.catalog)]:
        raise UserError("\n\n".join(problems))


def count_filters(session: Session) -> None:
    plan, catalog, store = session.plan, session.catalog, session.store
    by_model = defaultdict[str | None, dict[str, str]](dict)
    for name, text in catalog.filters.items():
        owners = (model for model in catalog.states if not lacked(catalog.states, model, text))
        for model in owners if mentioned(text, plan.contents.states) else [None]:
            by_model[model][name] = text
    due = session.due(plan.filter_counts.values())
    sites = (site_columns(session, str(step.site)) for step in due)
    jobs = [partial(count_outcomes, site, dict(by_model), plan.contents) for site in sites]
    for index, counts in session.executor.completed("Trying the filters", jobs):
        store.finish(due[index], counts, paths=[])


def prepare_timesteps(session: Session) -> None:
    plan, store = session.plan, session.store
    jobs = {
        step: partial(
            write_timesteps,
            store.path(plan.observations[site]),
            session.simulation_files(session.roles["best"], site),
            settings_of(session),
            plan.contents,
            store.path(step),
        )
        for site in session.sites
        for step in session.due([plan.timesteps[site]])
    }
    session.run_steps("Binning the weather", jobs)


def analyse_models(session: Session) -> None:
    plan, store = session.plan, session.store
    due, faults = session.due(plan.analysed), session.due(plan.faults)
    if not due and not faults:
        return
    sites = [_site(session, site) for site in plan.towers]
    study = Study(settings_of(session), sites, {s.name: _scored(session, s) for s in sites})
    searches = [partial(seek_conditions, study, str(step.model)) for step in faults]
    session.executor.start().give_head_start(searches[:MODELS_AT_ONCE])
    _analyse(session, study, due)
    for first in range(0, len(faults), MODELS_AT_ONCE):
        some = slice(first, first + MODELS_AT_ONCE)
        sought = session.executor("Seeking conditions", searches[some])
        files = {str(step.model): store.path(step) for step in faults[some]}
        write_faults(study, sought, files, session.executor)
        for step in faults[some]:
            store.finish(step, None)


def _analyse(session: Session, study: Study, due: list[Step]) -> None:
    store = session.store
    counts = {step: Extension(session, step) for step in due if step.columns}
    requests, by_model = dict[Step, list[Request]](), defaultdict[str | None, list[Step]](list)
    for step in due:
        if step in counts:
            files = tuple(store.path(step, part=part) for part in range(part_count(study)))
            fluxes = counts[step].new_fluxes
        else:
            files, fluxes = (store.path(step),), (str(step.flux),)
        own = (
            Request(step.kind, ModelFlux(str(step.model), f), files, step.selection) for f in fluxes
        )
        requests[step] = list(filter(study.can_give, own))
        by_model[step.model].append(step)

    def finish(model: str | None) -> None:
        for step in by_model.pop(model):
            written = requests[step][0].files if requests[step] else ()
            store.finish(step, None, counts[step].complete(written) if step in counts else written)

    with store.scratch() as scratch:
        asked = [request for own in requests.values() for request in own]
        for model in analyse(study, asked, session.executor, scratch):
            finish(model)
    # Nothing could be given for these.
    for rest in list(by_model):
        finish(rest)


def _site(session: Session, name: str) -> Site:
    plan, store, roles = session.plan, session.store, session.roles
    # A build of some tables may not have needed every model.
    models = [
        model
        for model in roles["evaluated"] + roles["empirical"]
        if all(map(store.is_done, plan.simulations([model], name)))
    ]
    return Site(
        **vars(site_columns(session, name)),
        number=sorted(plan.towers).index(name),
        timesteps=store.path(plan.timesteps[name]),
        simulations=session.simulation_files(models, name),
    )


def _scored(session: Session, site: Site) -> set[ModelFlux]:
    observed = session.store.note(session.plan.timesteps[site.name])["scored"]
    return {
        ModelFlux(model, flux)
        for model in site.simulations
        for flux in session.fluxes(model, site.name)
        if flux in observed
    }
