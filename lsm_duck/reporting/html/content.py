"""What the report shows: the rows of the queries in `sql/report/`, and facts about the lake."""

import json
import re
from typing import Any

import polars as pl

from lsm_duck.analysis.selections import FEW_SITES
from lsm_duck.bundle.credit import credits
from lsm_duck.bundle.privacy import Redactor, public_provenance
from lsm_duck.core.text import CONTROLS_MEANING
from lsm_duck.core.variables import DEFAULT_FLUXES, MEANINGS, VARIABLES
from lsm_duck.lake.parquet import file_schema
from lsm_duck.lake.reader import Lake
from lsm_duck.lake.templates import SQL_FOLDER, render
from lsm_duck.query.running import plain_errors
from lsm_duck.reporting import palette

READ = (
    "sites", "inputs", "findings", "metrics", "scores", "site_scores", "score_intervals",
    "head_to_head", "controls", "fingerprints", "fingerprint_intervals", "combined_fingerprints",
    "edges", "similarity",
)  # fmt: skip
# Several more than the page prints.
SIGNIFICANT_DIGITS = 8


def content(lake: Lake) -> str:
    """JSON: `about`, and `results` with each query's columns."""
    lake.require("sites")
    queries = {
        path.stem: _query(path.stem, lake) for path in sorted(SQL_FOLDER.glob("report/*.sql"))
    }
    missing = [table for table in READ if table not in lake.tables]
    with plain_errors(lake), lake.connect({*READ} - {*missing}) as connection:
        connection.execute("set enable_progress_bar = false")
        for table in missing:
            connection.register(table, file_schema(table).empty_table())
        results = {name: connection.sql(query).pl() for name, query in queries.items()}
        tower_files = connection.sql("from inputs where model is null").pl().to_dicts()
    redactor = Redactor(
        [*lake.roles["evaluated"], *lake.roles["empirical"], *results["sites"]["site"]]
    )
    results = {name: redactor.rows(rows) for name, rows in results.items()}
    about = _constants() | {
        "provenance": public_provenance(lake, redactor),
        "version": lake.manifest["version"],
        "credits": [each._asdict() for each in credits(results["sites"].to_dicts(), tower_files)],
        "missing": missing,
        "sql": queries,
    }
    columns = ",".join(f'"{name}":{_columns(rows)}' for name, rows in results.items())
    return f'{{"about":{json.dumps(about)},"results":{{{columns}}}}}'


def _query(name: str, lake: Lake) -> str:
    """Without the empty lines that a template's loops leave."""
    limits = {"thin": palette.THIN_TIMESTEPS, "few_sites": FEW_SITES}
    text = render(f"report/{name}", **limits, best_models=len(lake.roles["best"]))
    return re.sub(r"(?m)^ +\n", "", text).strip()


def _columns(rows: pl.DataFrame) -> str:
    rounded = rows.with_columns(pl.col(pl.Float64).round_sig_figs(SIGNIFICANT_DIGITS))
    return rounded.select(pl.all().implode()).write_ndjson()


def _constants() -> dict[str, Any]:
    return {
        "fluxes": DEFAULT_FLUXES,
        "meanings": MEANINGS,
        "units": {name: each.display_unit._asdict() for name, each in VARIABLES.items()},
        "lossBreaks": palette.LOSS_RATIO.breaks,
        "lossColours": palette.LOSS_COLOURS,
        "thin": palette.THIN_TIMESTEPS,
        "fewSites": FEW_SITES,
        "controlsMeaning": CONTROLS_MEANING,
    }
