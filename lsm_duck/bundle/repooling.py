"""Results pooled anew over a choice of sites, by the build's own analysis, without filters."""

from collections import Counter, defaultdict
from itertools import product
from pathlib import Path

import polars as pl

from lsm_duck.analysis.faults import seek_conditions, write_faults
from lsm_duck.analysis.lake_sites import lake_sites, scored_at
from lsm_duck.analysis.passes import analyse
from lsm_duck.analysis.results import Sources, write_result
from lsm_duck.analysis.study import ModelFlux, Request, Settings, Study
from lsm_duck.bundle.shipment import Shipment
from lsm_duck.catalog.spec import MEAN_MODEL
from lsm_duck.core.jobs import run_in_turn
from lsm_duck.lake.parquet import read_table
from lsm_duck.lake.reader import Lake

REPOOLED = (
    *("scores", "benchmark_scores", "score_intervals", "head_to_head", "ranks", "metric_ranks"),
    *("fingerprints", "fingerprint_intervals", "combined_fingerprints", "edges", "similarity"),
    *("conditions", "condition_bounds", "condition_means", "condition_fingerprints"),
)


def repool(lake: Lake, shipment: Shipment, scratch: Path) -> Sources:
    settings = Settings.of_lake(lake.provenance, shipment.roles)
    sites = list(lake_sites(lake, shipment.sites, shipment.models))
    study = Study(settings, sites, {site.name: scored_at(site, lake.fluxes) for site in sites})
    evaluated = shipment.roles["evaluated"]
    models = {
        "summaries": [*shipment.models, *([MEAN_MODEL] if len(evaluated) > 1 else [])],
        "week_draws": evaluated,
        "fingerprint": evaluated,
        "pixel_intervals": evaluated,
    }
    asked = (
        Request(kind, ModelFlux(*subject), (scratch / f"{kind}-{index}",))
        for kind in models
        for index, subject in enumerate(product(models[kind], lake.fluxes))
    )
    requests, files = list(filter(study.can_give, asked)), defaultdict[str, list[Path]](list)
    for model in analyse(study, requests, run_in_turn, scratch):
        for each in requests:
            files[each.kind] += each.files if each.subject.model == model else ()
    for index, model in enumerate(evaluated):
        files["faults"].append(out := scratch / f"faults-{index}")
        write_faults(study, [seek_conditions(study, model)], {model: out}, run_in_turn)
    observed = Counter[str]()
    for site in study.sites:
        rows = read_table(site.timesteps, lake.fluxes)
        observed.update({flux: len(rows) - rows[flux].null_count for flux in lake.fluxes})
    flux_of = {each.files[0]: each.subject.flux for each in requests}
    return Sources(files, settings, observed, flux_of)


def repooled_table(name: str, sources: Sources, scratch: Path) -> pl.DataFrame:
    write_result(name, sources, out := scratch / f"{name}.parquet")
    rows = pl.DataFrame(read_table(out))
    # The mean of the models is scored for the ranks alone.
    return rows.filter(pl.col("model") != MEAN_MODEL) if name == "scores" else rows
