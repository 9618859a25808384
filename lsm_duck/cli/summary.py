"""The few lines with which a build ends."""

import textwrap
from collections.abc import Callable
from itertools import groupby
from typing import Any

from lsm_duck.analysis.selections import HELD_OUT, LIKE_FOR_LIKE, SHUFFLED, loss_ratio_filter
from lsm_duck.cli.ensembles import summarise_ensembles
from lsm_duck.core.text import CONTROLS_MEANING, number, printable, text_table
from lsm_duck.core.variables import DEFAULT_FLUXES
from lsm_duck.lake.database import Connection
from lsm_duck.lake.reader import Lake

SHOWN = (
    "sites",
    "models",
    "findings",
    "metrics",
    "scores",
    "site_scores",
    "controls",
    "score_intervals",
)
WARNINGS_SHOWN = 5

# From a model and flux to the text of one cell.
Column = Callable[[tuple[str, str]], str]


def summarise(lake: Lake) -> str:
    tables = [name for name in SHOWN if name in lake.tables]
    with lake.connect(tables) as connection:
        sites, steps = connection.sql("select count(*), sum(timesteps) from sites").fetchall()[0]
        parts = [f"{lake.folder}: {sites} site{'s' * (sites != 1)}, {steps:,} timesteps."]
        ensembles, omitted = summarise_ensembles(lake, connection)
        if "scores" in tables and lake.roles["benchmarks"]:
            parts += _scores(lake, connection, tables, omitted)
        elif "metrics" in tables:
            parts += _metrics(connection, omitted)
        parts += ensembles
        if "findings" in tables:
            parts += _findings(connection)
    if "scores" not in tables:
        parts.append(_wrap(f"Up to date: {', '.join(lake.tables)}."))
    return "\n\n".join(parts)


def _scores(lake: Lake, connection: Connection, tables: list[str], omitted: set[str]) -> list[str]:
    scores = _by_key(connection, "model, flux, filter", "inmv, inmv_median, n_sites", "scores")
    columns: dict[str, Column] = {
        "sites": lambda key: str(scores[*key, "none"][2]),
        "iNMV": lambda key: number(scores[*key, "none"][0]),
        "median": lambda key: number(scores[*key, "none"][1]),
    }
    notes = ["iNMV is 0 for the best benchmark and 1 for the worst; lower is better."]
    if "site_scores" in tables:
        counts = _by_key(connection, "model, flux", "sum(n)", "site_scores group by all")
        if len({(flux, n) for (_, flux), n in counts.items()}) > len({f for _, f in counts}):
            columns["timesteps"] = lambda key: _cell(counts.get(key), digits=0)
            notes.append("The rows cover different timesteps: `head_to_head` compares on the same.")
    if "score_intervals" in tables:
        ends = _by_key(connection, "model, flux, filter", "inmv_low, inmv_high", "score_intervals")
        columns["95 % interval"] = lambda key: _interval(ends.get((*key, "none")))
    thresholds = lake.provenance["analysis"]["thresholds"]
    if "controls" not in tables:
        notes.append("Filtered scores are shown with their controls: `lsm-duck build controls`.")
    elif lake.roles["best"] and lake.roles["evaluated"] and thresholds:
        name = loss_ratio_filter(max(thresholds)).filter
        controls = _by_key(
            connection, "model, flux, filter, control", "inmv, alone_pct", "controls"
        )
        columns[name] = lambda key: _cell(scores.get((*key, name)))

        def control(which: str) -> Column:
            return lambda key: _cell(controls.get((*key, name, which)))

        columns |= {c.replace("_", " "): control(c) for c in (LIKE_FOR_LIKE, SHUFFLED, HELD_OUT)}
        columns["alone"] = lambda key: _cell(controls.get((*key, name, HELD_OUT)), 1, 0, " %")
        notes += [CONTROLS_MEANING, "Alone is the share of timesteps that are alone in their cell."]

    labels = {m: m for m in lake.roles["evaluated"]} | {
        m: f"({m})" for m in lake.roles["benchmarks"]
    }
    rows = [
        [flux, label, *(cell((model, flux)) for cell in columns.values())]
        for flux in DEFAULT_FLUXES
        for model, label in labels.items()
        if (model, flux, "none") in scores and model not in omitted
    ]
    return [
        text_table(["flux", "model (benchmark)", *columns], rows, left=2),
        _wrap(" ".join(notes)),
    ]


def _metrics(connection: Connection, omitted: set[str]) -> list[str]:
    medians = connection.sql(
        "select flux, model, median(value) from metrics "
        "where filter = 'none' and metric in ('corr', 'mbe', 'nme') "
        "group by flux, model, metric order by flux = 'NEE', flux desc, model, metric"
    ).fetchall()
    rows = [
        [*key, *(number(row[2]) for row in own)]
        for key, own in groupby(medians, lambda row: row[:2])
        if key[1] not in omitted
    ]
    table = text_table(["flux", "model", "corr", "mbe", "nme"], rows, left=2)
    return [f"{table}\nMedians over sites."] if rows else []


def _findings(connection: Connection) -> list[str]:
    found = connection.sql(
        "select severity, model, site, variable, message from findings"
    ).fetchall()
    warnings = [row[1:] for row in found if row[0] == "warning"]
    lines = [
        _wrap(printable(f"Warning: {' at '.join(who)}{': ' * bool(who)}{message}"), "  ")
        for model, site, _, message in warnings
        for who in [[name for name in (model, site) if name and name not in message.split()]]
    ]
    count = f'Warnings: {len(warnings)}. All {len(found)} findings: lsm-duck sql "from findings"'
    return ["\n".join([*lines[:WARNINGS_SHOWN], count])] if found else []


def _by_key(
    connection: Connection, keys: str, values: str, table: str
) -> dict[tuple[str, ...], Any]:
    width = keys.count(",") + 1
    rows = connection.sql(f"select {keys}, {values} from {table}").fetchall()
    return {row[:width]: row[width:] for row in rows}


def _cell(row: Any, index: int = 0, digits: int = 2, unit: str = "") -> str:
    return "" if row is None else number(row[index], digits, unit)


def _interval(ends: Any) -> str:
    return "" if ends is None or ends[0] is None else f"{number(ends[0])} to {number(ends[1])}"


def _wrap(text: str, indent: str = "") -> str:
    return textwrap.fill(text, 100, subsequent_indent=indent, break_on_hyphens=False)
