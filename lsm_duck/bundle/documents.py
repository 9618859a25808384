"""What explains a bundle to someone without lsm-duck: README, data dictionary and licence."""

import csv
import re
from pathlib import Path
from typing import Any

import jinja2

from lsm_duck.bundle.credit import Credit
from lsm_duck.core.text import CONTROLS_MEANING, printable
from lsm_duck.core.variables import MEANINGS, UNITS
from lsm_duck.lake.layout import DICTIONARY, LICENCE, README
from lsm_duck.lake.tables.definition import Table
from lsm_duck.query.output import spreadsheet_text

TEMPLATES = Path(__file__).parent / "templates"


def write_documents(
    folder: Path,
    tables: dict[str, Table],
    fluxes: tuple[str, ...],
    provenance: dict[str, Any],
    credits: list[Credit],
) -> None:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["code"] = _code
    context = provenance | {
        "tables": tables,
        "credits": credits,
        "fluxes": fluxes,
        "units": UNITS,
        "meanings": MEANINGS,
        "controls_meaning": CONTROLS_MEANING,
    }
    for name in (README, LICENCE):
        text = environment.get_template(f"{name}.jinja").render(context)
        (folder / name).write_text(text, encoding="utf-8")
    _write_dictionary(folder / DICTIONARY, tables)


def _code(text: str) -> str:
    """A Markdown code span, inside which a name is only text."""
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    space = " " * ("`" in text)
    return f"{fence}{space}{printable(text)}{space}{fence}"


def _write_dictionary(path: Path, tables: dict[str, Table]) -> None:
    # Excel reads UTF-8 only after a byte order mark.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["table", "column", "type", "units", "description"])
        for table in tables.values():
            for column in table.columns:
                cells = table.name, column.name, column.type, column.unit, column.meaning
                writer.writerow(map(spreadsheet_text, cells))
