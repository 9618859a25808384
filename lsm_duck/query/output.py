"""A query's result as a table, CSV, JSON or Parquet."""

import re
import sys
from contextlib import redirect_stdout
from pathlib import Path

from duckdb import DuckDBPyRelation

from lsm_duck.core.errors import UserError
from lsm_duck.lake.database import Connection, identifier, literal
from lsm_duck.lake.files import atomic

TABLE_ROWS = 1000
COPY_OPTIONS = {
    "csv": "format csv, header true",
    "json": "format json, array true",
    "parquet": "format parquet, compression zstd",
}
# A spreadsheet would run text that starts like a formula.
FORMULA = r"^([=+@\t\r]|-.*[^0-9.])"


def spreadsheet_text(text: str) -> str:
    return "'" + text if re.match(FORMULA, text) else text


def choose_format(given: str | None, output: Path | None) -> str:
    suffix = output.suffix.lower().lstrip(".") if output else "txt"
    chosen = given or ("table" if suffix == "txt" else suffix)
    if chosen not in ("table", *COPY_OPTIONS):
        raise UserError(f"{output} does not end in .csv, .json, .parquet or .txt. Give --format.")
    if chosen == "parquet" and not output:
        raise UserError("Parquet cannot be printed. Give --output FILE.")
    return chosen


def write_result(
    connection: Connection, result: DuckDBPyRelation, form: str, output: Path | None
) -> None:
    if output is None:
        _print(connection, result, form)
        return
    with atomic(output.resolve()) as partial:
        if form == "table":
            with partial.open("w", encoding="utf-8") as file, redirect_stdout(file):
                _show(result)
        else:
            _copy(connection, result, form, partial)


def _print(connection: Connection, result: DuckDBPyRelation, form: str) -> None:
    if form == "table":
        _show(result)
        return
    import shutil
    import tempfile

    # Through a file, so that a query that fails halfway prints nothing.
    with tempfile.TemporaryDirectory() as folder:
        _copy(connection, result, form, path := Path(folder, "result"))
        with path.open("rb") as file:
            shutil.copyfileobj(file, sys.stdout.buffer)


def _show(result: DuckDBPyRelation) -> None:
    width = None if sys.stdout.isatty() else 10_000
    result.show(max_rows=TABLE_ROWS, max_width=width)


def _copy(connection: Connection, result: DuckDBPyRelation, form: str, path: Path) -> None:
    connection.register("lsm_duck_result", result)
    columns = connection.table("lsm_duck_result")
    picked = ", ".join(
        f"{_safe(form, str(kind), f'#{index}')} as {_quoted(name, form)}"
        for index, (name, kind) in enumerate(zip(columns.columns, columns.types, strict=True), 1)
    )
    target = literal(str(path.resolve()))
    connection.execute(
        f"copy (select {picked} from lsm_duck_result) to {target} ({COPY_OPTIONS[form]})"
    )


def _safe(form: str, kind: str, column: str) -> str:
    if form == "csv" and kind == "VARCHAR":
        return f"if(regexp_matches({column}, '{FORMULA}'), '''' || {column}, {column})"
    if form == "json" and kind in ("FLOAT", "DOUBLE"):
        # JSON has no NaN or infinity.
        return f"if(isfinite({column}), {column}, null)"
    if form == "json" and kind in ("FLOAT[]", "DOUBLE[]"):
        return f"list_transform({column}, lambda x: if(isfinite(x), x, null))"
    return column


def _quoted(name: str, form: str) -> str:
    """A PIVOT turns users' text into column names."""
    return identifier(spreadsheet_text(name) if form == "csv" else name)
