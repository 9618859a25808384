"""What the report shows: the rows of its queries, and facts about the lake."""

import json

import polars as pl

from lsm_duck.bundle.credit import Credit, credits
from lsm_duck.bundle.privacy import Redactor, public_provenance
from lsm_duck.lake.reader import Lake
from lsm_duck.query.running import plain_errors
from lsm_duck.reporting.html import coastlines
from lsm_duck.reporting.html.change import change
from lsm_duck.reporting.html.labels import labels
from lsm_duck.reporting.html.queries import READ, queries, run_queries
from lsm_duck.reporting.html.sentences import sentences
from lsm_duck.reporting.wording import filter_meanings

# Several more than the page prints.
SIGNIFICANT_DIGITS = 8


def content(lake: Lake, compared: tuple[str, str] | None) -> str:
    """JSON: `about`, and `results` with each query's columns."""
    lake.require("sites")
    texts = queries(lake)
    with plain_errors(lake):
        comparison, results = change(lake, *compared) if compared else (None, {})
        results |= run_queries(lake, texts)
        results["sentences"] = sentences(lake, results["conditions"])
        credited = _credits(lake, results["sites"])
    redactor = Redactor(
        [*lake.roles["evaluated"], *lake.roles["empirical"], *results["sites"]["site"]]
    )
    provenance = public_provenance(lake, redactor)
    drawn = results["condition_pixels"]
    drivers = {*lake.grid.limits, *lake.grid.axes, *drawn["x_variable"], *drawn["y_variable"]}
    about = labels(lake.fluxes, sorted(drivers), lake.roles["best"]) | {
        "comparison": comparison,
        "isDaily": lake.is_daily,
        "provenance": provenance,
        "version": lake.manifest["version"],
        "credits": [each._asdict() for each in credited],
        "filters": filter_meanings(lake, provenance["filters"]),
        "missing": [table for table in READ if table not in lake.tables],
        "sql": {name: query._asdict() for name, query in texts.items()},
        "land": {"path": coastlines.land_path(), "degrees": coastlines.DEGREES},
    }
    columns = ",".join(
        f'"{name}":{_columns(redactor.rows(rows))}' for name, rows in results.items()
    )
    return f'{{"about":{json.dumps(about)},"results":{{{columns}}}}}'


def _credits(lake: Lake, sites: pl.DataFrame) -> list[Credit]:
    if "inputs" not in lake.tables:
        return credits(sites.to_dicts(), [])
    with lake.connect(["inputs"]) as connection:
        files = connection.sql("from inputs where model is null").pl()
    return credits(sites.to_dicts(), files.to_dicts())


def _columns(rows: pl.DataFrame) -> str:
    rounded = rows.with_columns(pl.col(pl.Float64).round_sig_figs(SIGNIFICANT_DIGITS))
    return rounded.select(pl.all().implode()).write_ndjson()
