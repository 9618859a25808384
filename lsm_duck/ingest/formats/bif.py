"""A site's place, vegetation and time zone, from a BIF table: one row for each site and fact."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from io import BytesIO, TextIOWrapper
from pathlib import Path, PurePath
from statistics import median
from typing import Any, NamedTuple

import polars as pl
from fastexcel import FastExcelError

from lsm_duck.catalog.downloads import ZIP, bifs_among
from lsm_duck.core.errors import UserError
from lsm_duck.ingest.formats.archive import DamagedZipError, open_zip
from lsm_duck.ingest.formats.lookup import NameLookup
from lsm_duck.ingest.subject import Subject

MAX_BYTES = 500_000_000
_HEADINGS = ("SITE_ID", "GROUP_ID", "VARIABLE", "DATAVALUE")
# By its name in the table: ours, and the values that it can have.
_NUMBERS = {
    "LOCATION_LAT": ("latitude", -90, 90),
    "LOCATION_LONG": ("longitude", -180, 360),
    "UTC_OFFSET": ("local_utc_offset_hours", -12, 14),
    "HEIGHTC": ("canopy_height", 0, 150),
}
_VARIABLES = (*_NUMBERS, "IGBP", "HEIGHTC_STATISTIC")
# A height that is such a statistic of the canopy stands for it, unlike a spread or a count.
_TYPICAL = re.compile(r"(?i)mean|median|50th|single|expert")


class _Row(NamedTuple):
    site: str
    # The rows of a group belong together, as a latitude and its longitude do.
    group: str
    variable: str
    value: str


def site_facts(files: Sequence[Path], sites: Sequence[str], subject: Subject) -> dict[str, Any]:
    """From the first table that describes the site, which goes by any of the names `sites`.

    `files` are BIF tables, or zips that may hold some. One that cannot be read is a warning.
    """
    for file in files:
        try:
            for name, rows in _tables(file, sites):
                spellings = NameLookup({row.site for row in rows})
                if site := next(filter(None, map(spellings.find, sites)), None):
                    return _facts([row for row in rows if row.site == site], name, subject)
        except (UserError, pl.exceptions.PolarsError, FastExcelError) as error:
            if isinstance(error, DamagedZipError) and file.suffix.lower() == ZIP:
                raise subject.refusal(file, str(error)) from error
            cause = str(error).split("\n")[0][:200].rstrip(".")
            subject.note("warning", f"The BIF table in {file.name} is not used: {cause}.")
    return {}


def _tables(file: Path, sites: Sequence[str]) -> Iterator[tuple[str, list[_Row]]]:
    if file.suffix.lower() != ZIP:
        if file.stat().st_size > MAX_BYTES:
            raise UserError(f"it is over {MAX_BYTES / 1e6:,.0f} MB, the limit.")
        yield file.name, _rows(file.name, file.read_bytes())
        return
    with open_zip(file) as archive:
        for packed in bifs_among(archive.files, sites):
            yield packed.name, _rows(packed.name, archive.open(packed, MAX_BYTES).read())


# A table of many sites is asked for once a site.
@lru_cache(maxsize=2)
def _rows(name: str, content: bytes) -> list[_Row]:
    table = _from_csv(content) if PurePath(name).suffix.lower() == ".csv" else _from_excel(content)
    headings = [heading.strip().upper() for heading in table.columns]
    if lacking := [heading for heading in _HEADINGS if heading not in headings]:
        raise UserError(f"it has no column {' or '.join(lacking)}.")
    columns = (pl.nth(headings.index(heading)).str.strip_chars() for heading in _HEADINGS)
    rows = table.select(columns).filter(pl.nth(2).is_in(_VARIABLES)).fill_null("")
    return [row for row in map(_Row._make, rows.iter_rows()) if row.value]


def _from_csv(content: bytes) -> pl.DataFrame:
    """Only the lines that matter are parsed: ICOS leaves commas in its free text unquoted."""
    wanted = re.compile(rf"(?i:\bDATAVALUE\b)|[,;\t][ \"]*({'|'.join(_VARIABLES)})[ \"]*[,;\t]")
    lines = list(filter(wanted.search, TextIOWrapper(BytesIO(content), "utf-8-sig", "replace")))
    if not lines or "DATAVALUE" not in lines[0].upper():
        raise UserError("it has no column DATAVALUE, or is not UTF-8 text.")
    separator = max(",;\t", key=lines[0].count)
    return pl.read_csv("".join(lines).encode(), separator=separator, infer_schema=False)


def _from_excel(content: bytes) -> pl.DataFrame:
    try:
        with open_zip(BytesIO(content)) as workbook:
            workbook.require_within(MAX_BYTES, *workbook.files)
    except DamagedZipError as error:
        raise UserError("it is damaged, or is no Excel workbook.") from error
    return pl.read_excel(content, infer_schema_length=0)


def _facts(rows: list[_Row], file_name: str, subject: Subject) -> dict[str, Any]:
    atypical = {
        row.group
        for row in rows
        if row.variable == "HEIGHTC_STATISTIC" and not _TYPICAL.search(row.value)
    }
    given: dict[str, list[Any]] = {"igbp": [row.value for row in rows if row.variable == "IGBP"]}
    for row in sorted(rows, key=lambda row: row.group):
        if row.variable in _NUMBERS and row.group not in atypical:
            key, low, high = _NUMBERS[row.variable]
            number = re.fullmatch(r"[-+]?\d*[.,]?\d+", row.value.replace("−", "-"))
            if number and low <= (value := float(number[0].replace(",", "."))) <= high:
                given.setdefault(key, []).append(value)
            elif row.value != "-9999":
                problem = f"{file_name} gives {row.variable} as `{row.value[:40]}`"
                subject.note("warning", f"{problem}, which is not used.")
    # A crop's height is listed through the seasons, and is 0 after the harvest.
    heights = list(filter(None, given.pop("canopy_height", ())))
    facts = {key: values[0] for key, values in given.items() if values}
    message = f"The site is described by {file_name}."
    for key in (key for key, values in given.items() if len(set(values)) > 1):
        message += f" Of several values of {key}, {facts[key]} is taken."
    if heights:
        facts["canopy_height"] = median(heights)
    if heights[1:]:
        message += f" The canopy height is the median of its {len(heights)} heights above 0."
    subject.note("info", message)
    return facts
