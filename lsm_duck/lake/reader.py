"""Opening a lake or a bundle: one version of it, for as long as it is held."""

import fcntl
import json
import re
import weakref
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from lsm_duck.errors import UserError
from lsm_duck.lake.database import Connection, identifier, literal, open_database, scan
from lsm_duck.lake.layout import FORMAT, MANIFEST, VERSIONS, partition
from lsm_duck.lake.tables import DEFINITIONS, TABLES, VIEW_SOURCES
from lsm_duck.lake.templates import Grid, render, sql_text
from lsm_duck.variables import FORCING

# A manifest may come from a stranger: its paths stay inside the folder, and are never patterns.
SAFE_FILE = re.compile(r"(?:[\w%=~-][\w%=~.-]*/)*[\w-]+\.parquet", re.ASCII)


def find_lake(lake: str | Path | None, catalog: str | Path = "data_catalog.yaml") -> Path:
    """`lake` itself, or else the folder that the catalog names."""
    if lake is not None:
        return Path(lake)
    if not Path(catalog).exists():
        raise UserError(f"There is no {catalog} here. Give --lake DIR or --catalog FILE.")
    from lsm_duck.catalog.load import lake_of

    return lake_of(Path(catalog))


def connect(
    lake: str | Path | None = None, catalog: str | Path = "data_catalog.yaml"
) -> Connection:
    """A DuckDB connection with every table of a lake or bundle, as they are at this moment."""
    return Lake(find_lake(lake, catalog)).connect()


class Lake:
    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder).resolve()
        self.manifest = self._read_manifest()
        self._pin = self._pin_version()
        self.datasets: dict[str, list[str]] = self.manifest["datasets"]
        self.provenance: dict[str, Any] = self.manifest["provenance"]
        # evaluated, benchmarks, best and empirical: each a list of the models that the lake has.
        self.roles: dict[str, list[str]] = self.provenance["roles"]

    def _read_manifest(self) -> dict[str, Any]:
        path = self.folder / MANIFEST
        if not path.is_file():
            raise UserError(f"{self.folder} holds no results yet. Run `lsm-duck build` first.")
        try:
            manifest = json.loads(path.read_bytes())
            if manifest["format"] > FORMAT:
                raise UserError(
                    f"{self.folder} has format {manifest['format']}, and this lsm-duck reads up "
                    f"to {FORMAT}. Upgrade lsm-duck."
                )
            manifest["datasets"].keys(), manifest["provenance"]["roles"], manifest["version"]
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise UserError(f"{path} is damaged. Build again, or get a new copy.") from error
        return manifest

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
            latest = self._read_manifest()
            if latest["version"] == self.manifest["version"]:
                return None
            self.manifest = latest

    @property
    def grid(self) -> Grid:
        """Only numbers and known names come out, since they are put into SQL."""
        settings = self.provenance["analysis"]
        pairs = tuple((x, y) for x, y in settings["pairs"])
        try:
            if not {*settings["limits"], *(name for pair in pairs for name in pair)} <= {*FORCING}:
                raise ValueError("unknown driver")
            limits = {name: (float(lo), float(hi)) for name, (lo, hi) in settings["limits"].items()}
            return Grid(int(settings["bins"]), limits, pairs)
        except (ValueError, TypeError) as error:
            raise UserError(f"The bins in {self.folder / MANIFEST} are damaged.") from error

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
            bundled = self.manifest.get("kind") == "bundle"
            fix = (
                "It was left out of this bundle." if bundled else f"Run `lsm-duck build {missing}`."
            )
            raise UserError(f"{self.folder} does not have: {missing}. {fix}")

    def files(self, dataset: str) -> list[str]:
        """Relative to the folder."""
        files = self.datasets[dataset]
        if not all(map(SAFE_FILE.fullmatch, files)):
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

    def connect(self, tables: Iterable[str] | None = None, **config: Any) -> Connection:
        """With a view of each of `tables`, or of all. Each view costs a few milliseconds."""
        connection = open_database(**config)
        # Keeps this object, and so its pin, for as long as the connection lives.
        weakref.finalize(connection, id, self)
        for table in self.tables if tables is None else tables:
            self.require(table)
            _create_view(connection, table, self._view(connection, table))
        return connection

    def _view(self, connection: Connection, table: str) -> str:
        if table in self.datasets:
            return self._scan(table)
        if table == "errors":
            names = ", ".join(["null", *map(literal, self.roles["evaluated"])])
            connection.execute(f"create macro is_evaluated(name) as name in ({names})")
            query = sql_text("views/errors")
        else:
            query = render(f"views/{table}", self.grid)
        sources = ", ".join(
            f"{name} as not materialized ({self._scan(name)})" for name in VIEW_SOURCES[table]
        )
        return f"with {sources} select * from (\n{query}\n)"

    def _scan(self, dataset: str) -> str:
        table, files = DEFINITIONS[dataset], self.files(dataset)
        if not files:
            nothing = ", ".join(f"null::{c.type} as {identifier(c.name)}" for c in table.columns)
            return f"select {nothing} where false"
        query = scan(self.folder, files, table.partitions)
        if not table.partitions:
            return query
        return f"select {', '.join(identifier(c.name) for c in table.columns)} from ({query})"


def _create_view(connection: Connection, table: str, query: str) -> None:
    import duckdb

    try:
        connection.execute(f"create view {table} as {query}")
    except (duckdb.IOException, duckdb.InvalidInputException) as error:
        raise UserError(
            f"A file of `{table}` is damaged or gone. Build again, or get a new copy. {error}"
        ) from error
