"""Training the empirical models that have no files, for the fluxes that they still lack."""

from lsm_duck.core.variables import FLUXES
from lsm_duck.empirical.coverage import NO_ROWS
from lsm_duck.empirical.sites import SiteFile
from lsm_duck.empirical.training import train
from lsm_duck.pipeline.notes import TrainingNote
from lsm_duck.pipeline.session import Session
from lsm_duck.pipeline.stages.cached import Cached
from lsm_duck.pipeline.stages.extending import Extension


def site_files(session: Session) -> dict[str, SiteFile]:
    notes = {site: session.store.note(step) for site, step in session.plan.towers_as_read.items()}
    return {
        site: SiteFile(session.store.path(step), notes[site]["rows"], notes[site]["info"])
        for site, step in session.plan.towers_as_read.items()
    }


def train_models(session: Session) -> None:
    catalog, store = session.catalog, session.store
    steps = session.plan.trainings
    due = {name: Extension(session, step) for name, step in steps.items() if session.due([step])}
    if not due:
        return
    sites, seed = site_files(session), catalog.analysis.seed
    outputs = {name: {site: store.path(steps[name], site) for site in sites} for name in due}
    with store.scratch() as scratch:
        cached = Cached(session, sites, {name: due[name].new_fluxes for name in due}, scratch)
        wanted = {name: fluxes for name, fluxes in cached.lacking.items() if fluxes}
        for name in due.keys() - wanted.keys():
            _finish(session, due[name], TrainingNote(fluxes={}, findings=[], failure=None), cached)
        for model in train(
            wanted, sites, outputs, catalog.training, seed, session.executor, scratch
        ):
            note = TrainingNote(fluxes=model.fluxes, findings=model.findings, failure=model.failure)
            cached.add(model.name, outputs[model.name], note)
            _finish(session, due[model.name], note, cached)


def _finish(
    session: Session, extension: Extension[TrainingNote], trained: TrainingNote, cached: Cached
) -> None:
    """Join what was trained now, what the cache had, and what the lake had."""
    store, step, earlier = session.store, extension.step, extension.earlier
    notes, copies = [trained], []
    for note, files in cached.found[str(step.model)]:
        notes.append(note)
        copies += [(store.path(step, site), file) for site, file in files.items()]
    extension.complete((store.path(step, site) for site in trained["fluxes"]), copies)
    note = _joined([*notes, store.note(earlier)] if earlier else notes, step.columns)
    store.finish(step, note, [store.path(step, site) for site in note["fluxes"]])


def _joined(notes: list[TrainingNote], fluxes: tuple[str, ...]) -> TrainingNote:
    """The same, however the fluxes were shared out among the notes."""
    predicted = {
        site: own
        for site in sorted({site for note in notes for site in note["fluxes"]})
        if (own := [f for f in fluxes if any(f in n["fluxes"].get(site, ()) for n in notes)])
    }
    findings = {
        (found["site"] or "", found["variable"] or "", found["message"]): found
        for note in notes
        for found in note["findings"]
        if found["variable"] in fluxes or found["variable"] not in FLUXES
    }
    return TrainingNote(
        fluxes=predicted,
        findings=[findings[key] for key in sorted(findings)],
        failure=None if predicted else notes[0]["failure"] or NO_ROWS,
    )
