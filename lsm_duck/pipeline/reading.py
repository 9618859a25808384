"""From a site's input files to its Parquet files. Each job returns a note for the ledger."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from lsm_duck.catalog.discovery import TowerFiles
from lsm_duck.catalog.spec import Analysis, Observations, Source
from lsm_duck.core.errors import UserError
from lsm_duck.core.variables import DERIVED
from lsm_duck.ingest.checks.evidence import StampReading
from lsm_duck.ingest.checks.states import StatesNote
from lsm_duck.ingest.records import Tower
from lsm_duck.ingest.run import read_run
from lsm_duck.ingest.states import read_states
from lsm_duck.ingest.tower import read_tower
from lsm_duck.lake.default_drivers import default_drivers
from lsm_duck.lake.digests import HashedFile, look_at
from lsm_duck.lake.parquet import write_table
from lsm_duck.lake.series import ranges, read_series, to_arrow, write_series, write_simulation
from lsm_duck.lake.tables.definition import Contents
from lsm_duck.lake.tables.inputs import Place
from lsm_duck.pipeline.notes import RunNote, TowerNote


class RunFiles(NamedTuple):
    model: str
    files: tuple[Path, ...]
    seen: list[HashedFile]
    source: Source
    out: Path


def ingest_tower(
    site: str,
    files: TowerFiles,
    seen: list[HashedFile],
    observations: Observations,
    analysis: Analysis,
    contents: Contents,
    out: Path,
) -> TowerNote:
    with _unchanged(files.every_file, seen):
        tower = read_tower(site, files, observations, analysis)
    flags = {f"{name}_measured": measured for name, measured in tower.measured.items()}
    series = {"time": tower.time, **tower.values, **flags}
    columns = {name: to_arrow(values) for name, values in series.items()}
    rain = pa.table({name: columns[name] for name in ("time", "Precip")})
    derived = default_drivers(rain, Place.of(tower.info))
    rows = pa.table(columns | {name: derived[name] for name in DERIVED})
    write_table(out, "observations", rows, Contents(contents.fluxes))
    return {
        "info": tower.info,
        "rows": len(tower.time),
        "first_time": str(tower.time[0]),
        "last_time": str(tower.time[-1]),
        "ranges": ranges(tower.values | {name: derived[name].to_numpy() for name in DERIVED}),
        "quality": _quality(tower),
        "findings": tower.findings,
    }


def ingest_runs(
    site: str, tower_file: Path, note: TowerNote, contents: Contents, runs: Sequence[RunFiles]
) -> list[RunNote]:
    values = read_series(tower_file, ("time", "SWdown", *contents.fluxes))
    tower = Tower(site, values.pop("time"), values, {}, note["info"])
    notes: list[RunNote] = []
    for model, files, seen, source, out in runs:
        with _unchanged(files, seen):
            run = read_run(model, tower, files, source, contents.fluxes)
        if run.fluxes:
            write_simulation(out, tower.time, run.fluxes, contents)
        notes.append(
            {
                "fluxes": {
                    f: len(v) - int(np.count_nonzero(np.isnan(v))) for f, v in run.fluxes.items()
                },
                "evidence": run.evidence,
                "timing": run.timing,
                "findings": run.findings,
            }
        )
    return notes


def ingest_states(
    site: str, tower_file: Path, note: TowerNote, run: RunFiles, timing: StampReading
) -> StatesNote:
    time = read_series(tower_file, ["time"])["time"]
    axis = Tower(site, time, {}, {}, note["info"]).axis
    with _unchanged(run.files, run.seen):
        values, found = read_states(run.model, site, run.files, run.source, timing, axis)
    write_series(run.out, "states", {"time": time, **values}, Contents(states=tuple(values)))
    return found


def _quality(tower: Tower) -> dict[str, list[float]]:
    """By variable, the percentages of timesteps that are present and that are measured."""
    flags = {
        name: (~np.isnan(values), tower.measured[name]) for name, values in tower.values.items()
    }
    # LAI comes from satellites and CO2 often from a global record, so neither counts in `all`.
    at_tower = [pair for name, pair in flags.items() if name not in ("LAI", "CO2air")]
    present, measured = np.logical_and.reduce(at_tower)
    flags["all"] = present, measured
    rows = len(tower.time)
    return {
        name: [100 * int(np.count_nonzero(f)) / rows for f in pair] for name, pair in flags.items()
    }


@contextmanager
def _unchanged(files: Sequence[Path], seen: list[HashedFile]) -> Iterator[None]:
    """A file that changed since it was planned must not be stored under its old key."""
    try:
        yield
    finally:
        for file, before in zip(files, seen, strict=True):
            if look_at(file) != before.look:
                raise UserError(
                    f"{file} changed during the build. Build again once it is complete."
                )
