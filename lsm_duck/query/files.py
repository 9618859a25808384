"""Where a query comes from: the command line, standard input, a file or `sql/examples/`."""

import sys
from pathlib import Path

from lsm_duck.errors import UserError
from lsm_duck.lake.reader import Lake
from lsm_duck.lake.templates import SQL_FOLDER, render_user_query

EXAMPLES = SQL_FOLDER / "examples"


def read_query(query: str | None, file: Path | None, lake: Lake) -> str:
    """Only a file is a template, so braces in a typed name stay text."""
    if file:
        example = EXAMPLES / f"{file.stem}.sql"
        if not file.exists() and not example.exists():
            raise UserError(f"There is no file {file}. `lsm-duck sql --examples` lists examples.")
        is_example = not file.exists() and file.parent.name in ("", EXAMPLES.name)
        query = render_user_query(
            _decode((example if is_example else file).read_bytes(), file), lake.grid
        )
    elif query is None or query == "-":
        query = _decode(sys.stdin.buffer.read(), "Standard input")
    if not query.strip():
        raise UserError("The query is empty.")
    return query


def list_examples() -> str:
    """Each file's first line says what it answers."""
    return "\n".join(
        f"{path.stem:<22}{path.read_text(encoding='utf-8').splitlines()[0].removeprefix('-- ')}"
        for path in sorted(EXAMPLES.glob("*.sql"))
    )


def _decode(content: bytes, source: object) -> str:
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise UserError(f"{source} is not UTF-8 text. Save it as UTF-8.") from error
