"""A tower's table in one of the networks' formats, loose or in its zip."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lsm_duck.catalog.downloads import ZIP, is_side_file, site_code
from lsm_duck.catalog.spec import CSV_SUFFIXES
from lsm_duck.core.errors import UserError
from lsm_duck.core.names import abridge
from lsm_duck.ingest.dialects import FLAG_SUFFIXES, SITE_COLUMNS
from lsm_duck.ingest.formats.archive import Archive, open_zip
from lsm_duck.ingest.formats.clock import usual_gap
from lsm_duck.ingest.formats.delimited import Csv
from lsm_duck.ingest.formats.lookup import fold
from lsm_duck.ingest.formats.numbers import decode
from lsm_duck.ingest.formats.table import LoadedTable, reading, split_units
from lsm_duck.ingest.formats.table_time import read_stamps
from lsm_duck.ingest.formats.tabular import HEADER_NAMES, TableFile, load_table, open_csv
from lsm_duck.ingest.formats.tower_formats import (
    FORMATS,
    INSTRUMENTS,
    MISSING,
    ONEFLUX,
    PER_STEP,
    TowerFormat,
    first_match,
    format_of,
    is_gap_filled,
)
from lsm_duck.ingest.products import product_of
from lsm_duck.ingest.subject import Subject

MAX_BYTES = 2_000_000_000
MAX_LINES = 2_000_000
_TIME_COLUMN = re.compile(r"(?i).*(time|date).*|year|month|day|doy|hour|min(ute)?|")
# What stands for the flags of a gap-filled column that has none, and for a flag that is missing.
_INFERRED_FLAGS = " (flags)"
_NOT_MEASURED = 9.0


class TowerTable(TableFile):
    """The format says what the file does not: which column is which, its units and its flags."""

    def __init__(
        self, path: Path, subject: Subject, table: LoadedTable, known: TowerFormat, file_name: str
    ) -> None:
        super().__init__(path, subject, table)
        self.format, self._file_name = known, file_name
        self._series: dict[str, NDArray] = {}

    def own_name(self, variable: str) -> str | None:
        """The first of the variable's columns that has a value."""
        columns = self.format.columns_for(variable, self.names)
        counts = {name: np.count_nonzero(~np.isnan(self.series(name))) for name in columns}
        held = [name for name in columns if counts[name]]
        if not held:
            return next(iter(columns), None)
        taken, *others = held
        sparse = counts[taken] < 0.25 * max(counts.values())
        # ONEFlux's other columns are the same at every site, and its first is the usual choice.
        if sparse or (others and self.format is not ONEFLUX):
            listed = abridge(f"`{name}` ({counts[name]:,})" for name in others)
            self.subject.note(
                "warning" if sparse else "info",
                f"{variable} is taken from `{taken}` ({counts[taken]:,} values), and not from "
                f"{listed}. `{variable}: {{variable: NAME}}` in the catalog chooses another.",
                variable,
                "sparse column",
                1 - counts[taken] / max(counts.values()),
            )
        if re.match(r"(?i)FC(_|$)", taken):
            message = f"NEE is `{taken}`, the turbulent flux, without the CO2 stored below it."
            self.subject.note("info", message, variable)
        return taken

    def attributes(self, name: str) -> dict[str, Any]:
        stem = self.format.stem_of(name)
        # A catalog that names the column and scales it does the converting itself.
        overrides = self.subject.settings.variables.values()
        by_hand = any(
            own.scale and self.names.find(own.variable or "") == name for own in overrides
        )
        units = self.units[name] or (stem.units if stem and not by_hand else "")
        if units == PER_STEP:
            units = f"{PER_STEP}/{self._step_minutes} min"
        flags = self.names.find(name + self.format.flag_ending)
        if not flags and is_gap_filled(name):
            flags = name + _INFERRED_FLAGS
        return {"units": units, "flag_variable": flags}

    def series(self, name: str, summable: bool = True) -> NDArray:
        if name.endswith(_INFERRED_FLAGS):
            return self._inferred_flags(name.removesuffix(_INFERRED_FLAGS))
        if name not in self._series:
            values = decode(self.numbers(name), {"missing_value": MISSING}, name, self.subject)
            self._read.pop(name, None)
            is_flag = fold(name).endswith(fold(self.format.flag_ending))
            self._series[name] = np.nan_to_num(values, nan=_NOT_MEASURED) if is_flag else values
        return self._series[name]

    def facts(self) -> dict[str, Any]:
        product = product_of(self._file_name)
        return super().facts() | {
            "tower_format": FORMATS.index(self.format),
            "product": product.name if product else self.format.name,
            "licence": product.licence if product else None,
            "site_code": site_code(self._file_name),
            "observed": bool(product or first_match(INSTRUMENTS, self.names)),
        }

    @cached_property
    def _step_minutes(self) -> int:
        seconds = read_stamps(self).seconds
        return max(round(usual_gap(seconds[~np.isnan(seconds)]) / 60), 1)

    def _inferred_flags(self, name: str) -> NDArray:
        """A gap-filled value was measured if an unfilled column of its variable has it too."""
        stem, filled = self.format.stem_of(name), self.series(name)
        columns = self.format.columns_for(stem.variable, self.names) if stem else []
        measured = np.zeros(len(filled), bool)
        for other in (other for other in columns if not is_gap_filled(other)):
            measured |= np.isclose(filled, self.series(other), rtol=1e-4, atol=1e-3)
        self.subject.note(
            "info",
            f"`{name}` is gap-filled and has no flags. Its values count as measured only where an "
            "unfilled column has them too.",
            stem.variable if stem else None,
        )
        return np.where(measured, 0.0, _NOT_MEASURED)


class _Wish(NamedTuple):
    """What a subject asks of a file."""

    site: str
    time_name: str | None
    # The columns that the catalog names.
    columns: frozenset[str]
    # Whether the first rows are enough.
    glance: bool


def open_tower_table(path: Path, subject: Subject, glance: bool) -> TableFile:
    """A table in none of the formats is read like a model's."""
    settings = subject.settings
    texts = [own.variable or "" for own in settings.variables.values()]
    texts += [settings.time.variable or "", settings.site_column or ""]
    named = frozenset(part.strip() for text in texts for part in (text, *re.split("[+-]", text)))
    wish = _Wish(subject.site, settings.time.variable, named - {""}, glance)
    with reading(path, subject):
        stat = path.stat()
        found = _load(path, wish, stat.st_size, stat.st_mtime_ns)
        table, file_name = found or (load_table(path, settings.time.variable), path.name)
    if known := _format(table.headings):
        return TowerTable(path, subject, table, known, file_name)
    return TableFile(path, subject, table)


# One file is asked for twice: for the forcing and for the fluxes.
@lru_cache(maxsize=1)
def _load(path: Path, wish: _Wish, size: int, modified: int) -> tuple[LoadedTable, str] | None:
    """The columns that may be needed, and the name of the file that holds them."""
    if path.suffix.lower() == ZIP:
        with open_zip(path) as archive:
            file = _record_in(archive, wish)
            with archive.open(file, MAX_BYTES) as stream:
                try:
                    return _narrowed(open_csv(stream, wish.time_name), wish), file.name
                except UserError:
                    # Damage shows first as rows that make no sense.
                    archive.check(file)
                    raise
    if path.suffix.lower() not in CSV_SUFFIXES:
        return None
    with path.open("rb") as stream:
        text = open_csv(stream, wish.time_name)
        if not _format(text.headings):
            return None
        if size > MAX_BYTES:
            raise UserError(f"is over {MAX_BYTES / 1e6:,.0f} MB, the limit. Split it by years.")
        return _narrowed(text, wish), path.name


def _format(headings: Sequence[str]) -> TowerFormat | None:
    return format_of([split_units(heading)[0] for heading in headings])


def _narrowed(text: Csv, wish: _Wish) -> LoadedTable:
    """A FULLSET file has over 200 columns and may pass 700 MB, so most are not kept."""
    known, names = _format(text.headings), [split_units(cell)[0] for cell in text.headings]
    assert known
    needed = [*HEADER_NAMES, *SITE_COLUMNS, *wish.columns]
    # With these, the narrowed table still shows its format and that it was observed.
    needed += filter(None, (first_match(sign, names) for sign in (*known.known_by, INSTRUMENTS)))
    for variable in {stem.variable for stem in known.stems.values()}:
        needed += known.columns_for(variable, names)
    endings = ("", known.flag_ending, *FLAG_SUFFIXES)
    folded = {fold(name + ending) for name in needed for ending in endings}
    positions = [
        position
        for position, name in enumerate(names)
        if fold(name) in folded or _TIME_COLUMN.fullmatch(name)
    ]
    return text.some_columns(positions, MAX_LINES, wish.glance)


def _record_in(archive: Archive, wish: _Wish) -> PurePosixPath:
    """The half-hourly or hourly table: in the format that is preferred, FULLSET before SUBSET."""
    tables = [
        file
        for file in archive.files
        if file.suffix.lower() in CSV_SUFFIXES and not is_side_file(file.name)
    ]
    own = [file for file in tables if fold(site_code(file.name) or "?") == fold(wish.site)]
    ranks = {}
    for file in own or tables:
        if known := _format_in(archive, file, wish):
            ranks[file] = FORMATS.index(known), "SUBSET" in file.name
    if not ranks:
        # The start of a table may be damaged.
        suspects = [] if wish.glance else own or tables
        archive.require_within(MAX_BYTES, *suspects)
        for file in suspects:
            archive.check(file)
        held = abridge(file.name for file in archive.files) or "nothing"
        advice = " Unpack it once." * any(file.suffix.lower() == ZIP for file in archive.files)
        raise UserError(
            "holds no half-hourly or hourly table from ONEFlux, AmeriFlux BASE or REddyProc. "
            f"It has: {held}.{advice}"
        )
    best = [file for file, rank in ranks.items() if rank == min(ranks.values())]
    if best[1:]:
        raise UserError(f"holds several towers' tables: {abridge(map(str, best))}. Unpack it.")
    return best[0]


def _format_in(archive: Archive, file: PurePosixPath, wish: _Wish) -> TowerFormat | None:
    known = None
    with archive.open(file, MAX_BYTES) as stream, suppress(UserError):
        known = _format(open_csv(stream, wish.time_name).headings)
    return known
