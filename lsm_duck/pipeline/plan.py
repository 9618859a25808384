"""Every step that a catalog implies, and the tables that they make. Nothing is run here."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from lsm_duck.analysis.selections import UNFILTERED, Selection, loss_ratio_filter
from lsm_duck.analysis.study import FilterCounts, TimestepsNote
from lsm_duck.catalog.discovery import Inputs
from lsm_duck.catalog.spec import MEAN_MODEL, WEATHER_FILTERS, Catalog
from lsm_duck.core.empirical_models import Learner, parse_name
from lsm_duck.empirical.experiments.designs import EXPERIMENTS, models_of
from lsm_duck.lake.digests import HashedFile
from lsm_duck.lake.tables.definition import Contents
from lsm_duck.pipeline.code import code
from lsm_duck.pipeline.notes import RunNote, TowerNote, TrainingNote
from lsm_duck.pipeline.steps import GROUP, Step, digest, step

# Reading and training are slow, and so are spared by a change in the code that comes after them.
READING = "lsm_duck.pipeline.reading"
TRAINING = "lsm_duck.empirical.training"
EXPERIMENTING = "lsm_duck.pipeline.stages.experiments"
ANALYSIS = "lsm_duck.pipeline.build"
TRIAL = "trials"


class Plan:
    """Steps by what they make. `datasets` maps each stored table to the steps that write it."""

    def __init__(self, catalog: Catalog, inputs: Inputs, hashed: Mapping[Path, HashedFile]) -> None:
        self.catalog, self.inputs, self.hashed = catalog, inputs, hashed
        self.fluxes = catalog.analysis.fluxes
        self.contents = Contents(self.fluxes, tuple(catalog.analysis.limits))
        # The input files of each step that reads some.
        self.files: dict[Step, list[HashedFile]] = {}
        self.datasets: dict[str, list[Step]] = {}
        self.tables: list[Step] = []
        self._plan_inputs()
        self._plan_timesteps()
        self._plan_models()
        self._plan_descriptions()
        self._plan_results()
        self._plan_experiments()

    def simulations(self, models: Iterable[str], site: str | None = None) -> list[Step]:
        """The steps that give these models' output, at one site or at all."""
        found: list[Step] = []
        for model in models:
            if model in self.trained:
                found.append(self.trained[model])
            elif site is None:
                found += self.runs[model].values()
            elif site in self.runs[model]:
                found.append(self.runs[model][site])
        return found

    def learnt_together(self, model: str) -> tuple[str, ...]:
        """The LSTM learns all its fluxes at once, so each depends on the others."""
        spec = parse_name(model)
        return self.fluxes if isinstance(spec, Learner) and spec.kind == "LSTM" else ()

    def training_settings(self, model: str) -> tuple[object, ...]:
        """All that a trained model depends on, but for the towers."""
        catalog = self.catalog
        return code(TRAINING), catalog.training, catalog.analysis.seed, self.learnt_together(model)

    def _plan_inputs(self) -> None:
        catalog = self.catalog
        treatment = catalog.analysis.closure, catalog.analysis.as_published
        settings = repr((code(READING), catalog.observations, treatment))
        self.towers: dict[str, Step[TowerNote]] = {
            site: self._reading("observations", files.every_file, settings, site)
            for site, files in self.inputs.towers.items()
        }
        self.runs: dict[str, dict[str, Step[RunNote]]] = {}
        for model, runs in self.inputs.runs.items():
            source = repr(catalog.models[model])
            self.runs[model] = {
                site: self._reading("simulations", files, source, site, model)
                for site, files in runs.items()
            }
        self.trained = {model: self._training(model) for model in catalog.trained_models}
        self.datasets["observations"] = list(self.towers.values())
        self.datasets["simulations"] = self.simulations([*self.runs, *self.trained])

    def _reading(
        self, kind: str, paths: Iterable[Path], settings: str, site: str, model: str | None = None
    ) -> Step:
        files = [self.hashed[path] for path in paths]
        needs = [] if model is None else [self.towers[site]]
        made = step(kind, settings, files, needs=needs, columns=self.fluxes, model=model, site=site)
        self.files[made] = files
        return made

    def _training(self, model: str) -> Step[TrainingNote]:
        settings = self.training_settings(model)
        towers = self.towers.values()
        return step("simulations", settings, needs=towers, columns=self.fluxes, model=model)

    def _plan_timesteps(self) -> None:
        analysis = self.catalog.analysis
        # Roles go in by name as well: a model without a site adds no step there, yet matters.
        best = self.catalog.best
        settings = code(ANALYSIS), analysis.timesteps, analysis.bins, analysis.limits, best
        # Limits from the data depend on every tower.
        pooled = list(self.towers.values()) if None in analysis.limits.values() else []
        self.timesteps: dict[str, Step[TimestepsNote]] = {
            site: step(
                "timesteps",
                settings,
                needs=[tower, *pooled, *self.simulations(best, site)],
                columns=self.fluxes,
                site=site,
            )
            for site, tower in self.towers.items()
        }
        self.datasets["timesteps"] = list(self.timesteps.values())

    def _plan_models(self) -> None:
        catalog, analysis = self.catalog, self.catalog.analysis
        evaluated, benchmarks = catalog.evaluated_models, catalog.benchmarks
        timesteps = self._group(self.timesteps.values())
        # What any result about a model rests on.
        self.outputs = {
            model: self._group([timesteps, *self.simulations([model])], model)
            for model in (*evaluated, *catalog.empirical_models)
        }
        self.outputs[MEAN_MODEL] = self._group(self.outputs[model] for model in evaluated)
        self._scale = self._group(self.outputs[model] for model in benchmarks)

        self.filters = [
            *(map(loss_ratio_filter, analysis.thresholds) if catalog.best else ()),
            *map(Selection, WEATHER_FILTERS),
            *(Selection(name, condition=text) for name, text in catalog.filters.items()),
        ]
        controls = [each for own in self.filters for each in own.controls() if benchmarks]
        self.unfiltered = self._summaries((*evaluated, *catalog.empirical_models), [UNFILTERED])
        self.filtered = self._summaries(evaluated, self.filters)
        self.controls = self._summaries(evaluated, controls)
        has_mean = len(evaluated) > 1 and catalog.empirical_models
        self.mean_model = self._summaries([MEAN_MODEL] if has_mean else [], [UNFILTERED])

        resampling = analysis.seed, analysis.resamples
        judged = evaluated if catalog.best else ()
        self.cell_counts = self.datasets["cell_counts"] = [
            step("cell_counts", needs=[self.outputs[model]], columns=self.fluxes, model=model)
            for model in judged
        ]
        paired = judged if analysis.pairs else ()
        self.fingerprints = self._per_flux("fingerprint", paired, analysis.pairs)
        self.pixel_intervals = self._per_flux("pixel_intervals", paired, analysis.pairs, resampling)
        self.week_draws = self._per_flux(
            "week_draws", evaluated if benchmarks else (), resampling, self.filters, scaled=True
        )
        self.faults = [
            step("faults", analysis.seed, needs=[self.outputs[model]], model=model)
            for model in judged
        ]
        self.analysed = [
            *self.unfiltered,
            *self.mean_model,
            *self.filtered,
            *self.controls,
            *self.cell_counts,
            *self.fingerprints,
            *self.pixel_intervals,
            *self.week_draws,
        ]

    def _group(self, needs: Iterable[Step], model: str | None = None) -> Step:
        """So that hundreds of steps need not each list every site."""
        return step(GROUP, needs=needs, columns=self.fluxes, model=model)

    def _summaries(self, models: Iterable[str], selections: list[Selection]) -> list[Step]:
        return [
            made
            for model in models
            for each in selections
            for made in self._per_flux(
                "summaries",
                [model],
                self.catalog.analysis.seed if each.control else None,
                selection=each,
                scaled=each == UNFILTERED or bool(each.control),
            )
        ]

    def _per_flux(
        self,
        kind: str,
        models: Iterable[str],
        *inputs: object,
        selection: Selection = UNFILTERED,
        scaled: bool = False,
    ) -> list[Step]:
        """A step for each model and flux. One that is `scaled` rests on the benchmarks too."""
        return [
            step(kind, *inputs, needs=needs, model=model, flux=flux, selection=selection)
            for model in models
            for needs in [[self.outputs[model], *([self._scale] if scaled else [])]]
            for flux in self.fluxes
        ]

    def _plan_descriptions(self) -> None:
        towers, simulations = self.datasets["observations"], self.datasets["simulations"]
        read = self.simulations(self.runs)
        self._table("sites", towers)
        self._table("data_quality", towers)
        self._table("inputs", towers + read)
        self._table("models", simulations)
        filters = self.catalog.filters
        self.filter_counts: dict[str, Step[FilterCounts]] = {
            site: step("filter_counts", code(ANALYSIS), filters, needs=[tower], site=site)
            for site, tower in self.towers.items()
            if filters
        }
        noted = [*simulations, *self.timesteps.values(), *self.filter_counts.values()]
        self._table("findings", noted, self.inputs.findings)

    def _plan_results(self) -> None:
        analysis, scored = self.catalog.analysis, self.unfiltered + self.filtered
        self._table("fingerprints", self.fingerprints)
        self._table("combined_fingerprints", self.fingerprints)
        self._table("edges", self.fingerprints)
        self._table("similarity", self.fingerprints)
        self._table("fingerprint_intervals", self.pixel_intervals)
        self._table("metrics", scored)
        self._table("scores", scored, analysis.as_published)
        self._table("benchmark_scores", self.unfiltered, analysis.as_published)
        self._table("site_scores", self.unfiltered, analysis.as_published)
        self._table("score_terms", self.unfiltered, analysis.as_published)
        self._table("controls", scored + self.controls + self.cell_counts, analysis.as_published)
        resampling = analysis.as_published, analysis.seed, analysis.resamples
        self._table("score_intervals", scored + self.week_draws, resampling)
        self._table("head_to_head", self.unfiltered + self.week_draws, resampling)
        self._table("ranks", self.unfiltered + self.mean_model)
        self._table("metric_ranks", self.unfiltered + self.mean_model)
        for name in ("error_budget", "daily_peaks", "condition_bounds", "condition_means"):
            self._table(name, self.faults)
        self._table("conditions", self.faults + self.unfiltered, analysis.as_published)

    def _table(self, name: str, needs: list[Step], *inputs: object) -> None:
        catalog = self.catalog
        roles = catalog.evaluated_models, catalog.benchmarks, catalog.best, catalog.empirical
        self.tables.append(step(name, code(ANALYSIS), roles, *inputs, needs=needs))
        self.datasets[name] = self.tables[-1:]

    def _plan_experiments(self) -> None:
        """Each model of Haughton's sweeps is a step of its own, a trial, which they all share."""
        catalog, towers = self.catalog, list(self.towers.values())
        settings = catalog.training.forcing, catalog.analysis.seed, catalog.analysis.timesteps
        # Hashed once, not for each of hundreds of trials, since every build plans them.
        inputs = digest(repr((code(EXPERIMENTING), settings, [each.key for each in towers])))
        models = {table: models_of(table) for tables in EXPERIMENTS.values() for table in tables}
        trials = {name: step(TRIAL, inputs, model=name) for name in set().union(*models.values())}
        self.experiments = {
            table: step(table, inputs, needs=[*towers, *(trials[name] for name in names)])
            for table, names in models.items()
        }
        self.datasets |= {table: [made] for table, made in self.experiments.items()}
