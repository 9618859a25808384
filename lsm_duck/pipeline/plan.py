"""Every step that a catalog implies, and the tables that they make. Nothing is run here."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from lsm_duck.analysis.selections import UNFILTERED, Selection, lacked, loss_ratio_filter
from lsm_duck.analysis.study import DerivedNote, FilterCounts, TimestepsNote
from lsm_duck.catalog.discovery import Inputs
from lsm_duck.catalog.spec import MEAN_MODEL, Catalog, weather_filters
from lsm_duck.core.empirical_models import Learner, parse_name
from lsm_duck.core.names import mentioned
from lsm_duck.core.variables import DAY
from lsm_duck.empirical.experiments.designs import EXPERIMENTS, models_of
from lsm_duck.ingest.checks.states import StatesNote
from lsm_duck.lake.digests import HashedFile
from lsm_duck.lake.tables.definition import Contents
from lsm_duck.pipeline.code import code
from lsm_duck.pipeline.notes import RunNote, TowerNote, TrainingNote
from lsm_duck.pipeline.steps import GROUP, Note, Step, digest, step

# Reading and training are slow, and so are spared by a change in the code that comes after them.
READING = "lsm_duck.pipeline.reading"
TRAINING = "lsm_duck.empirical.training"
DERIVING = "lsm_duck.analysis.derived"
EXPERIMENTING = "lsm_duck.pipeline.stages.experiments"
ANALYSIS = "lsm_duck.pipeline.build"
TRIAL = "trials"


class Plan:
    """Steps by what they make. `datasets` maps each stored table to the steps that write it."""

    def __init__(self, catalog: Catalog, inputs: Inputs, hashed: Mapping[Path, HashedFile]) -> None:
        self.catalog, self.inputs, self.hashed = catalog, inputs, hashed
        self.fluxes = catalog.analysis.fluxes
        self.contents = Contents.of(catalog)
        # The input files of each step that reads some.
        self.files: dict[Step, list[HashedFile]] = {}
        self.datasets: dict[str, list[Step]] = {}
        self.tables: list[Step] = []
        self._plan_inputs()
        self._plan_drivers()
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
        settings = repr((code(READING), catalog.observations.as_read, treatment))
        # These, and `trainings`, are at the towers' own step. The others are what is scored.
        self.towers_as_read: dict[str, Step[TowerNote]] = {
            site: self._reading("observations", files.every_file, settings, site)
            for site, files in self.inputs.towers.items()
        }
        self.towers = {
            site: self._as_scored(tower, catalog.analysis.measured_pct)
            for site, tower in self.towers_as_read.items()
        }
        self.runs: dict[str, dict[str, Step[RunNote]]] = {}
        for model, runs in self.inputs.runs.items():
            source = repr(
                (replace(catalog.models[model], states={}), catalog.observations.is_daily)
            )
            self.runs[model] = {
                site: self._reading("simulations", files, source, site, model)
                for site, files in runs.items()
            }
        self.trainings = {model: self._training(model) for model in catalog.trained_models}
        self.trained = {model: self._as_scored(own) for model, own in self.trainings.items()}
        self.datasets["simulations"] = self.simulations([*self.runs, *self.trained])

    def _reading(
        self, kind: str, paths: Iterable[Path], settings: str, site: str, model: str | None = None
    ) -> Step:
        files = [self.hashed[path] for path in paths]
        needs = [] if model is None else [self.towers_as_read[site]]
        made = step(kind, settings, files, needs=needs, columns=self.fluxes, model=model, site=site)
        self.files[made] = files
        return made

    def _training(self, model: str) -> Step[TrainingNote]:
        settings = self.training_settings(model)
        towers = self.towers_as_read.values()
        return step("simulations", settings, needs=towers, columns=self.fluxes, model=model)

    def _as_scored(self, source: Step[Note], *settings: object) -> Step[Note]:
        """The step that takes its daily means, if the catalog asks for those."""
        if not self.catalog.observations.is_daily:
            return source
        model, site = source.model, source.site
        return step(
            source.kind, DAY, settings, needs=[source], columns=self.fluxes, model=model, site=site
        )

    def _plan_drivers(self) -> None:
        """These are steps of their own, so that a change redoes only the results that name them."""
        catalog = self.catalog
        settings = code(DERIVING), catalog.derived
        self.derived: dict[str, Step[DerivedNote]] = {
            site: step("observations", settings, needs=[tower], columns=self.fluxes, site=site)
            for site, tower in self.towers.items()
            if catalog.derived
        }
        # The files that have every column of `observations`.
        self.observations: dict[str, Step] = self.towers | self.derived
        self.states: dict[str, dict[str, Step[StatesNote | None]]] = {
            model: {
                site: step(
                    "states", states, needs=[run], columns=self.fluxes, model=model, site=site
                )
                for site, run in runs.items()
            }
            for model, runs in self.runs.items()
            if (states := catalog.models[model].states)
        }
        self._all_derived = self._group(self.derived.values())
        self._all_states = {model: self._group(own.values()) for model, own in self.states.items()}
        self.datasets["observations"] = list(self.observations.values())
        if self.states:
            self.datasets["states"] = [
                each for own in self.states.values() for each in own.values()
            ]

    def drivers(self, model: str, sql: str | None = None) -> list[Step]:
        """What gives the catalog's derived drivers and the model's states, or those in `sql`."""
        sources: list[tuple[Iterable[str], Step]] = [(self.catalog.derived, self._all_derived)]
        if model in self.states:
            sources.append((self.catalog.models[model].states, self._all_states[model]))
        return [made for names, made in sources if sql is None or mentioned(sql, names)]

    def _plan_timesteps(self) -> None:
        analysis = self.catalog.analysis
        # Roles go in by name as well: a model without a site adds no step there, yet matters.
        best = self.catalog.best
        settings = code(ANALYSIS), analysis.timesteps, analysis.bins, analysis.limits, best
        has_derived = not analysis.limits.keys().isdisjoint(self.catalog.derived)
        towers = self.observations if has_derived else self.towers
        # Limits from the data depend on every tower.
        pooled = list(towers.values()) if None in analysis.limits.values() else []
        self.timesteps: dict[str, Step[TimestepsNote]] = {
            site: step(
                "timesteps",
                settings,
                needs=[tower, *pooled, *self.simulations(best, site)],
                columns=self.fluxes,
                site=site,
            )
            for site, tower in towers.items()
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
            *map(Selection, weather_filters(catalog.observations.is_daily)),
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
        self.fingerprints = self._by_pixel("fingerprint", judged)
        self.pixel_intervals = self._by_pixel("pixel_intervals", judged, resampling)
        self.week_draws = [
            made
            for model in evaluated
            if benchmarks
            for made in self._week_draws(model, resampling)
        ]
        self.faults = [
            step("faults", analysis.seed, needs=[self.outputs[m], *self.drivers(m)], model=m)
            for m in judged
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
            for each in self._usable(model, selections)
            for made in self._per_flux(
                "summaries",
                [model],
                self.catalog.analysis.seed if each.control else None,
                selection=each,
                scaled=each == UNFILTERED or bool(each.control),
                needs=self.drivers(model, each.condition or ""),
            )
        ]

    def _usable(self, model: str, selections: list[Selection]) -> list[Selection]:
        states = self.catalog.states
        return [each for each in selections if not lacked(states, model, each.condition or "")]

    def _week_draws(self, model: str, resampling: object) -> list[Step]:
        filters = self._usable(model, self.filters)
        needs = self.drivers(model, "\n".join(each.condition or "" for each in filters))
        return self._per_flux("week_draws", [model], resampling, filters, scaled=True, needs=needs)

    def _by_pixel(self, kind: str, models: Iterable[str], *inputs: object) -> list[Step]:
        analysis, states, steps = self.catalog.analysis, self.catalog.states, []
        for model in models:
            if pairs := [
                pair for pair in analysis.pairs if not lacked(states, model, " ".join(pair))
            ]:
                axes = {n: ends for n, ends in analysis.axes.items() if any(n in p for p in pairs)}
                needs = self.drivers(model, " ".join(axes))
                # A state's limits from the data depend on every model that has it.
                pooled = {name for name, ends in axes.items() if ends is None}
                needs += (made for m, made in self._all_states.items() if pooled & {*states[m]})
                steps += self._per_flux(kind, [model], pairs, axes, *inputs, needs=needs)
        return steps

    def _per_flux(
        self,
        kind: str,
        models: Iterable[str],
        *inputs: object,
        selection: Selection = UNFILTERED,
        scaled: bool = False,
        needs: Iterable[Step] = (),
    ) -> list[Step]:
        """A step for each model and flux. One that is `scaled` rests on the benchmarks too."""
        return [
            step(kind, *inputs, needs=every, model=model, flux=flux, selection=selection)
            for model in models
            for every in [[self.outputs[model], *([self._scale] if scaled else []), *needs]]
            for flux in self.fluxes
        ]

    def _plan_descriptions(self) -> None:
        towers, simulations = list(self.towers.values()), self.datasets["simulations"]
        read = self.simulations(self.runs)
        self._table("sites", towers)
        self._table("data_quality", towers)
        self._table("inputs", [*self.towers_as_read.values(), *read])
        self._table("models", simulations)
        filters = self.catalog.filters
        self.filter_counts: dict[str, Step[FilterCounts]] = {
            site: step("filter_counts", code(ANALYSIS), filters, needs=[tower, *states], site=site)
            for site, tower in self.observations.items()
            if filters
            for states in [[own[site] for own in self.states.values() if site in own]]
        }
        noted = [*simulations, *self.timesteps.values(), *self.filter_counts.values()]
        noted += [*self.derived.values(), *self.datasets.get("states", ())]
        self._table("findings", noted, self.inputs.findings, self.catalog.analysis.pairs)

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
        for name in (
            "error_budget",
            "daily_peaks",
            "condition_bounds",
            "condition_means",
            "condition_fingerprints",
        ):
            self._table(name, self.faults)
        self._table("conditions", self.faults + self.unfiltered, analysis.as_published)

    def _table(self, name: str, needs: list[Step], *inputs: object) -> None:
        catalog = self.catalog
        roles = catalog.evaluated_models, catalog.benchmarks, catalog.best, catalog.empirical
        self.tables.append(step(name, code(ANALYSIS), roles, *inputs, needs=needs))
        self.datasets[name] = self.tables[-1:]

    def _plan_experiments(self) -> None:
        """Each model of Haughton's sweeps is a step of its own, a trial, which they all share."""
        catalog, towers = self.catalog, list(self.towers_as_read.values())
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
