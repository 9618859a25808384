"""Where a query comes from: the command line, standard input, a file or `sql/examples/`."""

import sys
from collections.abc import Sequence
from pathlib import Path

from lsm_duck.core.errors import UserError
from lsm_duck.core.names import known_names
from lsm_duck.lake.database import literal
from lsm_duck.lake.reader import Lake
from lsm_duck.lake.templates import SQL_FOLDER, render_user_query

EXAMPLES = SQL_FOLDER / "examples"


def read_query(query: str | None, file: Path | None, settings: Sequence[str], lake: Lake) -> str:
    """Only a file is a template, so braces in a typed name stay text."""
    if file:
        text = _decode(_locate(file).read_bytes(), file)
        names = [setting.partition("=")[0] for setting in settings]
        values = {name: literal(value) for name, value in chosen_values(settings, lake).items()}
        query = render_user_query(text, lake.grid, {"fluxes": lake.fluxes, **values}, names)
    elif settings:
        raise UserError("--set gives values to a file's template. Give --file too.")
    elif query is None or query == "-":
        query = _decode(sys.stdin.buffer.read(), "Standard input")
    if not query.strip():
        raise UserError("The query is empty.")
    return query


def _locate(file: Path) -> Path:
    example = EXAMPLES / f"{file.stem}.sql"
    if file.exists():
        return file
    if file.parent.name in ("", EXAMPLES.name) and example.exists():
        return example
    raise UserError(f"There is no file {file}. `lsm-duck sql --examples` lists the examples.")


def chosen_values(settings: Sequence[str], lake: Lake) -> dict[str, str]:
    """What `--set` gives. `model` and `flux` always have a value."""
    choices = {
        "model": [*lake.roles["evaluated"], *lake.roles["empirical"]],
        "flux": lake.fluxes,
    }
    values = {name: known[0] if known else "" for name, known in choices.items()}
    for setting in settings:
        name, equals, value = setting.partition("=")
        if not equals or not name.isidentifier():
            raise UserError(f"--set {setting} is not NAME=VALUE.")
        values[name] = known_names(name, value, choices[name])[0] if name in choices else value
    return values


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
