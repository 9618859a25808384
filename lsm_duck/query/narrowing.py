"""Seeing that a query reads only one model or site of a table.

DuckDB skips the other files too, but takes a tenth of a second to go through thousands of names.
"""

import json
from typing import Any

from lsm_duck.lake.database import Connection, syntax_tree


def fixed_partitions(connection: Connection, query: str, table: str) -> dict[str, str]:
    """The model and site in a plain `SELECT … FROM table WHERE site = '…' AND …`; else nothing."""
    text = syntax_tree(connection, query)
    statements = json.loads(text).get("statements", [])
    # A second FROM, or a subquery of any kind, might see the rows that are left out.
    if len(statements) != 1 or text.count('"SELECT_NODE"') != 1:
        return {}
    select = statements[0]["node"]
    source, where = select.get("from_table", {}), select.get("where_clause", {})
    is_altered = "sample" in select or source.keys() & {"sample", "column_name_alias"}
    if source.get("table_name", "").lower() != table or is_altered:
        return {}
    conditions = where["children"] if where.get("type") == "CONJUNCTION_AND" else [where]
    return dict(filter(None, map(_equality, conditions)))


def _equality(condition: dict[str, Any]) -> tuple[str, str] | None:
    if condition.get("type") != "COMPARE_EQUAL":
        return None
    column = condition["left"].get("column_names", [""])[-1].lower()
    value = condition["right"].get("literal", {})
    is_fixed = column in ("model", "site") and value.get("kind") == "STRING"
    return (column, value.get("text", "")) if is_fixed else None
