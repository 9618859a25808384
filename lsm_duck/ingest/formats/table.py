"""A table, from whatever file or frame, and one site's columns in it."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

import polars as pl
from numpy.typing import NDArray

from lsm_duck.core.errors import UserError
from lsm_duck.core.names import abridge
from lsm_duck.ingest.dialects import MISSING_TEXT, SITE_COLUMNS
from lsm_duck.ingest.formats.lookup import NameLookup
from lsm_duck.ingest.subject import Subject

# What a first column without a heading is called. pandas and R save their index so.
INDEX = "index"
_UNITS_IN_HEADING = re.compile(r"(.+?)[ _]*[(\[](.*)[)\]]")


def split_units(heading: str) -> tuple[str, str]:
    """`Qle (W/m2)` is a name and its units."""
    heading = heading.strip().lstrip("#").strip()
    both = _UNITS_IN_HEADING.fullmatch(heading)
    return (both[1], both[2]) if both else (heading, "")


@dataclass(frozen=True)
class LoadedTable:
    """Columns by position, since a file's headings may be blank or repeated."""

    rows: pl.LazyFrame
    headings: Sequence[str]
    row_of_units: Sequence[str] = ()
    decimal_comma: bool = False


@contextmanager
def reading(path: Path, subject: Subject, what: str = "") -> Iterator[None]:
    """Whatever goes wrong becomes a refusal that names the file."""
    try:
        yield
    except UserError as error:
        raise subject.refusal(path, f"{what}{error}") from error
    except (OSError, pl.exceptions.PolarsError) as error:
        cause = str(error).split("\n")[0][:200]
        problem = f"{what}cannot be read ({cause}). It may be truncated or damaged."
        raise subject.refusal(path, problem) from error


class Columns:
    """A table's columns by name. Of a table with a site column, only the subject's rows."""

    def __init__(self, path: Path, subject: Subject, table: LoadedTable) -> None:
        self.path, self.subject, self._table, self._rows = path, subject, table, table.rows
        self.units: dict[str, str] = {}
        self._positions: dict[str, list[int]] = {}
        for position, (name, units) in enumerate(map(split_units, table.headings)):
            if name := name or (INDEX if position == 0 else ""):
                alike = self._positions.setdefault(name.casefold(), [])
                alike.append(position)
                if len(alike) == 1:
                    self.units[name] = units or "".join(table.row_of_units[position : position + 1])
        self.names = NameLookup(self.units)
        self._read: dict[str, pl.Series] = {}
        with reading(path, subject):
            self.sites = self._keep_own_site()

    def column(self, name: str, first: int | None = None) -> pl.Series:
        """All its values, or the `first` few. Text that stands for a missing value is null."""
        position, *others = self._positions[name.casefold()]
        if others:
            raise self.subject.refusal(self.path, f"has more than one column `{name}`.")
        if name in self._read:
            return self._read[name][:first]
        with reading(self.path, self.subject):
            values = self._rows.select(pl.nth(position)).slice(0, first).collect().to_series()
        if values.dtype == pl.String:
            values = values.str.strip_chars()
            values = values.set(values.str.to_lowercase().is_in(MISSING_TEXT), None)
        if first is None:
            self._read[name] = values
        return values

    def numbers(self, name: str) -> NDArray:
        column = self.column(name)
        with reading(self.path, self.subject, f"the column `{name}` "):
            if column.dtype == pl.String:
                column = to_numbers(column, self._table.decimal_comma)
            elif not (column.dtype.is_numeric() or column.dtype == pl.Null):
                raise UserError(f"holds {column.dtype}, not numbers.")
            return (column if column.dtype == pl.Float32 else column.cast(pl.Float64)).to_numpy()

    def _keep_own_site(self) -> list[str] | None:
        """Returns the sites that the table holds, or None if it has no site column."""
        chosen = self.subject.settings.site_column
        name = next(filter(None, map(self.names.find, [chosen] if chosen else SITE_COLUMNS)), None)
        if chosen and not name:
            raise UserError(f"has no site column `{chosen}`. It has: {self.names}.")
        if not name:
            return None
        site = pl.nth(self._positions[name.casefold()][0]).cast(pl.String)
        held = self._rows.select(site.unique().sort()).collect().to_series().to_list()
        if not all(text and text.strip() for text in held):
            raise UserError(f"has rows without a site in its column `{name}`.")
        spellings = [text for text in held if NameLookup([text.strip()]).find(self.subject.site)]
        if held and not spellings:
            by_case = {text.strip().casefold(): text.strip()[:100] for text in held}
            near = get_close_matches(self.subject.site.casefold(), by_case, cutoff=0.8)
            self.subject.near_names += map(by_case.__getitem__, near)
            names = abridge(repr(text[:40]) for text in held)
            self.subject.note("info", f"{self.path.name} holds other sites only: {names}.")
        self._rows = self._rows.filter(site.is_in(spellings)).collect().lazy()
        return held


def to_numbers(texts: pl.Series, decimal_comma: bool) -> pl.Series:
    """Numbers as people and Fortran write them. A mark is dropped as grouping thousands only where
    the other mark is plainly the decimal one."""
    numbers = texts.cast(pl.Float64, strict=False)
    if numbers.null_count() == texts.null_count() and not decimal_comma:
        return numbers
    plain = texts.str.replace_all("[−–]", "-").str.replace(r"(\d)[dD]([+-]?\d+)$", "${1}e${2}")
    plain = plain.str.replace_all(r"(\d)[ \u00a0\u202f'\u2019](\d{3})", "${1}${2}")
    point, group = (",", ".") if decimal_comma else (".", ",")
    if decimal_comma or plain.str.contains(point, literal=True).any():
        grouped = plain.str.contains(rf"^[+-]?[1-9]\d{{0,2}}([{group}]\d{{3}})+([{point}]\d+)?$")
        plain = plain.str.replace_all(group, "", literal=True).zip_with(grouped, plain)
    numbers = plain.str.replace(point, ".", literal=True).cast(pl.Float64, strict=False)
    unclear = numbers.is_null() | plain.str.contains(group, literal=True)
    if len(unread := texts.filter(unclear & texts.is_not_null())):
        raise UserError(
            f"holds `{unread[0][:40]}`, which is not plainly a number ({len(unread):,} in all). "
            f"Write every number like 1234{point}5, and leave a missing one empty or NA."
        )
    return numbers
