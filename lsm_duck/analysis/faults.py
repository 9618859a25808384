"""One model's error budget and conditions, as a build stores them."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path

import polars as pl
from polars import col

from lsm_duck.analysis.budget import site_budget, site_peaks
from lsm_duck.analysis.conditions.pixels import ConditionPixels, add_site
from lsm_duck.analysis.conditions.sample import draw_samples
from lsm_duck.analysis.conditions.search import Found, find_conditions
from lsm_duck.analysis.conditions.tallies import Tallies, companions, tally
from lsm_duck.analysis.conditions.worth import fixed_summaries
from lsm_duck.analysis.contest import Contest, SiteRows
from lsm_duck.analysis.site_summaries import KEYS, Row
from lsm_duck.analysis.study import Study
from lsm_duck.core.variables import UNITS
from lsm_duck.lake.parquet import file_schema, write_bulk
from lsm_duck.lake.tables import faults
from lsm_duck.lake.tables.definition import Record
from lsm_duck.metrics.summary import summary_frame

TABLES = tuple(table.name for table in faults.TABLES)


def write_faults(study: Study, model: str, out: Path) -> None:
    """The file has one row, with a column for each table that holds the table's rows."""
    best, fluxes = study.settings.roles["best"], study.settings.analysis.fluxes
    sites = sorted(study.sites, key=lambda site: site.name)
    everywhere = Contest(study.settings, sites, model, best, fluxes, states_of=model)
    contest = everywhere.where_all_ran()
    records: dict[str, list[Record]] = {table: [] for table in TABLES}
    fixed: list[Row] = []
    samples = draw_samples(contest) if contest.sites else {}
    found = {
        flux: [*find_conditions(sample, len(contest.fluxes))] for flux, sample in samples.items()
    }
    tallied: dict[str, list[pl.DataFrame]] = {flux: [] for flux in found if found[flux]}
    pixels = {
        flux: [ConditionPixels(each.bounds, samples[flux].thresholds) for each in found[flux]]
        for flux in tallied
    }
    for site in everywhere.sites:
        rows = SiteRows(contest, site)
        fixed += (row for flux in found for row in fixed_summaries(rows, flux, found[flux]))
        if site not in contest.sites:
            continue
        records["error_budget"] += (part._asdict() for part in site_budget(rows))
        records["daily_peaks"] += (peak._asdict() for peak in site_peaks(rows))
        for flux, parts in tallied.items():
            parts.append(tally(rows, flux, [each.meets(rows) for each in found[flux]]))
            add_site(rows, flux, pixels[flux])
    for flux, parts in tallied.items():
        tallies = Tallies(pl.concat(parts), companions(contest, flux))
        for table, record in _condition_records(flux, found[flux], tallies, pixels[flux]):
            records[table].append(record)
    frames = {table: _frame(table, contest.model, records[table]) for table in TABLES}
    frames["fixed_summaries"] = summary_frame(KEYS, fixed)
    write_bulk(
        out, pl.DataFrame(f.to_struct(name).implode() for name, f in frames.items()).to_arrow()
    )


def _frame(table: str, model: str, records: Sequence[Record]) -> pl.DataFrame:
    schema = pl.DataFrame(file_schema(table).empty_table()).drop(
        "inmv", "inmv_if_fixed", strict=False
    )
    return pl.DataFrame([{"model": model, **record} for record in records], schema.schema)


def _condition_records(
    flux: str, found: Sequence[Found], tallies: Tallies, pixels: Sequence[ConditionPixels]
) -> Iterator[tuple[str, Record]]:
    n = col("n").sum()
    for rank, share in enumerate(tallies.shares(range(len(found))), 1):
        key, condition = {"flux": flux, "rank": rank}, found[share.number]
        figures = tallies.inside(share.number).select(
            n=n,
            n_sites=col("site").n_unique(),
            timesteps_pct=100 * n / tallies.rows["n"].sum(),
            loss_ratio=100 * col("losses").sum() / n,
            mean_error=col("error").sum() / n,
            best_mean_error=col("rival_error").sum() / n,
            absolute_error=col("absolute").sum() / n,
            best_absolute_error=col("rival_absolute").sum() / n,
        )
        names = "words", "predicate", "held_out_predicate", "confirmed_on"
        texts = {name: getattr(condition, name) for name in names}
        yield "conditions", key | texts | share._asdict() | figures.to_dicts()[0]
        for bound in condition.bounds:
            sides = dict(zip(("low", "high"), bound.stored, strict=True))
            unit = UNITS.get(bound.driver, "")
            yield "condition_bounds", {**key, "driver": bound.driver, "unit": unit, **sides}
        for mean in tallies.means(share.number):
            yield "condition_means", key | asdict(mean)
        for pixel in pixels[share.number].records():
            yield "condition_fingerprints", {**key, **pixel}
