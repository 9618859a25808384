"""The one place that opens DuckDB, and the quoting that keeps users' text as text."""

import glob
import os
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import duckdb

from lsm_duck.core.errors import UserError

if TYPE_CHECKING:
    import pyarrow as pa

Connection = duckdb.DuckDBPyConnection


def open_database(**config: Any) -> Connection:
    """In memory. It spills to the system's temporary folder, since a lake may be read-only."""
    spill = Path(os.environ.get("TMPDIR", "/tmp"), f"lsm-duck-{os.urandom(8).hex()}")
    return duckdb.connect(config={"temp_directory": str(spill), **config})


@cache
def _worker_database(byte_flags: bool) -> Connection:
    """One thread: the build runs jobs side by side, and sums must not depend on timing."""
    config: dict[str, Any] = {"threads": 1, "arrow_lossless_conversion": byte_flags}
    if limit := os.environ.get("LSM_DUCK_WORKER_BYTES"):
        config["memory_limit"] = f"{int(limit) // 2}B"
    connection = open_database(**config)
    connection.execute("set enable_progress_bar = false")
    # Rewritten into separate aggregations, the fingerprints' grouping sets take twice as long.
    if ("grouping_sets",) in connection.sql("from duckdb_optimizers()").fetchall():
        connection.execute("set disabled_optimizers = 'grouping_sets'")
    return connection


def select(query: str, *, byte_flags: bool = False, **tables: "pa.Table | str") -> "pa.Table":
    """Run one SELECT of the build. Each keyword names an Arrow table or a query that it reads.

    With `byte_flags` a BOOLEAN comes as Arrow's `bool8`, which is quicker to move than a bit.
    """
    with _worker_database(byte_flags).cursor() as cursor:
        try:
            for name, table in tables.items():
                if isinstance(table, str):
                    cursor.execute(f"create temporary view {name} as {table}")
                else:
                    cursor.register(name, table)
            return cursor.sql(query).to_arrow_table().combine_chunks()
        except (duckdb.IOException, duckdb.OutOfMemoryException) as error:
            raise UserError(f"A query ran out of room or lost a file: {error}") from error


def syntax_tree(connection: Connection, query: str) -> str:
    """DuckDB's own parse of a SELECT, as JSON."""
    parse = f"select json_serialize_sql({literal(query)}, skip_null := true, skip_empty := true)"
    return connection.sql(parse).fetchall()[0][0]


def cause_of(error: duckdb.Error) -> str:
    """Its first paragraph. The rest quotes our query, which the user did not write."""
    return str(error).split("\n\n")[0]


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def scan(
    folder: Path, files: Iterable[str], partitions: tuple[str, ...] = (), ragged: bool = False
) -> str:
    """A query over Parquet files in `folder`, with `partitions` read from their folder names.

    `ragged` files need not have the same columns.
    """
    prefix = glob.escape(str(folder))
    paths = ", ".join(literal(f"{prefix}/{file}") for file in files)
    types = ", ".join(f"'{name}': 'VARCHAR'" for name in partitions)
    options = f"true, hive_types = {{{types}}}" if partitions else "false"
    options += ", union_by_name = true" * ragged
    return f"select * from read_parquet([{paths}], hive_partitioning = {options})"
