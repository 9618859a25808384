"""Opening a lake or a bundle: one version of it, for as long as it is held."""

import fcntl
import weakref
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import IO, Any

import duckdb

from lsm_duck.core.errors import UserError
from lsm_duck.core.paths import user_path
from lsm_duck.core.variables import DAY, DERIVED
from lsm_duck.lake.database import Connection, identifier, literal, open_database, scan
from lsm_duck.lake.default_drivers import view_with_default_drivers
from lsm_duck.lake.layout import MANIFEST, VERSIONS, locate, partition
from lsm_duck.lake.manifest import SAFE_FILE, contents_of, grid_of, read_manifest
from lsm_duck.lake.tables import TABLES, VIEW_SOURCES, definitions
from lsm_duck.lake.tables.inputs import Place
from lsm_duck.lake.templates import render


def find_lake(lake: str | Path | None, catalog: str | Path = "data_catalog.yaml") -> Path:
    """`lake` as it stands, or else the one that the catalog names, which must be up to date."""
    if lake is not None:
        return locate(lake)
    if not (path := user_path(catalog)).exists():
        raise UserError(f"There is no {catalog} here. Give --lake DIR or --catalog FILE.")
    from lsm_duck.lake.origin import current_lake

    return current_lake(path)


def connect(
    lake: str | Path | None = None, catalog: str | Path = "data_catalog.yaml"
) -> Connection:
    """A DuckDB connection with every table of a lake or bundle, as they are at this moment."""
    return Lake(find_lake(lake, catalog)).connect()


class Lake:
    def __init__(self, folder: str | Path) -> None:
        self.folder = locate(folder)
        self.manifest = read_manifest(self.folder)
        self._pin = self._pin_version()
        self.is_bundle = self.manifest.get("kind") == "bundle"
        self.datasets: dict[str, list[str]] = self.manifest["datasets"]
        self.provenance: dict[str, Any] = self.manifest["provenance"]
        # evaluated, benchmarks, best and empirical: each a list of the models that the lake has.
        self.roles: dict[str, list[str]] = self.provenance["roles"]
        self.grid = grid_of(self.provenance)
        self.contents = contents_of(self.provenance)
        self.fluxes = self.contents.fluxes
        # By model that has some, their names.
        self.states: dict[str, list[str]] = self.provenance.get("states", {})
        self.definitions = definitions(self.contents)

    def _pin_version(self) -> IO[bytes] | None:
        """A build keeps the files of any version on which a reader holds a shared lock."""
        while True:
            path = self.folder / VERSIONS / f"{self.manifest['version']}.json"
            # A bundle has no versions, and some file systems have no locks.
            with suppress(OSError):
                pin = path.open("rb")
                weakref.finalize(self, pin.close)
                fcntl.flock(pin, fcntl.LOCK_SH)
                if path.exists():
                    return pin
            latest = read_manifest(self.folder)
            if latest["version"] == self.manifest["version"]:
                return None
            self.manifest = latest

    @property
    def tables(self) -> list[str]:
        return [name for name in TABLES if self._sources(name)]

    def _sources(self, table: str) -> tuple[str, ...]:
        for sources in ((table,), VIEW_SOURCES.get(table, (table,))):
            if all(source in self.datasets for source in sources):
                return sources
        return ()

    def require(self, *tables: str) -> None:
        if missing := " ".join(name for name in tables if not self._sources(name)):
            fix = f"Run `lsm-duck build {missing}`."
            if self.is_bundle:
                fix = "It was left out of this bundle."
            raise UserError(f"{self.folder} does not have: {missing}. {fix}")

    def files(self, dataset: str) -> list[str]:
        """Relative to the folder."""
        files = self.datasets[dataset]
        is_inside = all(map(SAFE_FILE.fullmatch, files))
        if is_inside and self.is_bundle:
            is_inside = all((self.folder / f).resolve().is_relative_to(self.folder) for f in files)
        if not is_inside:
            raise UserError(f"{self.folder / MANIFEST} names a file outside its folder.")
        return files

    def site_files(
        self, dataset: str, sites: Iterable[str], model: str | None = None
    ) -> dict[str, Path]:
        """For each of `sites` that has one, its file. A site's files are row-aligned."""
        ending = f"/{dataset}/"
        by_folder = {
            f"/{file}".rpartition("/")[0].partition(ending)[2] + "/": file
            for file in self.files(dataset)
        }
        found = ((site, by_folder.get(partition(model, site))) for site in sites)
        return {site: self.folder / file for site, file in found if file}

    @cached_property
    def places(self) -> dict[str, Place]:
        with self.connect(["sites"]) as connection:
            rows = connection.sql(f"select site, {', '.join(Place._fields)} from sites").fetchall()
        return {site: Place(*facts) for site, *facts in rows}

    @property
    def is_daily(self) -> bool:
        return any(place.step_seconds == DAY for place in self.places.values())

    def connect(self, tables: Iterable[str] | None = None, **config: Any) -> Connection:
        """With a view of each of `tables`, or of all. Each view costs a few milliseconds."""
        connection = open_database(**config)
        # Keeps this object, and so its pin, for as long as the connection lives.
        weakref.finalize(connection, id, self)
        for table in self.tables if tables is None else tables:
            self._create_view(connection, table)
        return connection

    def _create_view(self, connection: Connection, table: str) -> None:
        self.require(table)
        try:
            connection.execute(f"create view {table} as {self._view(table)}")
        except (duckdb.IOException, duckdb.InvalidInputException) as error:
            raise UserError(
                f"A file of `{table}` is damaged or gone. Build again, or get a new copy. "
                + str(error).splitlines()[0]
            ) from error

    def _view(self, table: str) -> str:
        if table in self.datasets:
            return self._scan(table)
        evaluated = ", ".join(["null", *map(literal, self.roles["evaluated"])])
        query = render(f"views/{table}", self.grid, fluxes=self.fluxes, evaluated=evaluated)
        sources = ", ".join(
            f"{name} as not materialized ({self._scan(name)})" for name in VIEW_SOURCES[table]
        )
        return f"with {sources} select * from (\n{query}\n)"

    def _scan(self, dataset: str) -> str:
        table, files = self.definitions[dataset], self.files(dataset)
        blanks = ", ".join(f"null::{c.type} as {identifier(c.name)}" for c in table.columns)
        no_rows = f"select {blanks} where false"
        if not files:
            return no_rows
        query = scan(self.folder, files, table.partitions, ragged=dataset == "states")
        if not table.partitions or dataset == "states":
            # A column that is newer than the lake is NULL, and so is another model's state.
            return f"{no_rows} union all by name {query}"
        columns = [identifier(c.name) for c in table.columns]
        if dataset == "observations" and "derived" not in self.provenance:
            # Release 0.1.0 did not store them. DuckDB works them out only for a query that asks.
            stored = columns[: -len(DERIVED)]
            return view_with_default_drivers(query, self._scan("sites"), stored)
        return f"select {', '.join(columns)} from ({query})"
