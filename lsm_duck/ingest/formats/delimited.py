"""CSV: find the header and its row of units, and have polars read the rest as text.

The header is found by its names, not by a library's sniffer: those take the rows above one ragged
line for a title, and drop them in silence.
"""

import csv
import re
from collections.abc import Iterable
from io import BytesIO, TextIOWrapper

import polars as pl

from lsm_duck.core.errors import UserError
from lsm_duck.core.variables import FLUXES
from lsm_duck.ingest.dialects import MISSING_TEXT
from lsm_duck.ingest.formats.lookup import Names
from lsm_duck.ingest.formats.table import Table, split_units
from lsm_duck.ingest.units import conversion

MAX_BYTES = 500_000_000
MAX_COLUMNS = 2000
HEADER_WITHIN_LINES = 100
UNITS_WITHIN_LINES = 5
# A tower's table has hundreds of columns, of which few are used, so they are read on demand.
_MOST_COLUMNS_HELD = 30
_LONGEST_LINE = 100_000
_SEPARATORS = (",", ";", "\t", "|", " ")
# A comma that cannot be grouping thousands, as in 0,125 or 12,5.
_DECIMAL_COMMA = r"^\s*[+−-]?(0,\d+|[\d. \u00a0\u202f]*,(\d\d?|\d{4,}|\d+[eE].*)|[\d.]{4,},\d+)\s*$"


def read_csv(content: bytes, known_names: Iterable[str]) -> Table:
    """The header is a line that has some of `known_names`."""
    if b"\0" in content[:1000]:
        raise UserError("is not UTF-8 text. Save it as CSV with the encoding UTF-8.")
    lines = pl.Series(TextIOWrapper(BytesIO(content), "utf-8-sig", "replace").read().split("\n"))
    start, separator, headings = _header(lines[:HEADER_WITHIN_LINES].to_list(), set(known_names))
    if len(headings) > MAX_COLUMNS:
        raise UserError(f"has more than {MAX_COLUMNS:,} columns, the limit.")
    near = lines[: start + 1 + UNITS_WITHIN_LINES].to_list()
    units_line, units = _units(near, start, separator, len(headings))
    # Files that were joined end to end repeat their header.
    body, header = lines[start + 1 :], [near[start], f"\ufeff{near[start]}", *units_line]
    body = body.filter(~body.is_in(header) & ~body.str.contains(rf'^\s*#|^[-\s"{separator}]*$'))
    # A quoted cell may hold line breaks.
    begins_row = (body.str.count_matches('"').cum_sum() % 2 == 0).shift(fill_value=True)
    if not begins_row.all():
        parts = body.to_frame("line").group_by(row=begins_row.cum_sum(), maintain_order=True)
        body = parts.agg(pl.col("line").str.join(" "))["line"]
    if separator == " ":
        body = body.str.strip_chars().str.replace_all(" +", " ")
    _require_whole_rows(body, separator, headings)
    clean, numbered = BytesIO(), separator.join(map(str, range(len(headings))))
    body.to_frame(numbered).write_csv(clean, quote_style="never")
    rows = pl.scan_csv(
        clean.getvalue(), separator=separator, infer_schema=False, truncate_ragged_lines=True
    )
    if len(headings) <= _MOST_COLUMNS_HELD:
        rows = rows.collect().lazy()
    commas = pl.any_horizontal(pl.all().str.contains(_DECIMAL_COMMA).any())
    return Table(rows, headings, units, bool(rows.head(5000).select(commas).collect().item()))


def _cells(line: str, separator: str) -> list[str]:
    text = line.strip().removeprefix("# ") if separator == " " else line
    return next(csv.reader([text[:_LONGEST_LINE]], delimiter=separator, skipinitialspace=True), [])


def _header(lines: list[str], known_names: set[str]) -> tuple[int, str, list[str]]:
    """Its line, the separator and the headings. A title may use the same words, but fits worse."""
    last = next((line for line in reversed(lines) if re.match(r"[^#]*\d", line)), "")
    best, merit = None, (False, 0, 0)
    for separator in _SEPARATORS:
        width = len(_cells(last, separator))
        for index, line in enumerate(lines):
            cells = _cells(line, separator)
            names = Names(split_units(cell)[0] for cell in cells)
            known = len(set(map(names.find, known_names)) - {None}) if len(cells) > 1 else 0
            if known and (own := (len(cells) == width, known, "#" not in line[:1])) > merit:
                best, merit = (index, separator, cells), own
    if not best:
        raise UserError(
            f"has no header with a time column in its first {HEADER_WITHIN_LINES} lines. Call the "
            "column `time`, or name it in the catalog: `time: {variable: NAME}`."
        )
    return best


def _units(
    lines: list[str], header: int, separator: str, width: int
) -> tuple[list[str], list[str]]:
    """The line of units near the header, commented out or not, if there is one, and its cells."""
    for index in (*range(header + 1, len(lines)), *reversed(range(header))):
        cells = [cell.strip("#()[] ") for cell in _cells(lines[index], separator)]
        cells = ["" if cell.lower() in MISSING_TEXT else cell for cell in cells]
        is_data = any(re.match(r"[-+.]?\d", cell) for cell in cells if cell != "1")
        if is_data or lines[index].count('"') % 2:
            continue
        # Right below the names, even units that are not known are taken, so as to be refused.
        in_place = index == header + 1 and not lines[index].lstrip().startswith("#")
        known = any(conversion(flux, cell) for cell in cells for flux in FLUXES)
        if (in_place and any(cells)) or (known and len(cells) == width):
            return [lines[index]], cells
    return [], []


def _require_whole_rows(lines: pl.Series, separator: str, headings: list[str]) -> None:
    """polars pads a short row, but nothing tells which cell is lacking, and the later ones would
    stand under other names. Empty cells beyond the last name do no harm."""
    unquoted = pl.col("line").str.replace_all(f'(^|[{separator}])"([^"]|"")*"', "${1}_")
    named = max(index for index, heading in enumerate(headings) if heading.strip())
    is_long = unquoted.str.strip_chars_end(f"{separator} ").str.count_matches(
        separator, literal=True
    ) >= len(headings)
    is_short = unquoted.str.count_matches(separator, literal=True) < named
    ragged = lines.to_frame("line").lazy().filter(is_long | is_short).collect(engine="streaming")
    if len(long := ragged.filter(is_long)["line"]):
        raise UserError(
            f"the row `{long[0][:80]}` has more values than the header has names. Decimal commas "
            "need semicolons between the columns, row names need a heading, and text that holds "
            "the separator needs quotes."
        )
    if len(short := ragged["line"]):
        raise UserError(
            f"the row `{short[0][:80]}` has fewer values than the header has names "
            f"({len(short):,} in all). The file may be cut short. Write a missing value as NA."
        )
