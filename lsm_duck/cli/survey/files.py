"""Look through folders, and read what each data file says of itself."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from lsm_duck.catalog.downloads import is_bif, is_side_file
from lsm_duck.catalog.spec import TABLE_SUFFIXES, Source
from lsm_duck.core.errors import UserError
from lsm_duck.core.variables import DAY, FLUXES
from lsm_duck.ingest.flags import flag_name
from lsm_duck.ingest.formats.file import File
from lsm_duck.ingest.known_models import KnownModel
from lsm_duck.ingest.quantities import locate
from lsm_duck.ingest.series import open_file
from lsm_duck.ingest.subject import Subject

MAX_ENTRIES = 500_000
DATES = r"(?<!\d)(?:19|20)\d\d(?:[-_.]?\d\d|[-_]\d(?!\d)){0,6}\d?(?!\d)"
# A file with such an ending is a candidate even if it is damaged, so that it is reported.
_SUFFIXES = (".nc", ".nc4", ".cdf", ".zip", *TABLE_SUFFIXES)
_NETCDF_SIGNATURES = (b"CDF\x01", b"CDF\x02", b"CDF\x05", b"\x89HDF")
_FORCING = ("Tair", "SWdown")


@dataclass(frozen=True)
class Candidate:
    """A file that may hold a tower's data or a model's, and what its header shows."""

    path: Path
    # The folder or file, as the user named it, in which it was found.
    found_in: Path
    has_forcing: bool = False
    # For each flux that it holds, the file's own name for it.
    fluxes: dict[str, str] = field(default_factory=dict)
    # Whether it shows that it was measured: by quality flags, or as a network's table.
    measured: bool = False
    model: KnownModel | None = None
    facts: dict[str, Any] = field(default_factory=dict)
    # Why it is of no use, if so.
    problem: str | None = None
    is_daily: bool = False


def find_candidates(folders: Iterable[Path]) -> list[Candidate]:
    """Of a folder's files whose names differ only in their dates, just the first is opened."""
    opened: dict[Path, Candidate | None] = {}
    found: dict[Path, Candidate] = {}
    for folder in folders:
        for path in _files(folder):
            series = path.with_name(re.sub(DATES, "*", path.name))
            first = opened.get(series)
            if series not in opened or (first and first.problem):
                first = opened[series] = _look(path, folder) if _is_data(path) else None
            if first:
                found.setdefault(path, replace(first, path=path, found_in=folder))
    with_fluxes = {file.path.parent for file in found.values() if file.fluxes}
    return [
        file
        if file.problem or file.has_forcing or file.path.parent in with_fluxes
        else replace(file, problem="holds states, but no file beside it holds fluxes")
        for file in found.values()
    ]


def _files(folder: Path) -> Iterator[Path]:
    """Hidden files, Python environments and lakes are passed over."""
    if folder.is_file():
        yield folder
    entries, visited = 0, set()
    for parent, below, names in os.walk(folder, followlinks=True):
        entries += len(below) + len(names)
        if entries > MAX_ENTRIES:
            raise UserError(f"{folder} holds over {MAX_ENTRIES:,} files. Name narrower folders.")
        real = os.path.realpath(parent)
        if real in visited or "pyvenv.cfg" in names or any(n.startswith("site=") for n in below):
            below.clear()
            continue
        visited.add(real)
        below[:] = sorted(name for name in below if not name.startswith(".") and name != "lake")
        yield from (Path(parent, name) for name in sorted(names) if not name.startswith("."))


def _is_data(path: Path) -> bool:
    """NetCDF is told by its first bytes: Noah-MP's files, for one, have no usual ending."""
    if path.suffix.lower() in _SUFFIXES:
        return not is_bif(path.name)
    if not path.is_file() or not os.access(path, os.R_OK):
        return False
    with path.open("rb") as file:
        return file.read(4) in _NETCDF_SIGNATURES


def _look(path: Path, folder: Path) -> Candidate:
    if is_side_file(path.name):
        return Candidate(path, folder, problem="is in a download, but is not the tower's record")
    try:
        with open_file(path, Subject("init", "", Source(), is_model=False), glance=True) as file:
            model = file.model
            if model and not model.holds_output(path.name):
                return Candidate(path, folder, problem=f"is from {model.name}, but not its output")
            forcing, fluxes = _own_names(file, _FORCING), _own_names(file, FLUXES)
            has_forcing = len(forcing) == len(_FORCING)
            names = [*(fluxes or forcing).values()] if has_forcing or fluxes else _states(file)
            if not names:
                return Candidate(path, folder, problem="has no forcing or flux under a known name")
            if (days := _usual_step(file, names[0]) / DAY) > 1.1:
                return Candidate(path, folder, problem="has a step that is longer than a day")
            facts = file.facts()
            measured = facts.get("observed") is True or any(flag_name(file, name) for name in names)
            return Candidate(
                path, folder, has_forcing, fluxes, measured, model, facts, is_daily=days > 0.9
            )
    except UserError as error:
        return Candidate(path, folder, problem=str(error).split(f"{path}: ")[-1].split(". ")[0])


def _states(file: File) -> list[str]:
    """A model that spreads a run over several files may keep its states in one without fluxes."""
    states = file.model.states.values() if file.model and file.model.companions else ()
    return [name for state in states if (name := file.names.find(state.variable))]


def _own_names(file: File, variables: Iterable[str]) -> dict[str, str]:
    return {variable: terms[0][1] for variable, terms in locate(file, variables).items()}


def _usual_step(file: File, variable: str) -> float:
    try:
        gaps = np.diff(np.unique(file.stamps(variable).seconds))
    except UserError:
        # `check` says which settings would settle such times.
        return 0
    return float(np.median(gaps)) if gaps.size else 0
