"""Weather filters, built in or the user's own: conditions on `observations`."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import duckdb

from lsm_duck.core.errors import UserError
from lsm_duck.lake.database import Connection, identifier, open_database, scan, select, syntax_tree
from lsm_duck.lake.parquet import write_bulk
from lsm_duck.lake.tables import TABLES
from lsm_duck.lake.templates import render

COLUMNS = TABLES["observations"].columns


def check_conditions(conditions: Mapping[str, str]) -> None:
    """Each must be true or false of one row, and always the same for that row."""
    with open_database() as connection:
        connection.execute("set enable_external_access = false")
        columns = ", ".join(f"{identifier(column.name)} {column.type}" for column in COLUMNS)
        connection.execute(f"create table observations ({columns})")
        for name, text in conditions.items():
            try:
                reason = _objection(connection, text)
            except duckdb.Error as error:
                reason = str(error).split("\n\n")[0]
            if reason:
                raise _wrong(name, reason)


def _objection(connection: Connection, text: str) -> str | None:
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


def write_kept(tower_file: Path, filters: Sequence[tuple[str, str | None, Path]]) -> None:
    """Each filter is its name, the user's condition if it has one, and where its flags go."""
    observations = scan(
        tower_file.parent.parent, [f"{tower_file.parent.name}/{tower_file.name}"], ("site",)
    )
    query = render("analysis/kept", filters=[(name, text) for name, text, _ in filters])
    try:
        kept = select(query, observations=observations)
    except (duckdb.DataError, duckdb.InvalidInputException) as error:
        names = "` or `filters.".join(name for name, text, _ in filters if text)
        raise _wrong(names, str(error).split("\n\n")[0]) from error
    for index, (*_, out) in enumerate(filters):
        write_bulk(out, kept.select([index]).rename_columns(["kept"]))


def _wrong(name: str, reason: str) -> UserError:
    return UserError(
        f"`filters.{name}` cannot be used: {reason}\n"
        "Write a condition on the columns of `observations`, such as Tair > 303 and VPD > 30."
    )
