"""Each site's `Summary`, from which the metrics follow, for every model, flux and selection."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import polars as pl

from lsm_duck.analysis.choices import Block, Choices, Wanted
from lsm_duck.analysis.selections import LIKE_FOR_LIKE, MOST_WEEK_DRAWS, UNFILTERED
from lsm_duck.analysis.site_data import SiteData
from lsm_duck.analysis.study import Request, Settings
from lsm_duck.catalog.spec import Analysis
from lsm_duck.lake.database import select
from lsm_duck.lake.files import atomic
from lsm_duck.lake.parquet import read_table, write_bulk
from lsm_duck.lake.templates import render
from lsm_duck.metrics.resampling import week_weights
from lsm_duck.metrics.summariser import Summariser
from lsm_duck.metrics.summary import summary_frame

KEYS = {
    # 0 is the record itself; the others resample it, and `weeks` of it hold scored timesteps.
    "draw": pl.Int32,
    "weeks": pl.Int32,
    "site": pl.String,
    "flux": pl.String,
    "model": pl.String,
    "filter": pl.String,
    "control": pl.String,
    # Null in the model's own rows; otherwise the benchmark scored on the model's timesteps.
    "benchmark": pl.String,
    # The model has every observed timestep, so the benchmarks' own rows serve as its scale.
    "complete": pl.Boolean,
}
# The values of `KEYS`, and then a `Summary`.
Row = tuple[object, ...]


def summarise(block: Block, settings: Settings, wanted: Wanted, by_week: bool, out: Path) -> None:
    """`by_week` summarises resamples of each site's weeks."""
    choices, rows = Choices(block, settings, wanted), list[Row]()
    for site in block.sites:
        data = SiteData(site, settings, wanted, choices)
        rows += (
            week_rows(data, wanted, settings.analysis) if by_week else summary_rows(data, wanted)
        )
    with atomic(out) as partial:
        partial.write_bytes(summary_frame(KEYS, rows).write_ipc(None).getvalue())


def summary_rows(data: SiteData, wanted: Wanted) -> list[Row]:
    return [row for flux in data.fluxes for row in _summarise_flux(data, flux, wanted)]


def _summarise_flux(data: SiteData, flux: str, wanted: Wanted) -> Iterator[Row]:
    observed = data.observed[flux]
    summariser, seen = Summariser(observed), np.count_nonzero(~np.isnan(observed))
    for subject, selections in wanted.items():
        if subject.flux != flux or not (paired := data.paired(subject)).any():
            continue
        complete = bool(np.count_nonzero(paired) == seen)
        # The model itself, and then the benchmarks on its timesteps where their own do not serve.
        own = [each for each in selections if each.control != LIKE_FOR_LIKE]
        rescored = [s for s in selections if s not in own or (s == UNFILTERED and not complete)]
        kept = {each: data.kept(subject, each, paired) for each in selections}
        for benchmark in (None, *data.roles["benchmarks"]):
            if chosen := rescored if benchmark else own:
                series = data.simulated(benchmark or subject.model, flux)
                found = summariser.summarise(series, [kept[each] for each in chosen], benchmark)
                for each, summary in zip(chosen, found, strict=True):
                    key = data.site.name, flux, subject.model, each.filter, each.control, benchmark
                    all_ten = each == UNFILTERED and not benchmark
                    yield 0, 0, *key, complete, *(summary if all_ten else summary.for_seven())


def week_rows(data: SiteData, wanted: Wanted, analysis: Analysis) -> list[Row]:
    site, draws = data.site, range(1, 1 + min(analysis.resamples, MOST_WEEK_DRAWS))
    times = read_table(site.timesteps, ["time"])
    weeks = select(render("analysis/weeks"), timesteps=times)["week"].to_numpy()
    weeks, weights = week_weights(weeks, analysis.seed, site.name, draws)
    rows: list[Row] = []
    for flux in data.fluxes:
        summariser = Summariser(data.observed[flux])
        for subject, selections in wanted.items():
            if subject.flux != flux or not (paired := data.paired(subject)).any():
                continue
            for selection in selections:
                kept = data.kept(subject, selection, paired)
                filled = np.count_nonzero(np.bincount(weeks[kept]))
                key = filled, site.name, flux, subject.model, selection.filter, selection.control
                benchmarks = data.roles["benchmarks"] if selection == UNFILTERED else []
                for benchmark in (None, *benchmarks):
                    name = benchmark or subject.model
                    found = summariser.summarise_resamples(
                        data.simulated(name, flux), kept, weeks, weights, name
                    )
                    rows += [
                        (draw, *key, benchmark, False, *summary)
                        for draw, summary in zip(draws, found, strict=True)
                    ]
    return rows


def gather_summaries(files: Sequence[Path], requests: Sequence[Request]) -> None:
    """From a file for each job to one for each request. Week draws hold all their filters."""
    rows = pl.concat(pl.read_ipc(file.read_bytes()) for file in files)
    rows = rows.sort("draw", "site", maintain_order=True)
    keys = ["model", "flux", *(["filter", "control"] if requests[0].kind == "summaries" else [])]
    groups = rows.partition_by(keys, as_dict=True)
    for each in requests:
        key = (*each.subject, each.selection.filter, each.selection.control)[: len(keys)]
        write_bulk(each.files[0], groups.get(key, rows.clear()).to_arrow())
