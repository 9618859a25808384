"""What `training.cache` holds of the models that a build needs, and adding those that it trains."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path

from lsm_duck.empirical.sites import Sites
from lsm_duck.pipeline.code import code
from lsm_duck.pipeline.notes import TrainingNote
from lsm_duck.pipeline.session import Session
from lsm_duck.pipeline.steps import digest
from lsm_duck.pipeline.training_cache import WEATHER, CacheEntry, save, tower_digests, unpack

FluxesByModel = Mapping[str, tuple[str, ...]]


class Cached:
    """Without a cache, nothing is found and nothing is added."""

    def __init__(
        self, session: Session, sites: Sites, wanted: FluxesByModel, scratch: Path
    ) -> None:
        self._run, self._absent = session.executor, list[CacheEntry]()
        # By model: the note of each entry and its files by site, and the fluxes still to train.
        self.found = defaultdict[str, list[tuple[TrainingNote, dict[str, Path]]]](list)
        self.lacking = dict(wanted)
        entries = list(_entries(session, sites, wanted))
        jobs = [partial(unpack, entry, scratch) for entry in entries]
        for entry, held in zip(entries, self._run("Looking in the cache", jobs), strict=True):
            if held is None:
                self._absent.append(entry)
            else:
                self.found[entry.model].append(held)
                lacking = self.lacking[entry.model]
                self.lacking[entry.model] = tuple(f for f in lacking if f not in entry.fluxes)

    def add(self, model: str, files: Mapping[str, Path], note: TrainingNote) -> None:
        """A cache that cannot be written costs time, and is no reason to stop a build."""
        entries = [entry for entry in self._absent if entry.model == model and not note["failure"]]
        problems = self._run("", [partial(save, entry, files, note) for entry in entries])
        if problem := next(filter(None, problems), None):
            message = "Nothing is added to the training cache %s: %s."
            logging.getLogger(__name__).warning(message, entries[0].path.parent, problem)
            self._absent.clear()


def _entries(session: Session, sites: Sites, wanted: FluxesByModel) -> Iterator[CacheEntry]:
    plan, folder = session.plan, session.catalog.training_cache
    if folder is None or not any(wanted.values()):
        return
    jobs = [partial(tower_digests, sites[site], plan.fluxes) for site in sorted(sites)]
    towers = dict(zip(sorted(sites), session.executor("", jobs), strict=True))
    for model, fluxes in wanted.items():
        settings = model, plan.training_settings(model), code("lsm_duck.pipeline.training_cache")
        for own in dict.fromkeys(plan.learnt_together(model) or (flux,) for flux in fluxes):
            values = {
                site: [each[part] for part in (WEATHER, *own)] for site, each in towers.items()
            }
            key = digest(repr((settings, own, values)))
            yield CacheEntry(folder / f"lsm-duck-{key}.zip", model, own)
