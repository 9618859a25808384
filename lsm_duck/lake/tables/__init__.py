"""Every table's one definition. Parquet metadata, the docs and `sql --tables` all come from it."""

from lsm_duck.lake.tables import inputs, losses, predictability, scores
from lsm_duck.lake.tables.definition import Table

# What queries see.
TABLES: dict[str, Table] = {
    table.name: table
    for module in (inputs, losses, scores, predictability)
    for table in module.TABLES
}
# Files shaped for speed, beneath the views `errors` and `loss_cells`.
BENEATH: dict[str, Table] = {table.name: table for table in (losses.TIMESTEPS, losses.CELL_COUNTS)}
DEFINITIONS = TABLES | BENEATH
VIEW_SOURCES = {"errors": ("simulations", "timesteps"), "loss_cells": ("cell_counts",)}
