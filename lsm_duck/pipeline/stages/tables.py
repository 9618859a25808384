"""Writing the small tables: descriptions from the steps' notes, and results from their files."""

from collections import defaultdict
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from lsm_duck.catalog.spec import Source
from lsm_duck.pipeline.session import Session
from lsm_duck.pipeline.stages.findings import all_findings
from lsm_duck.pipeline.steps import Step

Rows = list[dict[str, Any]]


def write_tables(session: Session) -> None:
    steps = session.due(session.plan.tables)
    jobs = [
        {"table": step.kind, "out": session.store.path(step), **_sources(session, step)}
        for step in steps
    ]
    for index, _ in session.completed(
        "Writing tables", "lsm_duck.analysis.results.write_result", jobs
    ):
        session.store.finish(steps[index])


def _sources(session: Session, step: Step) -> dict[str, Any]:
    if describe := DESCRIPTIONS.get(step.kind):
        return {"rows": describe(session)}
    files = defaultdict[str, list[Path]](list)
    for need in step.needs:
        files[need.kind] += session.store.paths([need])
    analysis = session.catalog.analysis
    return {"sources": {"files": dict(files), "roles": session.roles, "analysis": analysis}}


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
    plan = session.plan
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
        for step in (*plan.towers.values(), *plan.simulations(plan.runs))
        for file in dict.fromkeys(step.detail)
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


DESCRIPTIONS = {
    "sites": _sites,
    "data_quality": _data_quality,
    "inputs": _inputs,
    "models": _models,
    "findings": all_findings,
}
