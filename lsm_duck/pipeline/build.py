"""`build`: plan every step, run the ones that are out of date, and publish."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from lsm_duck import __version__
from lsm_duck.catalog.discovery import find_inputs
from lsm_duck.catalog.load import load_catalog
from lsm_duck.core.errors import UserError
from lsm_duck.core.names import known_names
from lsm_duck.core.paths import user_path
from lsm_duck.lake.digests import hash_files
from lsm_duck.lake.layout import locate
from lsm_duck.lake.origin import origin_of
from lsm_duck.lake.tables import TABLES, VIEW_SOURCES
from lsm_duck.pipeline.executor import open_runner
from lsm_duck.pipeline.findings import stop_at_input_errors, stop_at_training_errors
from lsm_duck.pipeline.plan import Plan
from lsm_duck.pipeline.publishing import publish, retire_versions
from lsm_duck.pipeline.session import Session
from lsm_duck.pipeline.steps import GROUP, Step, with_needs
from lsm_duck.pipeline.store import open_store

# Small tables that come along whenever all that they need is built anyway.
BY_PRODUCTS = (
    *("sites", "data_quality", "inputs", "models", "findings"),
    *("metrics", "site_scores", "score_terms", "benchmark_scores"),
)


def build(
    catalog: str | Path = "data_catalog.yaml",
    lake: str | Path | None = None,
    tables: Sequence[str] = (),
    *,
    jobs: int | None = None,
    memory: str | None = None,
    scheduler: str | None = None,
    progress: bool = True,
) -> Path:
    """Bring the lake up to date, or only `tables` and what they need. Returns its folder."""
    names = known_names("table", tables, list(TABLES))
    loaded = load_catalog(user_path(catalog))
    folder = locate(loaded.lake if lake is None else lake)
    with open_runner(jobs, memory, scheduler, progress) as executor:
        found = find_inputs(loaded)
        with open_store(folder) as store:
            files = (file for *_, file in found.uses())
            plan = Plan(loaded, found, hash_files(files, folder, min(jobs or 4, 4), progress))
            planned = with_needs(step for steps in plan.datasets.values() for step in steps)
            session = Session(plan, store, executor, _wanted(plan, names))
            if store.untidy:
                store.tidy(planned, retire_versions(store))
            _update(session)
            publish(store, _finished(session), _provenance(session))
            live = retire_versions(store)
            if store.untidy:
                store.tidy(planned, live)
    return folder


def _update(session: Session) -> None:
    if not session.due(session.wanted):
        stop_at_input_errors(session)
        stop_at_training_errors(session)
        return
    session.store.begin()
    # The workers import the numerical libraries while this process does.
    session.executor.start(preload="lsm_duck.pipeline.stages")
    from lsm_duck.pipeline.stages import run_stages

    run_stages(session)


def _wanted(plan: Plan, names: list[str]) -> set[Step]:
    datasets = {source for name in names for source in VIEW_SOURCES.get(name, (name,))}
    if "states" in names and not plan.states:
        raise UserError("No model in the catalog has `states`, so there is no such table to build.")
    datasets = datasets or plan.datasets.keys() - plan.experiments.keys()
    if datasets & {"scores", "metrics", "controls"}:
        # The cells are counted for the loss-ratio filters in any case.
        datasets.add("cell_counts")
    if datasets & {"cell_counts", "fingerprints"}:
        # If there are no losses, the findings say why.
        datasets.add("findings")
    wanted = with_needs(
        step for name in (*datasets, "observations") for step in plan.datasets[name]
    )
    by_products = (step for name in BY_PRODUCTS for step in plan.datasets[name])
    wanted |= {step for step in by_products if wanted.issuperset(step.needs)}
    return {step for step in wanted if step.kind != GROUP}


def _finished(session: Session) -> dict[str, list[str]]:
    """The files of every table that is up to date. One that is not is withdrawn, never kept."""
    store = session.store
    return {
        name: [file for step in steps for file in store.files(step)]
        for name, steps in session.plan.datasets.items()
        if all(map(store.is_done, steps))
    }


def _provenance(session: Session) -> dict[str, Any]:
    catalog = session.catalog
    return {
        "lsm_duck": __version__,
        "roles": session.roles,
        "analysis": asdict(catalog.analysis)
        | {"limits": session.grid.limits, "axes": session.grid.axes},
        "training": asdict(catalog.training),
        "filters": catalog.filters,
        "derived": catalog.derived,
        "states": catalog.states,
        "origin": origin_of(catalog, session.plan.inputs, session.plan.hashed),
    }
