"""What `report --compare A B` adds."""

import polars as pl

from lsm_duck.diagnosis.comparison import compare
from lsm_duck.diagnosis.difference import difference_fingerprints
from lsm_duck.lake.reader import Lake
from lsm_duck.reporting.wording import with_minus_signs


def change(lake: Lake, a: str, b: str) -> tuple[dict[str, object], dict[str, pl.DataFrame]]:
    """Its opening sentences, and those of its tables that have rows."""
    result = compare(a, b, lake.folder)
    tables = result.tables()
    if result.fluxes and lake.grid.pairs:
        tables["pixels"] = pl.concat(
            difference_fingerprints(lake, result.a, result.b, flux) for flux in result.fluxes
        )
    about: dict[str, object] = {
        "a": result.a,
        "b": result.b,
        "summary": [with_minus_signs(text) for text in result.summary],
        "states": lake.states.get(result.a, []),
    }
    return about, {f"change_{name}": rows for name, rows in tables.items() if rows.height}
