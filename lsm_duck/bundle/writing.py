"""A bundle's Parquet files: compressed, and describing themselves to any reader."""

import json
from collections import Counter
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet as pq

from lsm_duck.bundle.shipment import Shipment
from lsm_duck.core.errors import UserError
from lsm_duck.core.progress import progress_bar
from lsm_duck.lake.database import literal
from lsm_duck.lake.default_drivers import read_observations
from lsm_duck.lake.layout import partition
from lsm_duck.lake.parquet import arrow_field, read_table
from lsm_duck.lake.reader import Lake
from lsm_duck.lake.tables.definition import Table

# Each thread holds one site's series.
THREADS = 4
CELL_ROWS = 500_000


def stored_rows(lake: Lake, table: Table, file: str) -> pa.Table:
    schema = _schema(table)
    if table.name == "observations":
        rows = read_observations(
            lake.folder / file, schema.names, lake.places[_keys(file)[1] or ""]
        )
    else:
        rows = read_table(lake.folder / file, schema.names)
    if not table.partitions or table.name == "states":
        # A column that is newer than the lake is NULL, and so is another model's state.
        rows = pa.concat_tables([schema.empty_table(), rows], promote_options="permissive")
    if rows.column_names != schema.names:
        raise UserError(f"`{table.name}` in {lake.folder} lacks columns. Build it again.")
    return rows.cast(schema)


def write_whole(folder: Path, table: Table, parts: Iterable[pa.Table]) -> list[str]:
    """One file. Returns its name, as a manifest lists it."""
    _write(folder / (name := f"{table.name}.parquet"), table, parts)
    return [name]


def write_cells(folder: Path, lake: Lake, models: list[str]) -> list[str]:
    names = ", ".join(["null", *map(literal, models)])
    with lake.connect(["loss_cells"]) as connection:
        connection.execute("set enable_progress_bar = false")
        query = connection.sql(f"from loss_cells where model in ({names})")
        batches = (pa.Table.from_batches([each]) for each in query.to_arrow_reader(CELL_ROWS))
        return write_whole(folder, lake.definitions["loss_cells"], batches)


def write_partitions(
    folder: Path, lake: Lake, table: Table, shipment: Shipment, progress: bool
) -> list[str]:
    """File by file, so that a site's rows stay aligned and memory does not grow with the sites."""
    names, parts = {}, Counter[str]()
    for file in lake.files(table.name):
        model, site = _keys(file)
        if shipment.keeps(model, site):
            place = f"{table.name}/{partition(model, site)}"
            names[file] = f"{place}part-{parts[place]}.parquet"
            parts[place] += 1

    def copy(file: str) -> None:
        rows = stored_rows(lake, table, file)
        if table.name == "timesteps" and "best" in shipment.broken:
            rows = _without_bars(rows, lake.fluxes)
        _write(folder / names[file], table, [rows])

    bar = progress_bar(f"Writing {table.name}", len(names), progress)
    with bar as advance, ThreadPoolExecutor(THREADS) as pool:
        for _ in pool.map(copy, names):
            advance()
    return list(names.values())


def _keys(file: str) -> list[str | None]:
    """The model and the site in a file's folder names."""
    keys = dict(part.partition("=")[::2] for part in file.split("/"))
    return [unquote(keys[key]) if key in keys else None for key in ("model", "site")]


def _without_bars(rows: pa.Table, fluxes: Iterable[str]) -> pa.Table:
    """A bar is the error of one of the best models."""
    for bar in (f"{flux}_bar" for flux in fluxes):
        rows = rows.drop_columns(bar).append_column(bar, pa.nulls(len(rows)))
    return rows


def _schema(table: Table) -> pa.Schema:
    """Only Arrow reads a field's metadata, so the file's own repeats it."""
    columns = {c.name: {"units": c.unit, "description": c.meaning} for c in table.columns}
    return pa.schema(
        [arrow_field(column) for column in table.columns if column.name not in table.partitions],
        {"description": table.meaning, "one row per": table.grain, "columns": json.dumps(columns)},
    )


def _write(path: Path, table: Table, parts: Iterable[pa.Table]) -> None:
    """In Parquet's oldest encodings: not every reader has the newer."""
    schema = _schema(table)
    path.parent.mkdir(parents=True, exist_ok=True)
    with (
        pa.OSFile(str(path), "wb") as file,
        pq.ParquetWriter(
            file, schema, compression="zstd", use_dictionary=not table.partitions
        ) as writer,
    ):
        for rows in parts:
            writer.write_table(rows.select(schema.names).cast(schema))
