"""What the stages of one build share: the plan, the store, the workers and what is known."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path

from lsm_duck.analysis.study import DerivedNote
from lsm_duck.core.jobs import Job
from lsm_duck.ingest.checks.states import StatesNote
from lsm_duck.lake.templates import Grid
from lsm_duck.pipeline.executor import Executor
from lsm_duck.pipeline.notes import StoredTower, TowerNote
from lsm_duck.pipeline.plan import Plan
from lsm_duck.pipeline.steps import Note, Step
from lsm_duck.pipeline.store import Store


class Session:
    def __init__(self, plan: Plan, store: Store, executor: Executor, wanted: set[Step]) -> None:
        self.plan, self.catalog = plan, plan.catalog
        self.store, self.executor, self.wanted = store, executor, wanted

    def due(self, steps: Iterable[Step[Note]]) -> list[Step[Note]]:
        """Those of `steps` that are wanted and out of date."""
        return [step for step in steps if step in self.wanted and not self.store.is_done(step)]

    def run_steps(self, title: str, jobs: Mapping[Step[Note], Job[Note]]) -> None:
        """Each job writes its step's one file, and returns its note."""
        steps = list(jobs)
        for index, note in self.executor.completed(title, list(jobs.values())):
            self.store.finish(steps[index], note)

    def tower(self, site: str) -> TowerNote:
        return self.store.note(self.plan.towers[site])

    def tower_as_read(self, site: str) -> StoredTower:
        step = self.plan.towers_as_read[site]
        return StoredTower(site, self.store.path(step), self.store.note(step))

    @cached_property
    def sites(self) -> list[str]:
        """Longest first, so that no worker is left with a long site at the end."""
        return sorted(self.plan.towers, key=lambda site: -self.tower(site)["rows"])

    def fluxes(self, model: str, site: str) -> list[str]:
        """The fluxes for which the model has a value at the site."""
        if model in self.plan.trained:
            return self.store.note(self.plan.trained[model])["fluxes"].get(site, [])
        run = self.plan.runs[model].get(site)
        return list(self.store.note(run)["fluxes"]) if run else []

    def states(self, model: str, site: str) -> StatesNote | None:
        """None unless the model has output at the site, and its states there have been read."""
        step = self.plan.states.get(model, {}).get(site)
        return self.store.note(step) if step and self.store.is_done(step) else None

    def coverage(self, model: str, site: str, flux: str) -> int:
        """How many timesteps have a value. Training reports a trained model's gaps itself."""
        if flux not in self.fluxes(model, site):
            return 0
        if model in self.plan.trained:
            return self.tower(site)["rows"]
        return self.store.note(self.plan.runs[model][site])["fluxes"][flux]

    def simulation_files(self, models: Iterable[str], site: str) -> dict[str, Path]:
        return {
            model: self.store.path(self.plan.simulations([model], site)[0], site)
            for model in models
            if self.fluxes(model, site)
        }

    def available(self, models: Iterable[str]) -> list[str]:
        """`models` without the defaults that could not be trained."""
        trained = self.plan.trained
        return [
            model
            for model in models
            if model not in trained
            or (
                self.store.is_done(trained[model])
                and not self.store.note(trained[model])["failure"]
            )
        ]

    @cached_property
    def roles(self) -> dict[str, list[str]]:
        benchmarks = self.available(self.catalog.benchmarks)
        return {
            "evaluated": list(self.catalog.evaluated_models),
            # One benchmark alone spans nothing.
            "benchmarks": benchmarks if len(benchmarks) > 1 else [],
            "best": self.available(self.catalog.best),
            "empirical": self.available(self.catalog.empirical_models),
        }

    @cached_property
    def grid(self) -> Grid:
        analysis = self.catalog.analysis
        limits, axes = (
            {name: given or self._data_limits(name) for name, given in own.items()}
            for own in (analysis.limits, analysis.axes)
        )
        return Grid(analysis.bins, limits, analysis.pairs, axes)

    def extremes(self, variable: str, *models: str) -> tuple[float, float] | None:
        """Its lowest and highest value at any tower, or of a state in any of these models."""
        plan = self.plan
        notes: list[TowerNote | DerivedNote | StatesNote | None] = [
            *map(self.tower, plan.towers),
            *map(self.store.note, plan.derived.values()),
            *(self.states(model, site) for model in models or plan.states for site in plan.towers),
        ]
        ends = [end for note in notes if note for end in note["ranges"].get(variable, ())]
        return (min(ends), max(ends)) if ends else None

    def _data_limits(self, driver: str) -> tuple[float, float]:
        low, high = self.extremes(driver) or (0.0, 0.0)
        return low, high if high > low else low + 1
