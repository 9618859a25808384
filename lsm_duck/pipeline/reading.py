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
from lsm_duck.core.variables import DAY, DERIVED, FORCING
from lsm_duck.ingest.averaging import average, average_tower, whole_steps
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
from lsm_duck.pipeline.notes import RunNote, StoredTower, TowerNote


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
    return _write_tower(tower, contents, out)


def write_daily_tower(
    stored: StoredTower, measured_pct: float, contents: Contents, out: Path
) -> TowerNote:
    names = (*FORCING, *contents.fluxes)
    tower = _load(stored, names)
    flags = read_series(stored.file, [f"{name}_measured" for name in names])
    tower.measured = dict(zip(names, flags.values(), strict=True))
    return _write_tower(average_tower(tower, DAY, measured_pct), contents, out)


def write_daily_simulation(stored: StoredTower, contents: Contents, file: Path, out: Path) -> None:
    tower = _load(stored, ())
    days, fluxes = whole_steps(tower, DAY), read_series(file, contents.fluxes)
    means = {flux: average(values, tower.axis, days) for flux, values in fluxes.items()}
    write_simulation(out, days.times(), means, contents)


def _load(stored: StoredTower, names: Sequence[str]) -> Tower:
    values, note = read_series(stored.file, ("time", *names)), stored.note
    return Tower(stored.site, values.pop("time"), values, {}, note["info"], note["findings"])


def _write_tower(tower: Tower, contents: Contents, out: Path) -> TowerNote:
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
    stored: StoredTower, contents: Contents, daily: bool, runs: Sequence[RunFiles]
) -> list[RunNote]:
    tower = _load(stored, ("SWdown", *contents.fluxes))
    time = whole_steps(tower, DAY).times() if daily else tower.time
    notes: list[RunNote] = []
    for model, files, seen, source, out in runs:
        with _unchanged(files, seen):
            run = read_run(model, tower, files, source, contents.fluxes, daily=daily)
        if run.fluxes:
            write_simulation(out, time, run.fluxes, contents)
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


def ingest_states(stored: StoredTower, run: RunFiles, timing: StampReading) -> StatesNote:
    tower = _load(stored, ())
    with _unchanged(run.files, run.seen):
        values, found = read_states(
            run.model, tower.site, run.files, run.source, timing, tower.axis
        )
    write_series(run.out, "states", {"time": tower.time, **values}, Contents(states=tuple(values)))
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
