"""`sql --show`: the build's own SQL behind a table, as one query that runs on the lake."""

from collections.abc import Mapping

from lsm_duck.analysis.queries import FILTER_JOIN, LOSSES, TIMESTEPS, chain, render_steps
from lsm_duck.analysis.selections import lacked
from lsm_duck.analysis.study import ModelFlux, Settings
from lsm_duck.catalog.spec import weather_filters
from lsm_duck.core.errors import UserError
from lsm_duck.core.names import known_names, mentioned
from lsm_duck.lake.database import literal
from lsm_duck.lake.reader import Lake
from lsm_duck.lake.tables import TABLES
from lsm_duck.lake.templates import render

_JUDGING = (*TIMESTEPS, *LOSSES)
_SCORED = ("metrics", "scores", "controls")
STEPS = {
    "errors": _JUDGING,
    "loss_cells": (*_JUDGING, "cell_counts"),
    "fingerprints": (*_JUDGING, "site_pixels", "fingerprints"),
    **{name: (name,) for name in ("combined_fingerprints", "edges", "similarity")},
    **dict.fromkeys(_SCORED, (*_JUDGING, "cell_counts", *FILTER_JOIN)),
}


def sql_behind(lake: Lake, table: str, chosen: Mapping[str, str]) -> str:
    """For one model and flux. A build has columns for many in the same queries."""
    if others := chosen.keys() - {"model", "flux"}:
        raise UserError(f"--show can set the model and the flux, and not `{min(others)}`.")
    model, flux = chosen["model"], chosen["flux"]
    if table.lower() in TABLES.keys() - STEPS.keys():
        raise UserError(f"`{table}` is not made in SQL. Those that are: {', '.join(STEPS)}.")
    [table] = known_names("table", table, list(STEPS))
    settings, subject = Settings.of_lake(lake.provenance, lake.roles), ModelFlux(model, flux)
    pairs = settings.pairs_of(model) if table == "fingerprints" else []
    steps, opening = render_steps(STEPS[table], settings, [subject], pairs=pairs), ""
    if table in _SCORED:
        filters = dict.fromkeys(weather_filters(lake.is_daily)) | {
            name: text
            for name, text in lake.provenance["filters"].items()
            if not lacked(lake.states, model, text)
        }
        weather = render("analysis/weather_filters", filters=filters.items())
        steps = {"weather_filters": weather} | steps
        opening = "-- This chooses each filter's timesteps. lsm_duck.metrics then scores them.\n"
    steps = {name: f"-- sql/analysis/{name}.sql\n{query}" for name, query in steps.items()}
    if "cells" in steps:
        models = {name: literal(name) for name in (*lake.roles["best"], model)}
        steps = {"side_by_side": render("views/side_by_side", models=models, flux=flux)} | steps
    states = mentioned(chain(steps), lake.states.get(model, ()))
    if states or mentioned(chain(steps), ["igbp"]):
        beside = render("views/with_states", states=states, model_text=literal(model))
        steps = {"observations": beside} | steps
    return opening + _laid_out(chain(steps))


def _laid_out(query: str) -> str:
    """Without the blank lines that the templates' loops leave."""
    lines = (line.rstrip() for line in query.splitlines())
    return "\n".join(filter(None, lines)).replace("\n),\n", "\n),\n\n")
