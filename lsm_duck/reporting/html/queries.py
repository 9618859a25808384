"""The queries in `sql/report/`: their text, as the page shows it, and their rows."""

import re
from concurrent.futures import ThreadPoolExecutor
from itertools import takewhile
from typing import NamedTuple

import polars as pl
import pyarrow as pa

from lsm_duck.analysis.study import ModelFlux
from lsm_duck.analysis.timesteps import side_by_side
from lsm_duck.diagnosis.scope import MOST_THREADS
from lsm_duck.lake.database import literal, select
from lsm_duck.lake.parquet import read_table
from lsm_duck.lake.reader import Lake
from lsm_duck.lake.tables import TABLES
from lsm_duck.lake.templates import SQL_FOLDER, render
from lsm_duck.metrics.definitions import PLUMBER2_METRICS

# The tables that the queries read, but for the cycles. The page does without any but `sites`.
READ = (
    "sites", "inputs", "findings", "metrics", "scores", "site_scores", "score_intervals",
    "head_to_head", "controls", "fingerprints", "fingerprint_intervals", "combined_fingerprints",
    "edges", "similarity", "error_budget", "conditions", "condition_bounds", "condition_means",
    "condition_fingerprints",
)  # fmt: skip
READ_FOR_CYCLES = ("sites", "observations", "simulations")
SHOWN_METRICS = (*PLUMBER2_METRICS, "rmse")


class Query(NamedTuple):
    comment: str
    body: str


def queries(lake: Lake) -> dict[str, Query]:
    """Each runs on this lake as it stands, whatever tables that lacks."""
    values = _values(lake)
    names = {path.stem for path in SQL_FOLDER.glob("report/*.sql")}
    if not {*READ_FOR_CYCLES} <= {*lake.tables}:
        names.remove("cycles")
    missing = [table for table in READ if table not in lake.tables]
    return {name: _query(render(f"report/{name}", **values), missing) for name in sorted(names)}


def _values(lake: Lake, aligned: bool = False) -> dict[str, object]:
    return {
        "fluxes": lake.fluxes,
        "metrics": SHOWN_METRICS,
        "measured_only": lake.provenance["analysis"]["timesteps"] == "measured",
        "models": {model: literal(model) for model in _drawn_models(lake)},
        "aligned": aligned,
    }


def _drawn_models(lake: Lake) -> list[str]:
    roles = lake.roles
    return roles["evaluated"] + roles["benchmarks" if roles["evaluated"] else "empirical"]


def _query(text: str, missing: list[str]) -> Query:
    # A template's loops leave empty lines.
    lines = re.sub(r"(?m)^ +\n", "", text).strip().splitlines()
    comment = list(takewhile(lambda line: line.startswith("--"), lines))
    body = "\n".join(lines[len(comment) :])
    if absent := [table for table in missing if re.search(rf"(from|join) {table}\b", body)]:
        comment.append(f"-- Empty tables stand in for those that are missing: {', '.join(absent)}.")
        body = "with {}\nselect * from (\n{}\n)".format(",\n".join(map(_stand_in, absent)), body)
    return Query("\n".join(comment), body)


def _stand_in(table: str) -> str:
    columns = ", ".join(f"null::{c.type} as {c.name}" for c in TABLES[table].columns)
    return f"{table} as (select {columns} where false)"


def run_queries(lake: Lake, texts: dict[str, Query]) -> dict[str, pl.DataFrame]:
    with lake.connect({*READ} & {*lake.tables}) as connection:
        connection.execute("set enable_progress_bar = false")
        results = {
            name: connection.sql(query.body).pl()
            for name, query in texts.items()
            if name != "cycles"
        }
    if "cycles" in texts:
        results["cycles"] = _cycles(lake, results["sites"]["site"].to_list())
    return results


def _cycles(lake: Lake, sites: list[str]) -> pl.DataFrame:
    """By site, so that memory does not grow with the number of sites."""
    query = render("report/cycles", **_values(lake, aligned=True))
    towers = lake.site_files("observations", sites)
    runs = {model: lake.site_files("simulations", sites, model) for model in _drawn_models(lake)}
    wanted = [ModelFlux(model, flux) for model in runs for flux in lake.fluxes]
    columns = ["time", *lake.fluxes, *(f"{flux}_measured" for flux in lake.fluxes)]
    steps = pa.table({"site": sites, "step_seconds": [lake.places[s].step_seconds for s in sites]})

    def at_site(site: str) -> pl.DataFrame:
        tower = read_table(towers[site], columns)
        tower = tower.append_column("site", pa.repeat(site, len(tower)))
        files = {model: own[site] for model, own in runs.items() if site in own}
        rows = side_by_side(tower, files, wanted)
        return pl.DataFrame(select(query, observations=rows, sites=steps))

    with ThreadPoolExecutor(MOST_THREADS) as pool:
        return pl.concat(pool.map(at_site, sites))
