"""What a build says as it ends."""

import shlex
from collections.abc import Sequence

from lsm_duck.cli.ensembles import summarise_ensembles
from lsm_duck.cli.standings import MOST_SHOWN, summarise_standings
from lsm_duck.core.text import WIDTH, counted, printable, wrap
from lsm_duck.lake.database import Connection
from lsm_duck.lake.reader import Lake

SHOWN = (
    *("sites", "data_quality", "models", "findings"),
    *("metrics", "scores", "benchmark_scores", "score_intervals"),
)
WARNINGS_SHOWN = 5


def summarise(lake: Lake) -> str:
    tables = [name for name in SHOWN if name in lake.tables]
    with lake.connect(tables) as connection:
        sites, steps = connection.sql("select count(*), sum(timesteps) from sites").fetchall()[0]
        parts = [wrap(f"{lake.folder}: {counted(sites, 'site')}, {steps:,} timesteps.")]
        ensembles, omitted = summarise_ensembles(lake, connection)
        parts += summarise_standings(lake, connection, omitted) + ensembles
        if "scores" not in tables:
            parts.append(wrap(f"Up to date: {', '.join(lake.tables)}."))
        if "findings" in tables:
            parts += _findings(connection)
    return "\n\n".join(parts)


def next_steps(lake: Lake, options: Sequence[str] = ()) -> str:
    """Commands that work on this lake. Each gets the `options` that found it."""
    models, tables = lake.roles["evaluated"], {*lake.tables}
    if {"sites", "simulations"} <= tables:
        models = [own for own in models if lake.site_files("simulations", lake.places, own)]
    has_scale, has_losses = bool(lake.roles["benchmarks"]), bool(models and lake.roles["best"])
    is_whole = {"head_to_head", "controls", "fingerprints"} <= tables
    steps = [
        (not is_whole, ["build"], "the other tables, such as the verdicts"),
        (is_whole and has_losses, ["explain", *models[:1]], "where and why it loses"),
        (is_whole and len(models) > 1, ["compare", *models[:2]], "what differs between two runs"),
        (
            is_whole and has_scale and len(models) > MOST_SHOWN,
            ["sql", "-f", "scoreboard"],
            "the scores of every model",
        ),
        (is_whole, ["report"], "all results, in one page for a browser"),
        (
            is_whole and has_scale and has_losses,
            ["sql", "-f", "filter_gains"],
            "the scores with some weather left out",
        ),
        (True, ["sql", "--examples"], "more questions to ask"),
    ]
    commands = {
        why: printable(shlex.join(["lsm-duck", *words, *options]))
        for works, words, why in steps
        if works
    }
    width = max(map(len, commands.values()))
    lines = [f"  {command:{width}}  # {why}" for why, command in commands.items()]
    if max(map(len, lines)) > WIDTH:
        # A command is never broken, so that it can be pasted.
        lines = [f"  # {why}\n  {command}" for why, command in commands.items()]
    return "\n".join(["Try next:", *lines])


def _findings(connection: Connection) -> list[str]:
    found = connection.sql(
        "select severity, model, site, variable, message from findings"
    ).fetchall()
    warnings = [row[1:] for row in found if row[0] == "warning"]
    lines = [
        wrap(f"Warning: {' at '.join(who)}{': ' * bool(who)}{message}", "  ")
        for model, site, _, message in warnings
        for who in [[name for name in (model, site) if name and name not in message.split()]]
    ]
    count = (
        f"Warnings: {len(warnings)}. "
        f'To read all {len(found)} notes on the inputs: lsm-duck sql "from findings"'
    )
    return ["\n".join([*lines[:WARNINGS_SHOWN], count])] if found else []
