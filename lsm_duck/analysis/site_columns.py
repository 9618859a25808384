"""What is known of a site's timesteps: the tower's columns, and each model's own states."""

from collections.abc import Iterable

import pyarrow as pa

from lsm_duck.analysis.study import SiteColumns
from lsm_duck.lake.default_drivers import read_observations
from lsm_duck.lake.parquet import read_table
from lsm_duck.lake.tables import definitions
from lsm_duck.lake.tables.definition import Column, Contents
from lsm_duck.lake.tables.inputs import IGBP, state_columns


def tower_columns(contents: Contents) -> tuple[Column, ...]:
    """Those that all models share."""
    return *definitions(contents)["observations"].columns, IGBP


def all_columns(contents: Contents) -> tuple[Column, ...]:
    """Those that a condition may name."""
    return *tower_columns(contents), *state_columns(contents)


def read_columns(site: SiteColumns, names: Iterable[str], model: str | None = None) -> pa.Table:
    """Any of `all_columns`, spelt as there. A state that `model` lacks here is NULL."""
    names = list(dict.fromkeys(names))
    tables = [read_observations(site.observations, names, site.place)]
    if model and model in site.states:
        tables.append(read_table(site.states[model], names))
    found = {name: rows[name] for rows in tables for name in rows.column_names}
    for name, text in (("site", site.name), (IGBP.name, site.place.igbp)):
        if name in names:
            found[name] = pa.repeat(pa.scalar(text, pa.string()), site.rows)
    nothing = pa.nulls(site.rows, pa.float32())
    return pa.table({name: found.get(name, nothing) for name in names})
