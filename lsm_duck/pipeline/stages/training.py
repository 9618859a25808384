"""Training the empirical models that have no files, for the fluxes that they still lack."""

from lsm_duck.empirical.sites import SiteFile
from lsm_duck.empirical.training import train
from lsm_duck.pipeline.notes import TrainingNote
from lsm_duck.pipeline.session import Session
from lsm_duck.pipeline.stages.extending import Extension


def site_files(session: Session) -> dict[str, SiteFile]:
    notes = {site: session.tower(site) for site in session.plan.towers}
    return {
        site: SiteFile(session.store.path(step), notes[site]["rows"], notes[site]["info"])
        for site, step in session.plan.towers.items()
    }


def train_models(session: Session) -> None:
    catalog, store = session.catalog, session.store
    steps = session.plan.trained
    due = {name: Extension(session, step) for name, step in steps.items() if session.due([step])}
    wanted = {name: each.new_fluxes for name, each in due.items() if each.new_fluxes}
    for name in due.keys() - wanted.keys():
        _finish(session, due[name], TrainingNote(fluxes={}, findings=[], failure=None))
    if not wanted:
        return
    sites, seed = site_files(session), catalog.analysis.seed
    outputs = {name: {site: store.path(steps[name], site) for site in sites} for name in wanted}
    with store.scratch() as scratch:
        for model in train(
            wanted, sites, outputs, catalog.training, seed, session.executor, scratch
        ):
            note = TrainingNote(fluxes=model.fluxes, findings=model.findings, failure=model.failure)
            _finish(session, due[model.name], note)


def _finish(session: Session, extension: Extension[TrainingNote], note: TrainingNote) -> None:
    store, step, earlier = session.store, extension.step, extension.earlier
    extension.complete(store.path(step, site) for site in note["fluxes"])
    if earlier:
        note = _joined(
            store.note(earlier), note, step.columns, {*earlier.columns} - {*step.columns}
        )
    store.finish(step, note, [store.path(step, site) for site in note["fluxes"]])


def _joined(
    old: TrainingNote, new: TrainingNote, fluxes: tuple[str, ...], dropped: set[str]
) -> TrainingNote:
    predicted = {
        site: own
        for site in sorted(old["fluxes"] | new["fluxes"])
        if (own := [f for f in fluxes if any(f in n["fluxes"].get(site, ()) for n in (old, new))])
    }
    findings = [found for found in old["findings"] if found["variable"] not in dropped]
    findings += [found for found in new["findings"] if found not in findings]
    return TrainingNote(
        fluxes=predicted, findings=findings, failure=None if predicted else new["failure"]
    )
