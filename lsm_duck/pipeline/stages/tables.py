"""Writing the small tables: descriptions from the steps' notes, and results from their files."""

from collections import Counter, defaultdict
from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from lsm_duck.analysis.results import Rows, Sources, write_result, write_rows
from lsm_duck.catalog.spec import Source
from lsm_duck.pipeline.findings import all_findings
from lsm_duck.pipeline.session import Session
from lsm_duck.pipeline.stages.analysis import settings_of
from lsm_duck.pipeline.steps import Step


def write_tables(session: Session) -> None:
    store, due = session.store, session.due(session.plan.tables)
    jobs = {
        step: partial(write_rows, step.kind, describe(session), store.path(step))
        if (describe := DESCRIPTIONS.get(step.kind))
        else partial(write_result, step.kind, _sources(session, step), store.path(step))
        for step in due
    }
    session.run_steps("Writing tables", jobs)


def _sources(session: Session, step: Step) -> Sources:
    files, flux_of = defaultdict[str, list[Path]](list), dict[Path, str | None]()
    for need in step.needs:
        files[need.kind] += (paths := session.store.paths([need]))
        flux_of |= dict.fromkeys(paths, need.flux)
    observed = Counter[str]()
    for timesteps in filter(session.store.is_done, session.plan.timesteps.values()):
        observed.update(session.store.note(timesteps)["scored"])
    return Sources(dict(files), settings_of(session), observed, flux_of)


def _sites(session: Session) -> Rows:
    return [
        {
            **(note := session.tower(site))["info"],
            "site": site,
            "first_time": datetime.fromisoformat(note["first_time"]),
            "last_time": datetime.fromisoformat(note["last_time"]),
            "timesteps": note["rows"],
        }
        for site in session.plan.towers
    ]


def _data_quality(session: Session) -> Rows:
    return [
        {"site": site, "variable": variable, "present_pct": present, "measured_pct": measured}
        for site in session.plan.towers
        for variable, (present, measured) in session.tower(site)["quality"].items()
    ]


def _inputs(session: Session) -> Rows:
    return [
        {
            "model": step.model,
            "site": step.site,
            "file": file.name,
            "bytes": file.look.size,
            "modified": datetime.fromtimestamp(file.look.modified_ns // 10**9, UTC).replace(
                tzinfo=None
            ),
        }
        for step, files in session.plan.files.items()
        for file in dict.fromkeys(files)
    ]


def _models(session: Session) -> Rows:
    roles, sources = session.roles, session.catalog.models
    return [
        {
            "model": model,
            "evaluated": model in roles["evaluated"],
            "benchmark": model in roles["benchmarks"],
            "best": model in roles["best"],
            "trained": model in session.plan.trained,
            "ensemble": sources.get(model, Source()).ensemble,
            "member": sources.get(model, Source()).member,
        }
        for model in roles["evaluated"] + roles["empirical"]
    ]


DESCRIPTIONS: dict[str, Callable[[Session], Rows]] = {
    "sites": _sites,
    "data_quality": _data_quality,
    "inputs": _inputs,
    "models": _models,
    "findings": all_findings,
}
