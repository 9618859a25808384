"""The queries in `sql/report/`: their text, as the page shows it, and their rows."""

import re
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import takewhile
from typing import NamedTuple

import polars as pl

from lsm_duck.diagnosis.scope import MOST_THREADS
from lsm_duck.lake.database import literal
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
READ_FOR_CYCLES = ("sites", "models", "observations", "simulations")
SHOWN_METRICS = (*PLUMBER2_METRICS, "rmse")


class Query(NamedTuple):
    comment: str
    body: str


def queries(lake: Lake) -> dict[str, Query]:
    """Each runs on this lake as it stands, whatever tables that lacks."""
    values = {
        "fluxes": lake.fluxes,
        "metrics": SHOWN_METRICS,
        "measured_only": lake.provenance["analysis"]["timesteps"] == "measured",
    }
    names = {path.stem for path in SQL_FOLDER.glob("report/*.sql")}
    if not {*READ_FOR_CYCLES} <= {*lake.tables}:
        names.remove("cycles")
    missing = [table for table in READ if table not in lake.tables]
    return {name: _query(render(f"report/{name}", **values), missing) for name in sorted(names)}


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
        at_site = partial(_at_site, lake, texts["cycles"])
        with ThreadPoolExecutor(MOST_THREADS) as pool:
            results["cycles"] = pl.concat(pool.map(at_site, results["sites"]["site"]))
    return results


def _at_site(lake: Lake, query: Query, site: str) -> pl.DataFrame:
    """By site, so that memory does not grow with the number of sites."""
    with lake.connect((), threads=1) as connection:
        connection.execute("set enable_progress_bar = false")
        for table in READ_FOR_CYCLES:
            lake.create_view(connection, table, {"site": site})
        return connection.sql(f"from ({query.body}) where site = {literal(site)}").pl()
