"""A user's SQL expression. It may read one site's columns, and must always give the same values."""

import re
from collections.abc import Callable, Iterable
from functools import cache

import duckdb

from lsm_duck.lake.database import Connection, cause_of, identifier, open_database, syntax_tree
from lsm_duck.lake.tables.definition import Column

_NUMBER = re.compile(r"BOOLEAN|FLOAT|DOUBLE|DECIMAL\(.*\)|U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER")
# These are written without brackets, and so look like columns.
_CLOCKS = ("current_date", "current_time", "current_timestamp", "localtime", "localtimestamp")


def check_condition(text: str, columns: Iterable[Column]) -> str | None:
    """Why it is not true or false of each row of these columns, if it is not."""

    def check(connection: Connection, types: list[str]) -> str | None:
        # As a WHERE clause, since that refuses aggregates and windows.
        connection.table("observations").filter(duckdb.SQLExpression(text)).fetchall()
        return None if types == ["BOOLEAN"] else "it is not true or false."

    return _objection(text, columns, check)


def check_number(text: str, columns: Iterable[Column]) -> str | None:
    """Why it does not give a number for each row, if it does not. It may use windows."""

    def check(connection: Connection, types: list[str]) -> str | None:
        if connection.sql(_query(text)).fetchall():
            return "it gives one number for the whole site. Add `over ()`, as in avg(Tair) over ()."
        return None if _NUMBER.fullmatch(types[0]) else f"it gives {types[0]}, not a number."

    return _objection(text, columns, check)


def is_keyword(name: str) -> bool:
    """Whether SQL would take the name for something other than a column."""
    return name.lower() in _keywords()


def _query(text: str) -> str:
    return f"select (\n{text}\n) from observations"


def _objection(
    text: str, columns: Iterable[Column], check: Callable[[Connection, list[str]], str | None]
) -> str | None:
    with open_database() as connection:
        connection.execute("set enable_external_access = false")
        listed = ", ".join(f"{identifier(each.name)} {each.type}" for each in columns)
        connection.execute(f"create table observations ({listed})")
        try:
            # Parsed alone first, so that it cannot close the brackets that it is put in.
            duckdb.SQLExpression(text)
            return _forbidden(syntax_tree(connection, _query(text)).lower()) or check(
                connection, list(map(str, connection.sql(_query(text)).types))
            )
        except duckdb.Error as error:
            return cause_of(error)


def _forbidden(tree: str) -> str | None:
    if tree.count('"select_node"') > 1:
        return "a subquery would see one site at a time. Put its result in its place."
    if re.search(r'"class":"(star|positional_reference)"', tree):
        return "it must name each column that it uses."
    if re.search(r'"function_name":"(unnest|unlist|generate_subscripts|\w*_to_table)"', tree):
        return "it would give several rows for one timestep."
    for name in re.findall(r'"(?:function_name":|column_names":\[)"(\w+)"', tree):
        if name in _CLOCKS or (name in _unsteady() and f'"function_name":"{name}"' in tree):
            return f"{name}() would differ from build to build."
    return None


@cache
def _unsteady() -> set[str]:
    """Functions of chance or of the clock, and the macros that call them."""
    with open_database() as connection:
        query = "select function_name, stability, macro_definition from duckdb_functions()"
        functions = connection.sql(query).fetchall()
    names = {name for name, kind, _ in functions if kind not in (None, "CONSISTENT")}
    called = re.compile(rf"\b({'|'.join(map(re.escape, names))})\(|\b({'|'.join(_CLOCKS)})\b")
    return names | {name for name, _, body in functions if body and called.search(body)}


@cache
def _keywords() -> set[str]:
    query = "from duckdb_keywords() where keyword_category not in ('unreserved', 'column_name')"
    with open_database() as connection:
        return {name for name, _ in connection.sql(query).fetchall()} | {*_CLOCKS}
