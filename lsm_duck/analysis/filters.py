"""Weather filters, built in or the user's own: conditions on `observations`."""

from collections.abc import Mapping
from pathlib import Path

import duckdb
import numpy as np
from numpy.typing import NDArray

from lsm_duck.analysis.study import FilterCounts
from lsm_duck.core.errors import UserError
from lsm_duck.lake.database import Connection, identifier, open_database, scan, select, syntax_tree
from lsm_duck.lake.tables import definitions
from lsm_duck.lake.tables.definition import Contents
from lsm_duck.lake.templates import render


def check_conditions(conditions: Mapping[str, str], contents: Contents) -> None:
    """Each must be true or false of one row, and always the same for that row."""
    with open_database() as connection:
        connection.execute("set enable_external_access = false")
        table = definitions(contents)["observations"]
        columns = ", ".join(f"{identifier(each.name)} {each.type}" for each in table.columns)
        connection.execute(f"create table observations ({columns})")
        for name, text in conditions.items():
            try:
                reason = objection(connection, text)
            except duckdb.Error as error:
                reason = str(error).split("\n\n")[0]
            if reason:
                raise _wrong(name, reason)


def objection(connection: Connection, text: str) -> str | None:
    """Why `text` is no condition on the connection's table `observations`, if it is none."""
    condition, query = duckdb.SQLExpression(text), f"select (\n{text}\n) from observations"
    tree = syntax_tree(connection, query)
    if tree.count('"SELECT_NODE"') > 1:
        return "a subquery would see one site at a time. Put its result in the condition."
    unsteady = "select distinct function_name from duckdb_functions() where stability = 'VOLATILE'"
    for (function,) in connection.sql(unsteady).fetchall():
        if f'"function_name":"{function}"' in tree:
            return f"{function}() would differ from build to build."
    # As a WHERE clause, since that refuses aggregates and windows.
    connection.table("observations").filter(condition).fetchall()
    return None if connection.sql(query).types == ["BOOLEAN"] else "it is not true or false."


def apply_weather_filters(
    observations: Path, conditions: Mapping[str, str | None]
) -> dict[str, NDArray[np.bool_]]:
    """Whether each filter keeps each of a site's timesteps. A built-in one has no condition."""
    file = f"{observations.parent.name}/{observations.name}"
    query = render("analysis/weather_filters", filters=conditions.items())
    try:
        kept = select(query, observations=scan(observations.parent.parent, [file], ("site",)))
    except (duckdb.DataError, duckdb.InvalidInputException) as error:
        names = "` or `filters.".join(sorted(name for name, text in conditions.items() if text))
        raise _wrong(names, str(error).split("\n\n")[0]) from error
    return {name: kept[index].to_numpy() for index, name in enumerate(conditions)}


def count_outcomes(observations: Path, conditions: Mapping[str, str]) -> FilterCounts:
    def count(wanted: Mapping[str, str]) -> dict[str, int]:
        kept = apply_weather_filters(observations, wanted)
        return {name: int(np.count_nonzero(flags)) for name, flags in kept.items()}

    opposites = {name: f"not (\n{text}\n)" for name, text in conditions.items()}
    return FilterCounts(true=count(conditions), false=count(opposites))


def _wrong(name: str, reason: str) -> UserError:
    return UserError(
        f"`filters.{name}` cannot be used: {reason}\n"
        "Write a condition on the columns of `observations`, such as Tair > 303 and VPD > 30."
    )
