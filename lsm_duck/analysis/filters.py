"""Weather filters, built in or the user's own: conditions on `observations`."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import duckdb

from lsm_duck.errors import UserError
from lsm_duck.lake.database import identifier, open_database, scan, select
from lsm_duck.lake.parquet import write_bulk
from lsm_duck.lake.tables import TABLES
from lsm_duck.lake.templates import render

COLUMNS = TABLES["observations"].columns


def check_conditions(conditions: Mapping[str, str]) -> None:
    """Each must be one true-or-false expression on a row, and can reach no file."""
    with open_database() as connection:
        connection.execute("set enable_external_access = false")
        columns = ", ".join(f"{identifier(column.name)} {column.type}" for column in COLUMNS)
        connection.execute(f"create table observations ({columns})")
        rows = connection.table("observations")
        for name, text in conditions.items():
            try:
                condition = duckdb.SQLExpression(text)
                rows.filter(condition).fetchall()
                is_boolean = connection.sql(f"select (\n{text}\n) from observations").types == [
                    "BOOLEAN"
                ]
            except duckdb.Error as error:
                raise _wrong(name, str(error).split("\n\n")[0]) from error
            if not is_boolean:
                raise _wrong(name, "it is not true or false.")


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
