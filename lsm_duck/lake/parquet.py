"""Parquet files that carry their table's definition."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from lsm_duck.core.errors import UserError
from lsm_duck.lake.files import atomic
from lsm_duck.lake.tables import DEFINITIONS, definitions
from lsm_duck.lake.tables.definition import DEFAULT_CONTENTS, Column, Contents

ARROW_TYPES = {
    "VARCHAR": pa.string(),
    "BOOLEAN": pa.bool_(),
    "INTEGER": pa.int32(),
    "BIGINT": pa.int64(),
    "FLOAT": pa.float32(),
    "DOUBLE": pa.float64(),
    "TIMESTAMP": pa.timestamp("ms"),
}


def arrow_field(column: Column) -> pa.Field:
    metadata = {"description": column.meaning} | ({"units": column.unit} if column.unit else {})
    return pa.field(column.name, ARROW_TYPES[column.type], metadata=metadata)


@cache
def file_schema(name: str, contents: Contents = DEFAULT_CONTENTS) -> pa.Schema:
    """The columns inside a lake's files: all but those kept in folder names."""
    table = definitions(contents)[name]
    return pa.schema(
        [arrow_field(column) for column in table.columns if column.name not in table.partitions],
        metadata={"description": table.meaning, "one row per": table.grain},
    )


@contextmanager
def new_file(path: Path) -> Iterator[pa.NativeFile]:
    """Buffered, since Arrow would make a system call for every column of every batch."""
    with atomic(path) as partial, pa.output_stream(str(partial), None, 2 << 20) as file:
        yield file


def write_table(
    path: Path, name: str, rows: pa.Table, contents: Contents = DEFAULT_CONTENTS
) -> None:
    schema = file_schema(name, contents)
    rows = rows.select(schema.names).cast(schema)
    if DEFINITIONS[name].partitions:
        write_bulk(path, rows)
    else:
        with new_file(path) as file:
            pq.write_table(rows, file, compression="zstd")


def write_columns(path: Path, name: str, sources: Sequence[pa.Table], contents: Contents) -> None:
    """Each column from the first source that has it. Failing that, counts are 0 and values NULL."""
    columns = {}
    for field in file_schema(name, contents):
        found = (rows[field.name] for rows in sources if field.name in rows.column_names)
        if (column := next(found, None)) is None:
            blank = 0 if pa.types.is_integer(field.type) else None
            column = pa.repeat(pa.scalar(blank, field.type), len(sources[0]))
        columns[field.name] = column
    write_table(path, name, pa.table(columns), contents)


def write_bulk(path: Path, rows: pa.Table) -> None:
    """Noisy floats hardly compress, and trying costs more than all the rest of the writing."""
    # fastparquet misreads differences in the newer kind of page, and wide ones in either kind.
    steady = (pa.timestamp("ms"), pa.int32())
    with new_file(path) as file:
        pq.write_table(
            rows,
            file,
            compression="none",
            use_dictionary=False,
            write_statistics=False,
            column_encoding={
                f.name: "DELTA_BINARY_PACKED" for f in rows.schema if f.type in steady
            },
            data_page_version="1.0",
            write_batch_size=1 << 16,
            max_rows_per_page=1 << 16,
        )


def read_table(path: Path, columns: Iterable[str] | None = None) -> pa.Table:
    try:
        with pa.OSFile(str(path)) as file:
            names = None if columns is None else list(columns)
            return pq.ParquetFile(file, pre_buffer=False).read(names, use_threads=False)
    except (pa.ArrowInvalid, OSError) as error:
        raise UserError(f"{path} is damaged or gone ({error}). Build again to mend it.") from error
