"""docs/tables.md, generated from the tables' definitions. `make docs` rewrites it."""

from lsm_duck.lake.tables import BENEATH, TABLES
from lsm_duck.lake.tables.definition import Table

INTRODUCTION = """# Tables

<!-- Generated from lsm_duck/lake/tables/ by `make docs`. -->

These are the tables that [queries](querying.md) see. `lsm-duck sql --tables` prints the same,
and each Parquet file carries its columns' units and meanings. A missing value is NULL, never NaN.
The [glossary](glossary.md) defines the terms. iNMV is the independent normalised metric value.
The last tables come from [`predictability`](predictability.md).

The columns shown are those of the default settings. Each flux in `analysis.fluxes` has the columns
that `Qle` has here, and each driver in `analysis.drivers` has a bin column in `loss_cells`.
`observations` has a further column for each name under `derived`.
"""


def tables_page() -> str:
    sections = [_section(table, "##") for table in TABLES.values()]
    beneath = [_section(table, "###") for table in BENEATH.values()]
    heading = "## Files beneath the views\n\n`errors` and `loss_cells` are views on these.\n"
    return "\n".join([INTRODUCTION, *sections, heading, *beneath])


def _section(table: Table, level: str) -> str:
    rows = "".join(f"| `{c.name}` | {c.type} | {c.unit} | {c.meaning} |\n" for c in table.columns)
    return (
        f"{level} {table.name}\n\n{table.meaning} One row per {table.grain}.\n\n"
        f"| Column | Type | Unit | Meaning |\n|---|---|---|---|\n{rows}"
    )


if __name__ == "__main__":
    print(tables_page(), end="")
