"""Look through folders, and tell forcing, observed fluxes and model output apart."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from lsm_duck.catalog.patterns import FLUXNET_ID
from lsm_duck.catalog.spec import TABLE_SUFFIXES, Source
from lsm_duck.core.errors import UserError
from lsm_duck.core.variables import DEFAULT_FLUXES
from lsm_duck.ingest.flags import flag_name
from lsm_duck.ingest.quantities import locate
from lsm_duck.ingest.series import open_file
from lsm_duck.ingest.subject import Subject

MAX_ENTRIES = 500_000
_SUFFIXES = (".nc", ".nc4", ".cdf", *TABLE_SUFFIXES)
_SITE_ATTRIBUTES = ("site_code", "sitename", "Site_name", "PALS_dataset_name")
_SITE_ID = re.compile(rf"(?<![A-Za-z0-9])(?=[A-Z]{{2}}-[A-Za-z0-9]{{3}}){FLUXNET_ID}")


@dataclass
class Found:
    """What a file's header shows."""

    has_forcing: bool = False
    has_fluxes: bool = False
    has_flags: bool = False
    facts: dict[str, Any] = field(default_factory=dict)
    problem: str | None = None


def survey_folders(folders: Iterable[Path]) -> dict[Path, Found]:
    """Of files whose paths differ only in their dates, just the first is opened."""
    opened: dict[str, Found] = {}
    found = {}
    for path in sorted({path for folder in folders for path in _data_files(folder)}):
        shape = re.sub(r"(19|20)\d\d([-_.]?\d\d)*", "", str(path))
        found[path] = opened[shape] = opened.get(shape) or _look(path)
    return found


def site_of(path: Path, found: Found) -> str:
    """A tower's name as its path spells it."""
    stated = (str(found.facts.get(key, "")).removesuffix("Fluxnet") for key in _SITE_ATTRIBUTES)
    if name := next((name for name in stated if name and name in path.name), None):
        return name
    if code := _SITE_ID.search(path.name) or _SITE_ID.search(path.parent.name):
        return code[0]
    role = r"(?i)(^|[_.-])(met|forcing|flux(es)?|obs\w*|(19|20)\d\d)([_.-].*|$)"
    return re.sub(role, "", path.stem) or path.parent.name


def _data_files(folder: Path) -> Iterator[Path]:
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
        for name in names:
            if name.lower().endswith(_SUFFIXES) and not name.startswith("."):
                yield Path(parent, name)


def _look(path: Path) -> Found:
    try:
        with open_file(path, Subject("init", "", Source(""), is_model=False)) as file:
            located = locate(file, ("Tair", "SWdown", *DEFAULT_FLUXES))
            fluxes = [terms[0][1] for name, terms in located.items() if name in DEFAULT_FLUXES]
            return Found(
                has_forcing={"Tair", "SWdown"} <= located.keys(),
                has_fluxes=bool(fluxes),
                has_flags=any(flag_name(file, name) for name in fluxes),
                facts=file.facts(),
            )
    except UserError as error:
        return Found(problem=str(error).partition(f"{path}: ")[2].split(". ")[0])
