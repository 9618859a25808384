"""Every step that a catalog implies, and the tables that they make. Nothing is run here."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from lsm_duck.analysis.selections import (
    UNFILTERED,
    Selection,
    loss_ratio_filter,
)
from lsm_duck.catalog.discovery import Inputs
from lsm_duck.catalog.spec import MEAN_MODEL, WEATHER_FILTERS, Catalog
from lsm_duck.lake.digests import HashedFile
from lsm_duck.pipeline.code import code
from lsm_duck.pipeline.experiments import plan_experiments
from lsm_duck.pipeline.steps import Step, step

# Reading and training are slow, and so are spared by a change in the code that comes after them.
READING = "lsm_duck.pipeline.reading"
TRAINING = "lsm_duck.empirical.training"
ANALYSIS = "lsm_duck.pipeline.build"


class Plan:
    """Steps by what they make. `datasets` maps each stored table to the steps that write it."""

    def __init__(self, catalog: Catalog, inputs: Inputs, hashed: Mapping[Path, HashedFile]) -> None:
        self.catalog, self.inputs, self.hashed = catalog, inputs, hashed
        self.datasets: dict[str, list[Step]] = {}
        self.tables: list[Step] = []
        self._plan_inputs()
        self._plan_timesteps()
        self._plan_models()
        self._plan_descriptions()
        self._plan_results()
        self.experiments = plan_experiments(catalog, list(self.towers.values()))
        self.datasets |= self.experiments

    def simulations(self, models: Iterable[str], site: str | None = None) -> list[Step]:
        """The steps that give these models' output, at one site or at all."""
        found = []
        for model in models:
            if model in self.trained:
                found.append(self.trained[model])
            elif site is None:
                found += self.runs[model].values()
            elif site in self.runs[model]:
                found.append(self.runs[model][site])
        return found

    def _plan_inputs(self) -> None:
        catalog, reading = self.catalog, code(READING)
        settings = repr((catalog.observations, catalog.analysis.closure))
        self.towers = {
            site: step(
                "observations",
                reading,
                settings,
                site=site,
                detail=[self.hashed[file] for file in files.met + files.flux],
            )
            for site, files in self.inputs.towers.items()
        }
        self.runs: dict[str, dict[str, Step]] = {}
        for model, runs in self.inputs.runs.items():
            source = repr(catalog.models[model])
            self.runs[model] = {
                site: step(
                    "simulations",
                    source,
                    needs=[self.towers[site]],
                    model=model,
                    site=site,
                    detail=[self.hashed[file] for file in files],
                )
                for site, files in runs.items()
            }
        training = code(TRAINING), catalog.training, catalog.analysis.seed
        self.trained = {
            model: step("simulations", training, needs=self.towers.values(), model=model)
            for model in catalog.trained_models
        }
        self.datasets["observations"] = list(self.towers.values())
        self.datasets["simulations"] = self.simulations([*self.runs, *self.trained])

    def _plan_timesteps(self) -> None:
        analysis = self.catalog.analysis
        # Roles go in by name as well: a model without a site adds no step there, yet matters.
        best = self.catalog.best
        settings = code(ANALYSIS), analysis.timesteps, analysis.bins, analysis.limits, best
        # Limits from the data depend on every tower.
        pooled = list(self.towers.values()) if None in analysis.limits.values() else []
        self.timesteps = {
            site: step(
                "timesteps",
                settings,
                needs=[tower, *pooled, *self.simulations(best, site)],
                site=site,
            )
            for site, tower in self.towers.items()
        }
        self.datasets["timesteps"] = list(self.timesteps.values())
        conditions = dict.fromkeys(WEATHER_FILTERS) | self.catalog.filters
        self.kept = {
            name: {
                site: step("kept", code(ANALYSIS), needs=[tower], site=site, detail=(name, text))
                for site, tower in self.towers.items()
            }
            for name, text in conditions.items()
        }

    def _plan_models(self) -> None:
        catalog, analysis = self.catalog, self.catalog.analysis
        evaluated = catalog.evaluated_models
        thresholds = analysis.thresholds if catalog.best else ()
        self.filters = [*map(loss_ratio_filter, thresholds), *map(Selection, self.kept)]
        self.unfiltered = [
            self._statistics(m, UNFILTERED) for m in (*evaluated, *catalog.empirical_models)
        ]
        self.filtered = [self._statistics(m, s) for m in evaluated for s in self.filters]
        controls = [c for each in self.filters for c in each.controls() if catalog.benchmarks]
        self.controls = [self._statistics(m, s) for m in evaluated for s in controls]
        self.mean_model = []
        if len(evaluated) > 1 and catalog.empirical_models:
            needs = [*self.timesteps.values(), *self.simulations(evaluated)]
            self.mean_model = [step("statistics", needs=needs, model=MEAN_MODEL, detail=UNFILTERED)]

        resampling = analysis.seed, analysis.resamples
        judged = evaluated if catalog.best else ()
        self.cell_counts = [self._of_model("cell_counts", m) for m in judged]
        paired = judged if analysis.pairs else ()
        self.fingerprints = [self._of_model("fingerprint", m, analysis.pairs) for m in paired]
        self.pixel_intervals = [
            self._of_model("pixel_intervals", m, analysis.pairs, resampling) for m in paired
        ]
        kept = [each for by_site in self.kept.values() for each in by_site.values()]
        self.week_draws = [
            self._of_model(
                "week_draws",
                m,
                resampling,
                self.filters,
                catalog.benchmarks,
                needs=kept + self.simulations(catalog.benchmarks),
            )
            for m in (evaluated if catalog.benchmarks else ())
        ]
        self.datasets["cell_counts"] = self.cell_counts

    def _statistics(self, model: str, selection: Selection) -> Step:
        needs = list(self.kept.get(selection.filter, {}).values())
        benchmarks = self.catalog.benchmarks if selection == UNFILTERED or selection.control else ()
        needs += self.simulations(benchmarks)
        seed = self.catalog.analysis.seed if selection.control else None
        return self._of_model("statistics", model, seed, benchmarks, needs=needs, detail=selection)

    def _of_model(
        self, kind: str, model: str, *inputs: Any, needs: Iterable[Step] = (), detail: Any = None
    ) -> Step:
        own = [*self.timesteps.values(), *self.simulations([model]), *needs]
        return step(kind, *inputs, needs=own, model=model, detail=detail)

    def _plan_descriptions(self) -> None:
        towers, simulations = self.datasets["observations"], self.datasets["simulations"]
        read = self.simulations(self.runs)
        self._table("sites", towers)
        self._table("data_quality", towers)
        self._table("inputs", towers + read)
        self._table("models", simulations)
        self._table("findings", simulations + self.datasets["timesteps"], self.inputs.findings)

    def _plan_results(self) -> None:
        analysis, scored = self.catalog.analysis, self.unfiltered + self.filtered
        self._table("fingerprints", self.fingerprints)
        self._table("combined_fingerprints", self.fingerprints)
        self._table("edges", self.fingerprints)
        self._table("similarity", self.fingerprints)
        self._table("fingerprint_intervals", self.pixel_intervals)
        self._table("metrics", scored)
        self._table("scores", scored, analysis.as_published)
        self._table("site_scores", self.unfiltered, analysis.as_published)
        self._table("controls", scored + self.controls + self.cell_counts, analysis.as_published)
        resampling = analysis.as_published, analysis.seed, analysis.resamples
        self._table("score_intervals", scored + self.week_draws, resampling)
        self._table("head_to_head", self.unfiltered + self.week_draws, resampling)
        self._table("ranks", self.unfiltered + self.mean_model)
        self._table("metric_ranks", self.unfiltered + self.mean_model)

    def _table(self, name: str, needs: list[Step], *inputs: Any) -> None:
        catalog = self.catalog
        roles = catalog.evaluated_models, catalog.benchmarks, catalog.best, catalog.empirical
        self.tables.append(step(name, code(ANALYSIS), roles, *inputs, needs=needs))
        self.datasets[name] = self.tables[-1:]
