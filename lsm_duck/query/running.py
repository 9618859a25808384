"""Running a user's statements against a lake."""

import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from pathlib import Path

import duckdb

from lsm_duck.core.errors import UserError
from lsm_duck.core.names import known_names, suggest
from lsm_duck.core.text import text_table
from lsm_duck.lake.database import Connection
from lsm_duck.lake.reader import Lake
from lsm_duck.lake.tables import TABLES
from lsm_duck.query.output import write_result

# Words by which a query may reach tables that it does not name.
INTROSPECTION = re.compile(r"show|pragma|export|information_schema|(duckdb|sqlite|pg)_\w+")


def connect_for(lake: Lake, query: str) -> Connection:
    """With only the views that `query` can reach, since each takes time to make."""
    words = set(re.findall(r"\w+", query.lower()))
    if any(map(INTROSPECTION.fullmatch, words)):
        return lake.connect()
    return lake.connect(words.intersection(lake.tables))


def run_query(connection: Connection, query: str, form: str, output: Path | None = None) -> None:
    """In a thread, since DuckDB can work for hours without a look at Ctrl-C."""

    def work() -> None:
        if (result := connection.sql(query)) is not None:
            write_result(connection, result, form, output)
        elif output:
            raise UserError(f"The last statement gives no rows to write to {output}.")

    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(work)
        try:
            running.result()
        finally:
            # Again and again: an interrupt that falls between two statements is forgotten.
            while not running.done():
                connection.interrupt()
                wait([running], timeout=0.05)


@contextmanager
def plain_errors(lake: Lake) -> Iterator[None]:
    """Turn DuckDB's complaints into messages. A query may fail at any time until its last row."""
    try:
        yield
    except duckdb.Error as error:
        missing = re.match(r'Catalog Error: Table with name "?(\w+)"? does not exist', str(error))
        if missing and missing[1].lower() in TABLES:
            lake.require(missing[1].lower())
        if missing:
            hint = suggest(missing[1], lake.tables)
            raise UserError(f"There is no table `{missing[1]}`. {hint}") from error
        raise UserError(str(error)) from error


def describe_tables(lake: Lake, names: list[str]) -> str:
    """The named tables with their columns, or all."""
    names = known_names("table", names, list(TABLES))
    lake.require(*names)
    parts = []
    with lake.connect(names or None) as connection:
        for name in names or lake.tables:
            table = lake.definitions[name]
            known = {column.name: [column.unit, column.meaning] for column in table.columns}
            rows = [
                [f"  {column}", kind, *known.get(column, ["", ""])]
                for column, kind, *_ in connection.sql(f"describe {name}").fetchall()
            ]
            columns = text_table(rows[0], rows[1:], left=4)
            parts.append(f"{name}: one row per {table.grain}. {table.meaning}\n{columns}")
    return "\n\n".join(parts)
