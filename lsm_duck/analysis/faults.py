"""The models' error budgets and conditions, as a build stores them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import polars as pl
from polars import col

from lsm_duck.analysis.budget import Part, Peak, site_accounts
from lsm_duck.analysis.conditions.pixels import Axis, ConditionPixels, add_site, axes_of
from lsm_duck.analysis.conditions.sample import draw_samples
from lsm_duck.analysis.conditions.search import Found, find_conditions
from lsm_duck.analysis.conditions.tallies import Tallies, companions, tally
from lsm_duck.analysis.conditions.worth import fixed_summaries
from lsm_duck.analysis.contest import Contest, SiteRows
from lsm_duck.analysis.site_summaries import KEYS, Row
from lsm_duck.analysis.study import JOB_ROWS, Site, Study, in_blocks
from lsm_duck.core.jobs import Runner
from lsm_duck.core.variables import UNITS
from lsm_duck.lake.parquet import file_schema, write_bulk
from lsm_duck.lake.tables import faults
from lsm_duck.lake.tables.definition import Record
from lsm_duck.metrics.summary import summary_frame

TABLES = tuple(table.name for table in faults.TABLES)
# A model is measured in about so many jobs, so that even one model has a use for all cores.
MEASURING_JOBS = 12


class Conditions(NamedTuple):
    """By each flux that has some, a model's conditions and the axes of their fingerprints."""

    model: str
    found: Mapping[str, Sequence[Found]]
    axes: Mapping[str, Sequence[Sequence[Axis]]]


class _Sums(NamedTuple):
    """Of one model at some sites. The last two are by flux."""

    budget: list[Part]
    peaks: list[Peak]
    fixed: list[Row]
    tallies: dict[str, list[pl.DataFrame]]
    pixels: dict[str, list[ConditionPixels]]


def seek_conditions(study: Study, model: str) -> Conditions:
    contest = _contest(study, model).where_all_ran()
    found, axes = {}, {}
    for flux, sample in (draw_samples(contest) if contest.sites else {}).items():
        if own := [*find_conditions(sample, len(contest.fluxes))]:
            found[flux], axes[flux] = own, [axes_of(each.bounds, sample.thresholds) for each in own]
    return Conditions(model, found, axes)


def write_faults(
    study: Study, sought: Sequence[Conditions], files: Mapping[str, Path], run: Runner
) -> None:
    """Measure the models' conditions on every timestep, and write a file for each model."""
    blocks = in_blocks(_by_name(study), max(study.rows // MEASURING_JOBS, JOB_ROWS // 4))
    models = [(_contest(study, each.model), each) for each in sought]
    jobs = [
        partial(_measure, replace(contest, sites=block), conditions)
        for contest, conditions in models
        for block in blocks
    ]
    sums = iter(run("Measuring conditions", jobs))
    writes = [
        partial(_write, contest, conditions, [*islice(sums, len(blocks))], files[contest.model])
        for contest, conditions in models
    ]
    run("", writes)


def _contest(study: Study, model: str) -> Contest:
    best, fluxes = study.settings.roles["best"], study.settings.analysis.fluxes
    return Contest(study.settings, _by_name(study), model, best, fluxes, states_of=model)


def _by_name(study: Study) -> list[Site]:
    return sorted(study.sites, key=lambda site: site.name)


def _measure(contest: Contest, conditions: Conditions) -> _Sums:
    found, contested = conditions.found, contest.where_all_ran().sites
    pixels = {flux: [*map(ConditionPixels, own)] for flux, own in conditions.axes.items()}
    sums = _Sums([], [], [], {flux: [] for flux in found}, pixels)
    for site in contest.sites:
        rows = SiteRows(contest, site)
        sums.fixed.extend(row for flux in found for row in fixed_summaries(rows, flux, found[flux]))
        if site in contested:
            budget, peaks = site_accounts(rows)
            sums.budget.extend(budget)
            sums.peaks.extend(peaks)
            for flux, parts in sums.tallies.items():
                parts.append(tally(rows, flux, [each.meets(rows) for each in found[flux]]))
            add_site(rows, pixels)
    return sums


def _write(contest: Contest, conditions: Conditions, by_block: Sequence[_Sums], out: Path) -> None:
    """The file has one row, with a column for each table that holds the table's rows."""
    records: dict[str, list[Record]] = {table: [] for table in TABLES}
    records["error_budget"] += (part._asdict() for sums in by_block for part in sums.budget)
    records["daily_peaks"] += (peak._asdict() for sums in by_block for peak in sums.peaks)
    for flux, found in conditions.found.items():
        rows = pl.concat(site for sums in by_block for site in sums.tallies[flux])
        tallies = Tallies(rows, companions(contest, flux))
        by_condition = zip(*(sums.pixels[flux] for sums in by_block), strict=True)
        pixels = [*map(ConditionPixels.pooled, by_condition)]
        for table, record in _condition_records(flux, found, tallies, pixels):
            records[table].append(record)
    frames = {table: _frame(table, contest.model, records[table]) for table in TABLES}
    frames["fixed_summaries"] = summary_frame(
        KEYS, [row for sums in by_block for row in sums.fixed]
    )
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
