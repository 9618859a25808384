"""Every table's one definition. Parquet metadata, the docs and `sql --tables` all come from it."""

from collections.abc import Callable
from functools import cache

from lsm_duck.lake.tables import faults, inputs, losses, predictability, scores
from lsm_duck.lake.tables.definition import DEFAULT_CONTENTS, Contents, Table

_ALL: tuple[Table | Callable[[Contents], Table], ...] = (
    *inputs.TABLES,
    *losses.TABLES,
    *scores.TABLES,
    *faults.TABLES,
    *predictability.TABLES,
    losses.timesteps,
    losses.cell_counts,
)


@cache
def definitions(contents: Contents) -> dict[str, Table]:
    """Every table, with the columns that it has in a lake with these settings."""
    tables = (each if isinstance(each, Table) else each(contents) for each in _ALL)
    return {table.name: table for table in tables}


# These have the columns of the default settings. `Lake.definitions` has a lake's own.
DEFINITIONS = definitions(DEFAULT_CONTENTS)
# Files shaped for speed, beneath the views `errors` and `loss_cells`.
BENEATH = {name: DEFINITIONS[name] for name in ("timesteps", "cell_counts")}
# What queries see.
TABLES = {name: table for name, table in DEFINITIONS.items() if name not in BENEATH}
VIEW_SOURCES = {"errors": ("simulations", "timesteps"), "loss_cells": ("cell_counts",)}
