"""`export`: a lake's results as a folder of plain Parquet."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import polars as pl
import pyarrow as pa

from lsm_duck.analysis.results import Sources
from lsm_duck.bundle import writing
from lsm_duck.bundle.checksums import write_checksums
from lsm_duck.bundle.credit import credits
from lsm_duck.bundle.documents import write_documents
from lsm_duck.bundle.privacy import public_provenance, without_states
from lsm_duck.bundle.repooling import REPOOLED, repool, repooled_table
from lsm_duck.bundle.shipment import Shipment
from lsm_duck.core.errors import UserError
from lsm_duck.core.names import Names
from lsm_duck.core.paths import user_path
from lsm_duck.lake.database import select
from lsm_duck.lake.files import PARTIAL
from lsm_duck.lake.layout import FORMAT, MANIFEST
from lsm_duck.lake.outputs import check_outside_lakes
from lsm_duck.lake.parquet import file_schema
from lsm_duck.lake.reader import Lake, find_lake
from lsm_duck.lake.tables import DEFINITIONS, TABLES
from lsm_duck.lake.templates import render
from lsm_duck.query.running import plain_errors

SERIES = ("observations", "simulations", "timesteps")


def export(
    folder: str | Path,
    lake: str | Path | None = None,
    catalog: str | Path = "data_catalog.yaml",
    *,
    models: Names = (),
    without: Names = (),
    sites: Names = (),
    timesteps: bool = False,
    cells: bool = False,
    progress: bool = False,
) -> Path:
    """Write a bundle into `folder`, which must be new or empty, and return that.

    `models` chooses among the evaluated models; the empirical ones stay unless named in `without`.
    `timesteps` adds the observations and model output, and `cells` adds `loss_cells`.
    """
    opened, target = Lake(find_lake(lake, catalog)), user_path(folder).resolve()
    opened.require("sites", *(SERIES if timesteps else ()), *(["loss_cells"] if cells else []))
    shipment = Shipment(opened, _stored(opened, "sites")["site"].to_list(), models, without, sites)
    _check_target(target)
    with _staged(target) as (staged, scratch), plain_errors(opened):
        bundle = _Bundle(opened, shipment, staged, scratch, progress)
        for name in _asked_for(opened, timesteps, cells):
            if name != "states" or shipment.states:
                bundle.add(name)
        bundle.finish()
    return target


def _asked_for(lake: Lake, timesteps: bool, cells: bool) -> Iterator[str]:
    """`errors` is never stored: it is many times the size of the tables that it is a view on."""
    for name, table in DEFINITIONS.items():
        if name == "loss_cells":
            wanted = cells
        elif any(column.name == "time" for column in table.columns):
            wanted = timesteps and name != "errors" and name in lake.datasets
        else:
            wanted = name in TABLES and name in lake.datasets
        if wanted:
            yield name


def _stored(lake: Lake, name: str) -> pl.DataFrame:
    files = lake.files(name) if name in lake.datasets else []
    parts = [writing.stored_rows(lake, TABLES[name], file) for file in files]
    return pl.DataFrame(pa.concat_tables([file_schema(name).empty_table(), *parts]))


class _Bundle:
    def __init__(
        self, lake: Lake, shipment: Shipment, folder: Path, scratch: Path, progress: bool
    ) -> None:
        self.lake, self.shipment, self.folder, self.scratch = lake, shipment, folder, scratch
        self.progress = progress
        self.datasets: dict[str, list[str]] = {}
        # The lake may itself be a bundle.
        self.earlier = lake.provenance.get("bundle", {})
        self.left_out: dict[str, str] = dict(self.earlier.get("left_out", {}))

    def add(self, name: str) -> None:
        table, shipment = self.shipment.definitions[name], self.shipment
        if reason := shipment.objection(name) or self._pooling_objection(name):
            self.left_out[name] = reason
        elif name == "loss_cells":
            self.datasets[name] = writing.write_cells(self.folder, self.lake, shipment.models)
        elif table.partitions:
            self.datasets[name] = writing.write_partitions(
                self.folder, self.lake, table, shipment, self.progress
            )
        else:
            self.datasets[name] = writing.write_whole(
                self.folder, table, [self._rows(name).to_arrow()]
            )

    def finish(self) -> None:
        provenance = self._provenance()
        tables = {name: self.shipment.definitions[name] for name in self.datasets}
        # File names are judged as they were, before anything in them was withheld.
        towers = self._rows("sites").to_dicts(), _stored(self.lake, "inputs").to_dicts()
        write_documents(self.folder, tables, self.lake.fluxes, provenance, credits(*towers))
        manifest = {
            "format": FORMAT,
            "kind": "bundle",
            "version": self.lake.manifest["version"],
            "datasets": self.datasets,
            "provenance": provenance,
        }
        (self.folder / MANIFEST).write_text(json.dumps(manifest, indent=1), encoding="utf-8")
        write_checksums(self.folder)

    def _pools_other_sites(self, name: str) -> bool:
        by_site = any(column.name == "site" for column in DEFINITIONS[name].columns)
        return bool(self.shipment.withheld_sites) and not by_site and name != "models"

    def _pooling_objection(self, name: str) -> str | None:
        if not self._pools_other_sites(name):
            return None
        if name not in REPOOLED or not {*SERIES} <= {*self.lake.datasets}:
            return "includes sites that were left out"
        return None

    @cached_property
    def _repooled(self) -> Sources:
        return repool(self.lake, self.shipment, self.scratch)

    def _rows(self, name: str) -> pl.DataFrame:
        if self._pools_other_sites(name):
            return repooled_table(name, self._repooled, self.scratch)
        if name == "combined_fingerprints" and "evaluated" in self.shipment.broken:
            fingerprints = self._rows("fingerprints").to_arrow()
            return pl.DataFrame(select(render(f"analysis/{name}"), fingerprints=fingerprints))
        return self.shipment.rows(name, _stored(self.lake, name))

    def _provenance(self) -> dict[str, Any]:
        shipment = self.shipment
        provenance = public_provenance(self.lake, shipment.redactor, shipment.withheld_filters)
        provenance = without_states(provenance, shipment.withheld_states)
        provenance["states"] = shipment.states
        if not shipment.has_loss_filters:
            provenance["analysis"] = provenance["analysis"] | {"thresholds": []}
        about = {
            "exported": datetime.now(UTC).isoformat(timespec="seconds"),
            "sites": shipment.sites,
            "sites_chosen": bool(shipment.withheld_sites or self.earlier.get("sites_chosen")),
            "left_out": self.left_out,
        }
        return provenance | {"roles": shipment.roles, "bundle": about}


def _check_target(target: Path) -> None:
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise UserError(
            f"{target} is in use, and nothing is overwritten. Give a new or empty folder."
        )
    check_outside_lakes(target)


@contextmanager
def _staged(target: Path) -> Iterator[tuple[Path, Path]]:
    """A hidden folder that becomes `target` on success, and a scratch folder."""
    # A folder that exists is filled, not replaced: it may be a mount, or the shell's own.
    home = target if target.exists() else target.parent
    home.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(PARTIAL, ".", home) as scratch:
        (staged := Path(scratch, "bundle")).mkdir()
        yield staged, Path(scratch)
        if home != target:
            staged.rename(target)
            return
        for entry in sorted(staged.iterdir(), key=lambda entry: entry.name == MANIFEST):
            entry.rename(target / entry.name)
