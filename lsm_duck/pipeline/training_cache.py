"""`training.cache`: trained models' predictions, in a folder that several lakes share.

An entry is one zip, which gets its name only once it is whole and whose checksums show damage.
So builds need no lock, and nothing in the folder is ever deleted.
"""

import json
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple
from zipfile import ZipFile

import numpy as np
import pyarrow.parquet as pq
import xxhash

from lsm_duck.core.variables import FORCING
from lsm_duck.empirical.sites import SiteFile
from lsm_duck.lake.files import atomic
from lsm_duck.lake.parquet import read_table
from lsm_duck.lake.series import read_series
from lsm_duck.pipeline.notes import TrainingNote

_NOTE = "note.json"
# Among a tower's digests, that of all that training reads but the fluxes.
WEATHER = "weather"


class CacheEntry(NamedTuple):
    """One model's predictions of one flux at every site; for the LSTM, of all its fluxes."""

    path: Path
    model: str
    fluxes: tuple[str, ...]


def tower_digests(tower: SiteFile, fluxes: Sequence[str]) -> dict[str, str]:
    """Of the values as they were read, so that neither a path nor a file's name matters."""

    def digest(variables: Sequence[str], *others: str) -> str:
        flags = (f"{name}_measured" for name in variables)
        hashed = xxhash.xxh3_128(json.dumps(tower.info, sort_keys=True).encode())
        for values in read_series(tower.path, [*variables, *flags, *others]).values():
            hashed.update(np.ascontiguousarray(values).view(np.uint8).data)
        return hashed.hexdigest()

    return {WEATHER: digest(FORCING, "time")} | {flux: digest([flux]) for flux in fluxes}


def save(entry: CacheEntry, files: Mapping[str, Path], note: TrainingNote) -> str | None:
    """`files` and `note` may cover other fluxes too. Returns why it could not be saved, if so."""
    predicted = {
        site: own
        for site, fluxes in note["fluxes"].items()
        if (own := [flux for flux in fluxes if flux in entry.fluxes])
    }
    about = (None, *FORCING, *entry.fluxes)
    findings = [found for found in note["findings"] if found["variable"] in about]
    own_note = TrainingNote(fluxes=predicted, findings=findings, failure=None)
    try:
        with atomic(entry.path) as partial, ZipFile(partial, "w") as archive:
            archive.writestr(_NOTE, json.dumps({"name": entry.path.name, "note": own_note}))
            for index, site in enumerate(predicted):
                with archive.open(f"{index}.parquet", "w") as packed:
                    rows = read_table(files[site], ["time", *entry.fluxes])
                    encoding = {"time": "DELTA_BINARY_PACKED"}
                    pq.write_table(rows, packed, use_dictionary=False, column_encoding=encoding)
    except OSError as error:
        return error.strerror or str(error)
    return None


def unpack(entry: CacheEntry, folder: Path) -> tuple[TrainingNote, dict[str, Path]] | None:
    """Its note, and a copy of its file for each site. None if it is absent or damaged."""
    try:
        with ZipFile(entry.path) as archive:
            stored = json.loads(archive.read(_NOTE))
            if stored["name"] != entry.path.name:
                return None
            files = {}
            for index, site in enumerate(stored["note"]["fluxes"]):
                files[site] = folder / f"{entry.path.stem}-{index}.parquet"
                with archive.open(f"{index}.parquet") as packed, files[site].open("wb") as copy:
                    shutil.copyfileobj(packed, copy)
            return stored["note"], files
    # Damage to a zip comes as errors of many kinds, and training again mends every one.
    except Exception:  # noqa: BLE001
        return None
