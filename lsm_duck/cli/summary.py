"""The few lines with which a build ends."""

import textwrap
from collections.abc import Callable
from itertools import groupby
from typing import Any

from lsm_duck.analysis.selections import HELD_OUT, LIKE_FOR_LIKE, SHUFFLED, loss_ratio_filter
from lsm_duck.cli.ensembles import summarise_ensembles
from lsm_duck.core.text import CONTROLS_MEANING, number, printable, text_table
from lsm_duck.lake.database import Connection
from lsm_duck.lake.reader import Lake

SHOWN = (
    "sites",
    "models",
    "findings",
    "metrics",
    "scores",
    "benchmark_scores",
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
    shown = "n_sites, coverage_pct, inmv, inmv_median"
    scores = _by_key(connection, "model, flux, filter", shown, "scores")
    columns: dict[str, Column] = {}
    notes = [
        "iNMV is 0 for the best benchmark and 1 for the worst; lower is better. Coverage is the "
        "share of the towers' record that a model has. Benchmarks, in brackets, are scored on the "
        "sites and timesteps of the models just above them."
    ]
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
        columns[name] = lambda key: _cell(scores.get((*key, name)), 2)

        def control(which: str) -> Column:
            return lambda key: _cell(controls.get((*key, name, which)))

        columns |= {c.replace("_", " "): control(c) for c in (LIKE_FOR_LIKE, SHUFFLED, HELD_OUT)}
        columns["alone"] = lambda key: _cell(controls.get((*key, name, HELD_OUT)), 1, 0, " %")
        notes += [CONTROLS_MEANING, "Alone is the share of timesteps that are alone in their cell."]

    theirs = _by_key(connection, "model, flux, benchmark", shown, "benchmark_scores")
    benchmarks, rows = lake.roles["benchmarks"], []
    models = [model for model in lake.roles["evaluated"] if model not in omitted]
    for flux in lake.fluxes:
        # Models go together where the benchmarks' rows would read the same.
        groups: dict[tuple[tuple[str, ...], ...], list[list[str]]] = {}
        for model in (model for model in models if (model, flux, "none") in scores):
            scale = tuple(
                (flux, f"({name})", *_score_cells(theirs[model, flux, name]))
                for name in benchmarks
                if (model, flux, name) in theirs
            )
            own = [flux, model, *_score_cells(scores[model, flux, "none"])]
            groups.setdefault(scale, []).append(own + [c((model, flux)) for c in columns.values()])
        for scale, own_rows in groups.items():
            rows += [*own_rows, *([*row, *[""] * len(columns)] for row in scale)]
        for name in () if groups else benchmarks:
            if score := scores.get((name, flux, "none")):
                rows.append([flux, f"({name})", *_score_cells(score), *[""] * len(columns)])
    header = ["flux", "model (benchmark)", "sites", "coverage", "iNMV", "median", *columns]
    return [text_table(header, rows, left=2), _wrap(" ".join(notes))]


def _score_cells(score: Any) -> list[str]:
    sites, coverage, inmv, median = score
    return [
        str(sites),
        number(coverage, 0 if coverage >= 1 else 2, " %"),
        *map(number, (inmv, median)),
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
