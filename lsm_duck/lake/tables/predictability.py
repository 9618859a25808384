"""The tables of Haughton's experiments."""

from lsm_duck.lake.tables.definition import Table

TABLES: tuple[Table, ...] = ()
