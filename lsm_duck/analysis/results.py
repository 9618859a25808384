"""The result tables, each made by one function from the files of the steps that it needs."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TypeAlias

import polars as pl
import pyarrow as pa
from polars import col

from lsm_duck.analysis import intervals
from lsm_duck.analysis.conditions.worth import with_worth
from lsm_duck.analysis.scores import IS_OWN, IS_UNFILTERED, Scores
from lsm_duck.analysis.selections import NO_CONTROL, loss_ratio_filter
from lsm_duck.analysis.site_summaries import KEYS
from lsm_duck.analysis.study import Settings
from lsm_duck.catalog.spec import MEAN_MODEL
from lsm_duck.lake.database import scan, select
from lsm_duck.lake.parquet import file_schema, read_table, write_table
from lsm_duck.lake.templates import render
from lsm_duck.metrics.definitions import metric_values
from lsm_duck.metrics.inmv import summarise_terms
from lsm_duck.metrics.ranks import ranks_by_group, ranks_by_metric, site_ranks
from lsm_duck.metrics.summary import summary_frame

Rows = Sequence[Mapping[str, object]]
AnyRows: TypeAlias = pl.DataFrame | pa.Table | Rows
# Models times fluxes. Under all filters and controls, each takes 15 MB at PLUMBER2's size.
TABLE_COLUMNS = 12


@dataclass
class Sources:
    # By kind of step.
    files: Mapping[str, list[Path]]
    settings: Settings
    # By flux, the timesteps that there are to score at all sites.
    observed: Mapping[str, int]
    # The flux of each file that holds only one.
    flux_of: Mapping[Path, str | None]

    def of_fluxes(self, fluxes: Sequence[str]) -> "Sources":
        files = {
            kind: [file for file in own if self.flux_of.get(file) in (None, *fluxes)]
            for kind, own in self.files.items()
        }
        analysis = replace(self.settings.analysis, fluxes=tuple(fluxes))
        return replace(self, files=files, settings=replace(self.settings, analysis=analysis))

    def parts(self, kind: str, table: str) -> pa.Table:
        empty = file_schema(table).empty_table()
        return pa.concat_tables([empty, *map(read_table, self.files.get(kind, ()))])

    def faults(self, table: str) -> pl.DataFrame:
        """One of the tables that `faults.write_faults` wrote, for all models."""
        parts = (pl.DataFrame(read_table(file, [table])) for file in self.files.get("faults", ()))
        rows = [part.explode(table).drop_nulls().unnest(table) for part in parts]
        return pl.concat(rows) if rows else pl.DataFrame()

    def summaries(self, kind: str = "summaries") -> pl.DataFrame:
        if not (files := self.files.get(kind)):
            return summary_frame(KEYS, [])
        return pl.read_parquet(files, glob=False, hive_partitioning=False).rechunk()

    def scores(self, kind: str = "summaries") -> Scores:
        return Scores(
            self.summaries(kind),
            self.settings.roles["benchmarks"],
            self.settings.analysis.as_published,
        )

    def coverage(self) -> pl.DataFrame:
        """The share of those timesteps that each model has."""
        own = self.summaries().filter(IS_OWN, IS_UNFILTERED).group_by("model", "flux")
        totals = {flux: self.observed.get(flux, 0) for flux in self.settings.analysis.fluxes}
        observed = col("flux").replace_strict(totals, return_dtype=pl.Int64)
        return own.agg(col("n").sum()).select(
            "model", "flux", coverage_pct=100 * col("n") / observed
        )

    def draws(self, scores: Scores) -> Iterator[intervals.Draws]:
        analysis = self.settings.analysis
        settings = self.settings.roles["evaluated"], analysis.resamples, analysis.seed
        return intervals.all_draws(scores, self.scores("week_draws"), *settings)


def write_result(table: str, sources: Sources, out: Path) -> None:
    if table in FLUX_BY_FLUX:
        write_rows(table, _in_groups_of_fluxes(table, sources), out)
    else:
        write_rows(table, IN_ONE_PIECE[table](sources), out)


def _in_groups_of_fluxes(table: str, sources: Sources) -> pl.DataFrame:
    """This bounds the memory. The rows are ordered by model and flux, however they are grouped."""
    fluxes = sorted(sources.settings.analysis.fluxes)
    size = max(1, TABLE_COLUMNS // max(1, len(sources.settings.roles["evaluated"])))
    groups = (sources.of_fluxes(fluxes[at : at + size]) for at in range(0, len(fluxes), size))
    rows = pl.concat(pl.DataFrame(_as_arrow(table, FLUX_BY_FLUX[table](own))) for own in groups)
    order = [name for name in ("evaluated", "model") if name in rows.columns]
    return rows.sort(order, maintain_order=True)


def write_rows(table: str, rows: AnyRows, out: Path) -> None:
    write_table(out, table, _as_arrow(table, rows))


def _as_arrow(table: str, rows: AnyRows) -> pa.Table:
    schema = file_schema(table)
    if isinstance(rows, pl.DataFrame | pa.Table):
        return pa.table(rows).select(schema.names).cast(schema)
    cleaned = [{name: _nan_to_null(row.get(name)) for name in schema.names} for row in rows]
    return pa.Table.from_pylist(cleaned, schema)


def _nan_to_null(value: object) -> object:
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _from_fingerprints(query: str, sources: Sources) -> pa.Table:
    return select(render(query), fingerprints=sources.parts("fingerprint", "fingerprints"))


def _metrics(sources: Sources) -> pl.DataFrame:
    keys = ["model", "flux", "site", "filter"]
    return metric_values(sources.summaries().filter(IS_OWN), keys).sort(*keys, maintain_order=True)


def _scores(sources: Sources) -> pl.DataFrame:
    scores = sources.scores().table()
    return scores.join(sources.coverage(), on=["model", "flux"], maintain_order="left")


def _benchmark_scores(sources: Sources) -> pl.DataFrame:
    keys = ["model", "flux", "benchmark"]
    is_evaluated = col("model").is_in(sources.settings.roles["evaluated"])
    scores = summarise_terms(sources.scores().benchmark_terms.filter(is_evaluated), keys)
    return scores.join(sources.coverage(), on=["model", "flux"]).sort(keys)


def _site_scores(sources: Sources) -> pl.DataFrame:
    keys = ["model", "flux", "site", "n"]
    terms = sources.scores().terms
    counts = terms.group_by(keys).len("terms")
    return summarise_terms(terms, keys).join(counts, on=keys).sort(keys)


def _score_terms(sources: Sources) -> pl.DataFrame:
    is_evaluated = col("model").is_in(sources.settings.roles["evaluated"])
    return sources.scores().terms.filter(is_evaluated).sort("model", "flux", "site", "metric")


def _controls(sources: Sources) -> pl.DataFrame:
    controls = sources.scores().table().filter(col("control") != NO_CONTROL)
    if not (files := sources.files.get("cell_counts")):
        return controls.with_columns(alone_pct=None)
    folder = files[0].parent.parent
    counts = scan(folder, (str(file.relative_to(folder)) for file in files), ("model",))
    query = render("analysis/lone_timesteps", fluxes=sources.settings.analysis.fluxes)
    alone = pl.DataFrame(select(query, cell_counts=counts))
    filters = [
        loss_ratio_filter(threshold).filter for threshold in sources.settings.analysis.thresholds
    ]
    return controls.join(
        alone, on=["model", "flux"], how="left", maintain_order="left"
    ).with_columns(alone_pct=pl.when(col("filter").is_in(filters)).then("alone_pct"))


def _head_to_head(sources: Sources) -> Rows:
    scores = sources.scores()
    coverage = {(model, flux): share for model, flux, share in sources.coverage().rows()}
    return [
        row | {"coverage_pct": coverage[row["model"], row["flux"]]}
        for row in intervals.head_to_head(scores, sources.draws(scores))
    ]


def _faults(table: str, sources: Sources) -> Rows:
    return sources.faults(table).to_dicts()


def _conditions(sources: Sources) -> Rows:
    if (conditions := sources.faults("conditions")).is_empty():
        return []
    summaries = pl.concat([sources.summaries(), sources.faults("fixed_summaries")])
    return with_worth(conditions, summaries, sources.settings).to_dicts()


def _ranks(average: Callable[..., pl.DataFrame], sources: Sources) -> pl.DataFrame:
    summaries = sources.summaries().filter(IS_OWN, IS_UNFILTERED)
    values = metric_values(summaries, ["model", "flux", "site"])
    empirical = values.filter(col("model").is_in(sources.settings.roles["empirical"]))
    contests = [empirical.with_columns(evaluated=pl.lit(None, pl.String))]
    for model in (*sources.settings.roles["evaluated"], MEAN_MODEL):
        own = values.filter(col("model") == model)
        field = pl.concat(
            [own.join(empirical, on="flux", how="semi"), empirical.join(own, on="flux", how="semi")]
        )
        contests.append(field.with_columns(evaluated=pl.lit(model)))
    return average(site_ranks(pl.concat(contests), ["evaluated"]), ["evaluated"])


Maker = Callable[[Sources], AnyRows]
# These come from the sites' summaries, and no row of theirs depends on another flux.
FLUX_BY_FLUX: dict[str, Maker] = {
    "metrics": _metrics,
    "scores": _scores,
    "benchmark_scores": _benchmark_scores,
    "site_scores": _site_scores,
    "score_terms": _score_terms,
    "controls": _controls,
    "score_intervals": lambda sources: intervals.score_intervals(sources.draws(sources.scores())),
    "head_to_head": _head_to_head,
    "ranks": partial(_ranks, ranks_by_group),
    "metric_ranks": partial(_ranks, ranks_by_metric),
}
IN_ONE_PIECE: dict[str, Maker] = {
    "fingerprints": lambda sources: sources.parts("fingerprint", "fingerprints"),
    "fingerprint_intervals": lambda s: s.parts("pixel_intervals", "fingerprint_intervals"),
    "combined_fingerprints": partial(_from_fingerprints, "analysis/combined_fingerprints"),
    "edges": partial(_from_fingerprints, "analysis/edges"),
    "similarity": partial(_from_fingerprints, "analysis/similarity"),
    "error_budget": partial(_faults, "error_budget"),
    "daily_peaks": partial(_faults, "daily_peaks"),
    "conditions": _conditions,
    "condition_bounds": partial(_faults, "condition_bounds"),
    "condition_means": partial(_faults, "condition_means"),
    "condition_fingerprints": partial(_faults, "condition_fingerprints"),
}
