"""CSV: find the header and its row of units, and have polars read the rest as text.

The header is found by its names, not by a library's sniffer: those take the rows above one ragged
line for a title, and drop them in silence.
"""

import csv
import re
from collections.abc import Iterable, Sequence
from io import BytesIO, TextIOWrapper
from typing import IO

import polars as pl

from lsm_duck.core.errors import UserError
from lsm_duck.core.variables import FLUXES
from lsm_duck.ingest.dialects import MISSING_TEXT
from lsm_duck.ingest.formats.lookup import NameLookup
from lsm_duck.ingest.formats.table import LoadedTable, split_units
from lsm_duck.ingest.units import conversion

MAX_BYTES = 500_000_000
MAX_COLUMNS = 2000
HEADER_WITHIN_LINES = 100
UNITS_WITHIN_LINES = 5
# Of a wide table few columns are used, so they are read on demand.
_MOST_COLUMNS_HELD = 30
_LONGEST_LINE = 100_000
_HEAD_CHARACTERS = 1_000_000
_BLOCK_CHARACTERS = 8_000_000
_SEPARATORS = (",", ";", "\t", "|", " ")
# A comma that cannot be grouping thousands, as in 0,125 or 12,5.
_DECIMAL_COMMA = r"^\s*[+−-]?(0,\d+|[\d. \u00a0\u202f]*,(\d\d?|\d{4,}|\d+[eE].*)|[\d.]{4,},\d+)\s*$"


class Csv:
    """A stream whose header has been read. That is a line with some of `known_names`."""

    def __init__(self, stream: IO[bytes], known_names: Iterable[str]) -> None:
        self._text = TextIOWrapper(stream, "utf-8-sig", "replace")
        head = self._next_lines(_HEAD_CHARACTERS)
        if "\0" in head[0][:1000]:
            raise UserError("is not UTF-8 text. Save it as CSV with the encoding UTF-8.")
        near = head[: HEADER_WITHIN_LINES + UNITS_WITHIN_LINES].to_list()
        start, self._separator, self.headings = _header(near[:HEADER_WITHIN_LINES], {*known_names})
        if len(self.headings) > MAX_COLUMNS:
            raise UserError(f"has more than {MAX_COLUMNS:,} columns, the limit.")
        near = near[: start + 1 + UNITS_WITHIN_LINES]
        units_line, self._units = _units(near, start, self._separator, len(self.headings))
        self._header_lines = [near[start], f"\ufeff{near[start]}", *units_line]
        self._first_lines = head[start + 1 :]

    def whole(self) -> LoadedTable:
        rows = self._rows(pl.concat([self._first_lines, self._next_lines(-1)]))
        if len(self.headings) <= _MOST_COLUMNS_HELD:
            rows = rows.collect().lazy()
        return LoadedTable(rows, self.headings, self._units, _has_decimal_commas(rows))

    def some_columns(self, positions: Sequence[int], most_lines: int, glance: bool) -> LoadedTable:
        """Read block by block, so that the rest is never held. A `glance` reads only the first."""
        lines, blocks, count = self._first_lines, list[bytes](), 0
        while not blocks or len(lines) > 1 or lines[0]:
            if (count := count + len(lines)) > most_lines:
                raise UserError(f"has more than {most_lines:,} lines, the limit.")
            # As Parquet, the text takes a tenth of the memory.
            self._rows(lines).select(pl.nth(positions)).collect().write_parquet(block := BytesIO())
            blocks.append(block.getvalue())
            lines = self._next_lines(0 if glance else _BLOCK_CHARACTERS)
        rows = pl.scan_parquet(blocks)
        headings = [self.headings[position] for position in positions]
        units = ["".join(self._units[position : position + 1]) for position in positions]
        return LoadedTable(rows, headings, units, _has_decimal_commas(rows))

    def _next_lines(self, characters: int) -> pl.Series:
        text = self._text.read(characters)
        if text and not text.endswith("\n"):
            text += self._text.readline(_HEAD_CHARACTERS)
        return pl.Series(text.split("\n"))

    def _rows(self, lines: pl.Series) -> pl.LazyFrame:
        separator = self._separator
        # Files that were joined end to end repeat their header.
        is_blank = lines.str.contains(rf'^\s*#|^[-\s"{separator}]*$')
        body = lines.filter(~lines.is_in(self._header_lines) & ~is_blank)
        # A quoted cell may hold line breaks.
        begins_row = (body.str.count_matches('"').cum_sum() % 2 == 0).shift(fill_value=True)
        if not begins_row.all():
            parts = body.to_frame("line").group_by(row=begins_row.cum_sum(), maintain_order=True)
            body = parts.agg(pl.col("line").str.join(" "))["line"]
        if separator == " ":
            body = body.str.strip_chars().str.replace_all(" +", " ")
        _require_whole_rows(body, separator, self.headings)
        clean, numbered = BytesIO(), separator.join(map(str, range(len(self.headings))))
        body.to_frame(numbered).write_csv(clean, quote_style="never")
        return pl.scan_csv(
            clean.getvalue(), separator=separator, infer_schema=False, truncate_ragged_lines=True
        )


def _has_decimal_commas(rows: pl.LazyFrame) -> bool:
    commas = pl.any_horizontal(pl.all().str.contains(_DECIMAL_COMMA).any())
    return bool(rows.head(5000).select(commas).collect().item())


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
            names = NameLookup(split_units(cell)[0] for cell in cells)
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
