"""Analysing the models that are out of date, as many in each pass over the sites as will fit."""

from collections import defaultdict
from pathlib import Path
from typing import Any

from lsm_duck.analysis.selections import MOST_WEEK_DRAWS, NO_CONTROL, SLOTS, UNFILTERED, Selection
from lsm_duck.catalog.spec import MEAN_MODEL
from lsm_duck.pipeline.session import Session
from lsm_duck.pipeline.stages.losses import Losses, sparse_fluxes
from lsm_duck.pipeline.steps import Step

DRAWS_PER_JOB = 50


def analyse_models(session: Session) -> None:
    plan = session.plan
    due = session.due(
        [
            *plan.unfiltered,
            *plan.mean_model,
            *plan.filtered,
            *plan.controls,
            *plan.cell_counts,
            *plan.fingerprints,
            *plan.pixel_intervals,
            *plan.week_draws,
        ]
    )
    steps = []
    for step in due:
        if _is_void(session, step):
            session.store.finish(step, paths=[])
        else:
            steps.append(step)
    evaluated = [m for m in session.roles["evaluated"] if any(s.model == m for s in steps)]
    batches = max(1, -(-len(evaluated) // SLOTS))
    for index in range(batches if steps else 0):
        models = evaluated[index::batches]
        # Empirical models need no slot, and go with the first batch.
        batch = [s for s in steps if s.model in models or (index == 0 and s.model not in evaluated)]
        with session.store.scratch() as scratch:
            _analyse_batch(session, batch, Losses(session, models, scratch))


def _is_void(session: Session, step: Step) -> bool:
    """Whether the step has nothing to do, as when the default roles could not be trained."""
    roles, model = session.roles, str(step.model)
    if step.kind == "week_draws":
        return not (roles["benchmarks"] and sparse_fluxes(session, model))
    if step.kind != "statistics":
        return not roles["best"]
    lacks_best = step.detail.threshold and not roles["best"]
    return bool(lacks_best or (step.detail.control and not roles["benchmarks"]))


def _analyse_batch(session: Session, steps: list[Step], losses: Losses) -> None:
    by_kind = defaultdict(list)
    for step in steps:
        by_kind[step.kind].append(step)
    filters = [each for each in session.plan.filters if session.roles["best"] or not each.threshold]
    selections = [step.detail for step in by_kind["statistics"]]
    selections += filters if by_kind["week_draws"] else []
    poolings = {each.cells for each in selections if each.threshold}
    poolings |= {NO_CONTROL} if by_kind["cell_counts"] else set()
    pixels = by_kind["fingerprint"] + by_kind["pixel_intervals"]

    losses.flag(poolings, pixels)
    losses.pool_cells(poolings, by_kind["cell_counts"])
    losses.pool_pixels(pixels)
    _score_sites(session, by_kind["statistics"], losses)
    _score_week_draws(session, by_kind["week_draws"], [UNFILTERED, *filters], losses)


def _site_inputs(
    session: Session, site: str, requests: dict[str, list[Selection]], losses: Losses
) -> dict[str, Any]:
    """The fields of `analysis.scoring.SiteInputs`."""
    plan, store, roles = session.plan, session.store, session.roles
    selections = {each for wanted in requests.values() for each in wanted}
    models = {
        *requests,
        *roles["benchmarks"],
        *(roles["evaluated"] if MEAN_MODEL in requests else ()),
    }
    # Benchmarks are named whether or not a selection needs them, and may not have been asked for.
    ready = [
        m for m in models - {MEAN_MODEL} if all(map(store.is_done, plan.simulations([m], site)))
    ]
    return {
        "site": site,
        "index": session.site_index[site],
        "timesteps": store.path(plan.timesteps[site]),
        "simulations": session.simulation_files(ready, site),
        "roles": roles,
        "slots": losses.models,
        "kept": {name: store.path(steps[site]) for name, steps in plan.kept.items()},
        "dropped": {s.cells: losses.dropped_files(s.cells) for s in selections if s.threshold},
        "requests": requests,
    }


def _score_sites(session: Session, steps: list[Step], losses: Losses) -> None:
    requests = defaultdict(list)
    for step in steps:
        requests[str(step.model)].append(step.detail)
    outputs = {site: losses.scratch / f"statistics-{i}" for i, site in enumerate(session.sites)}
    jobs = [
        {"inputs": _site_inputs(session, site, dict(requests), losses), "out": out}
        for site, out in outputs.items()
        if steps
    ]
    session.run("Scoring sites", "lsm_duck.analysis.scoring.score_site", jobs)
    _gather(session, steps, list(outputs.values()))


def _score_week_draws(
    session: Session, steps: list[Step], selections: list[Selection], losses: Losses
) -> None:
    analysis = session.catalog.analysis
    draws = range(1, 1 + min(analysis.resamples, MOST_WEEK_DRAWS))
    sparse = {str(step.model): sparse_fluxes(session, str(step.model)) for step in steps}
    jobs: list[dict[str, Any]] = []
    for site in session.sites:
        here = {
            m: both
            for m, fluxes in sparse.items()
            if (both := {*fluxes} & {*session.fluxes(m, site)})
        }
        for start in range(0, len(draws), DRAWS_PER_JOB) if here else ():
            jobs.append(
                {
                    "inputs": _site_inputs(session, site, dict.fromkeys(here, selections), losses),
                    "fluxes": here,
                    "draws": draws[start : start + DRAWS_PER_JOB],
                    "seed": analysis.seed,
                    "out": losses.scratch / f"draws-{len(jobs)}",
                }
            )
    session.run("Resampling weeks", "lsm_duck.analysis.scoring.score_week_draws", jobs)
    _gather(session, steps, [job["out"] for job in jobs])


def _gather(session: Session, steps: list[Step], files: list[Path]) -> None:
    """From files by site to a file by step."""
    if steps:
        outputs = [(step.model, step.detail, session.store.path(step)) for step in steps]
        session.run(
            "",
            "lsm_duck.analysis.scoring.gather_statistics",
            [{"files": files, "outputs": outputs}],
        )
    for step in steps:
        session.store.finish(step)
