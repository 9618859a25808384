"""A CSV file as columns of text, and a column of text as numbers, however they were saved."""

import csv
import re
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

import polars as pl

from lsm_duck.core.errors import UserError
from lsm_duck.core.variables import DEFAULT_FLUXES
from lsm_duck.ingest.dialects import MISSING_TEXT
from lsm_duck.ingest.formats.lookup import Names
from lsm_duck.ingest.units import conversion

MAX_BYTES = 500_000_000
MAX_COLUMNS = 2000
HEADER_WITHIN_LINES = 100
_LONGEST_LINE = 100_000
_SEPARATORS = (",", ";", "\t", "|", " ")
_UNITS_WITHIN_LINES = 5
_UNITS_IN_NAME = re.compile(r"(.+?)[ _]*[(\[](.*)[)\]]")
_GROUPED = r"^[+-]?[1-9]\d{0,2}(?:%s\d{3})+%s$"


def split_units(heading: str) -> tuple[str, str]:
    """`Qle (W/m2)` is a name and its units."""
    heading = heading.strip().lstrip("#").strip()
    both = _UNITS_IN_NAME.fullmatch(heading)
    return (both[1], both[2]) if both else (heading, "")


def read_delimited(
    path: Path, known_names: Iterable[str]
) -> tuple[list[str], list[str], pl.DataFrame, str]:
    """The headings, their units if a row has them, the data and the separator. Blanks are null."""
    if path.stat().st_size > MAX_BYTES:
        raise UserError("is over 500 MB, the limit for CSV. Split it by site, or use Parquet.")
    skip, separator, headings = _find_header(path, tuple(known_names))
    if len(headings) > MAX_COLUMNS:
        raise UserError(f"has more than {MAX_COLUMNS:,} columns, the limit.")
    # One column more than the header has, to catch rows that are too long.
    columns = [str(index) for index in range(len(headings) + 1)]
    lines = path.read_text(encoding="utf-8-sig", errors="replace").split("\n", skip + 1)
    units, body = _take_units(lines[:skip], "".join(lines[skip + 1 :]), headings, separator)
    if separator == " ":
        body = re.sub(r"(?m)^ +| +$|(?<= ) +", "", body)
    body = re.sub(r"\n[ \t]*#.*", "", f"\n{body}")
    rows = pl.read_csv(
        (separator.join(columns) + body).encode(),
        separator=separator,
        infer_schema=False,
        truncate_ragged_lines=True,
    ).select(pl.all().str.strip_chars().replace("", None))
    if rows[columns[-1]].count():
        example = separator.join(filter(None, rows.drop_nulls(columns[-1]).row(0)))
        raise UserError(
            f"the row `{example[:80]}` has more values than the header has names. Decimal commas "
            "need semicolons between the columns, row names need a heading, and text that holds "
            "the separator needs quotes."
        )
    rows = rows.drop(columns[-1])
    named = max(index for index, heading in enumerate(headings) if heading.strip())
    if rows[columns[named]].has_nulls():
        _refuse_short_rows(body, separator, named)
    # Files that were joined end to end repeat their header.
    is_header = pl.all_horizontal(
        pl.col(column).fill_null("").str.strip_chars("\ufeff") == heading.strip()
        for column, heading in zip(columns, headings, strict=False)
    )
    rows = rows.filter(pl.any_horizontal(pl.all().is_not_null()), ~is_header)
    return headings, units, rows, separator


def _cells(line: str, separator: str) -> list[str]:
    text = line.strip().removeprefix("# ") if separator == " " else line.rstrip("\n")
    return next(csv.reader([text], delimiter=separator, skipinitialspace=True), [])


def _take_units(
    above: list[str], body: str, headings: list[str], separator: str
) -> tuple[list[str], str]:
    """The row of units near the header, commented out or not, and the body without it."""
    *below, rest = body.split("\n", _UNITS_WITHIN_LINES)
    for index, line in enumerate((*below, *reversed(above))):
        cells = [c.strip("#()[] ") for c in _cells(line[:_LONGEST_LINE], separator)]
        cells = ["" if cell.lower() in MISSING_TEXT else cell for cell in cells]
        if not any(cells) or any(re.match(r"[-+.]?\d", cell) for cell in cells if cell != "1"):
            continue
        # Right below the names, even units that are not known are taken, so as to be refused.
        in_place = index == 0 < len(below) and not line.lstrip().startswith("#")
        known = any(conversion(flux, cell) for cell in cells for flux in DEFAULT_FLUXES)
        if in_place or (known and len(cells) == len(headings)):
            kept = below[:index] + below[index + 1 :]
            return (cells + [""] * len(headings))[: len(headings)], "\n".join((*kept, rest))
    return [], body


def _refuse_short_rows(body: str, separator: str, fewest: int) -> None:
    """Nothing tells which cell is lacking, and the later ones would move under other names."""
    lines = pl.Series([body]).str.split("\n").explode()
    short = lines.filter(
        (lines.str.count_matches(separator, literal=True) < fewest)
        & (lines.str.strip_chars(f"{separator} \t") != "")
    )
    if len(short):
        raise UserError(
            f"the row `{short[0][:80]}` has fewer values than the header has names "
            f"({len(short):,} in all). The file may be cut short. Write a missing value as NA."
        )


def _find_header(path: Path, known_names: tuple[str, ...]) -> tuple[int, str, list[str]]:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        lines = list(islice(iter(lambda: file.readline(_LONGEST_LINE), ""), HEADER_WITHIN_LINES))
    if "\0" in "".join(lines[:1]):
        raise UserError("is not UTF-8 text. Save it as CSV with the encoding UTF-8.")
    found = None
    for index, line in enumerate(lines):
        if found and re.match(r'[\s"]*\d', line):
            break
        for separator in _SEPARATORS:
            cells = _cells(line, separator)
            names = Names(split_units(cell)[0] for cell in cells)
            # A title may use these words too, so the last such line above the data is the header.
            if len(cells) > 1 and any(map(names.find, known_names)):
                if separator != " " or not found:
                    found = index, separator, cells
                break
    if not found:
        raise UserError(
            f"has no header with a time column in its first {HEADER_WITHIN_LINES} lines. Call the "
            "column `time`, or name it in the catalog: `time: {variable: NAME}`."
        )
    return found


def to_numbers(texts: pl.Series, separator: str, decimal_comma: bool) -> pl.Series:
    """`decimal_comma` is whether any number in the file plainly has one."""
    numbers = texts.cast(pl.Float64, strict=False)
    if numbers.null_count() == texts.null_count() and not decimal_comma:
        return numbers
    missing = texts.str.to_lowercase().is_in(MISSING_TEXT)
    plain = texts.set(missing.fill_null(False), None).str.replace_all("[−–]", "-")
    plain = plain.str.replace(r"(\d)[dD]([+-]?\d+)$", "${1}e${2}")
    plain = plain.str.replace_all(r"(\d)[ \u00a0\u202f'\u2019](\d{3})", "${1}${2}")
    has_points = plain.str.contains(".", literal=True).any()
    if decimal_comma or (separator == ";" and not has_points):
        grouped = plain.str.contains(_GROUPED % (r"\.", r"(?:,\d+)?"))
        if (plain.str.contains(".", literal=True) & ~grouped).any():
            raise UserError("mixes decimal points with decimal commas. Save it with one kind.")
        plain = plain.str.replace_all(".", "", literal=True).str.replace(",", ".")
    elif has_points:
        grouped = plain.str.contains(_GROUPED % (",", r"(?:\.\d+)?")).fill_null(False)
        plain = plain.str.replace_all(",", "").zip_with(grouped, plain)
    numbers = plain.cast(pl.Float64, strict=False)
    unread = texts.filter(numbers.is_null() & plain.is_not_null())
    if len(unread):
        raise UserError(
            f"holds `{unread[0][:40]}`, which is not plainly a number ({len(unread):,} in all). "
            "Write numbers like 1234.5, and leave a missing one empty or NA."
        )
    return numbers


def has_decimal_comma(texts: pl.Series) -> bool:
    """Whether a comma stands where it cannot be grouping thousands."""
    commas = texts.filter(texts.str.contains(",", literal=True))
    number = commas.str.contains(r"^[+−-]?[\d. \u00a0\u202f]*,\d+(?:[eE][+-]?\d+)?$")
    return bool((number & ~commas.str.contains(_GROUPED % (",", ""))).any())
