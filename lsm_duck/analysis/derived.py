"""The user's own derived drivers: SQL on one site's observations, in time order."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import duckdb
import pyarrow as pa

from lsm_duck.analysis.expressions import check_number, is_keyword
from lsm_duck.analysis.site_columns import read_columns, tower_columns
from lsm_duck.analysis.study import DerivedNote, SiteColumns
from lsm_duck.catalog.spec import Catalog
from lsm_duck.core.errors import UserError
from lsm_duck.core.names import mentioned
from lsm_duck.core.variables import DERIVED
from lsm_duck.lake.database import cause_of, select
from lsm_duck.lake.parquet import write_table
from lsm_duck.lake.series import ranges
from lsm_duck.lake.tables.definition import Contents
from lsm_duck.lake.templates import render


def driver_problems(catalog: Catalog) -> Iterator[str]:
    """What is wrong with the catalog's `derived`, or with the name of a state."""
    contents = Contents.of(catalog)
    for name in filter(is_keyword, (*catalog.derived, *contents.states)):
        yield f"`{name}` is a word of SQL, and cannot name a driver or a state. Choose another."
    earlier = contents._replace(derived=tuple(DERIVED))
    for name, text in catalog.derived.items():
        if reason := check_number(text, tower_columns(earlier)):
            if later := mentioned(text, [n for n in contents.derived if n not in earlier.derived]):
                reason = f"it uses `{later[0]}`, and may use only the drivers written above it."
            elif states := mentioned(text, contents.states):
                reason = f"`{states[0]}` is a model's state, and all models share a derived driver."
            yield _wrong(name, reason)
        earlier = earlier._replace(derived=(*earlier.derived, name))


def write_derived(
    site: SiteColumns, derived: Mapping[str, str], contents: Contents, out: Path
) -> DerivedNote:
    """The site's observations again, with a column for each of these drivers."""
    rows = read_columns(site, [c.name for c in tower_columns(contents) if c.name not in derived])
    for name, text in derived.items():
        rows = rows.append_column(name, _values(name, text, rows, site.name))
    write_table(out, "observations", rows, contents)
    return DerivedNote(ranges=ranges({name: rows[name].to_numpy() for name in derived}))


def _values(name: str, text: str, rows: pa.Table, site: str) -> pa.ChunkedArray:
    try:
        return select(render("analysis/derived", expression=text), observations=rows)[0]
    except (duckdb.DataError, duckdb.InvalidInputException) as error:
        raise UserError(_wrong(name, f"at {site}: {cause_of(error)}")) from error


def _wrong(name: str, reason: str) -> str:
    return (
        f"`derived.{name}` cannot be used: {reason}\n"
        "Write a number for each row of `observations`, such as "
        "avg(Tair) over (order by time range interval 7 days preceding)."
    )
