"""Reading `lake.json`. It may come from a stranger, so what reaches SQL or a path is checked."""

import json
import re
from pathlib import Path
from typing import Any

from lsm_duck.core.errors import UserError
from lsm_duck.core.variables import DEFAULT_FLUXES, DERIVED, FLUXES, FORCING, OWN_NAME
from lsm_duck.lake.layout import FORMAT, MANIFEST
from lsm_duck.lake.tables.definition import Contents, state_names
from lsm_duck.lake.templates import Grid

ROLES = ("evaluated", "benchmarks", "best", "empirical")
# Inside the folder, and never a pattern.
SAFE_FILE = re.compile(r"(?:[\w%=~-][\w%=~.-]*/)*[\w-]+\.parquet", re.ASCII)


def read_manifest(folder: Path) -> dict[str, Any]:
    path = folder / MANIFEST
    if not path.is_file():
        raise UserError(f"{folder} holds no results yet. Run `lsm-duck build` first.")
    try:
        manifest = json.loads(path.read_bytes())
        if manifest["format"] > FORMAT:
            raise UserError(
                f"{folder} has format {manifest['format']}, and this lsm-duck reads up to "
                f"{FORMAT}. Upgrade lsm-duck."
            )
        _check(manifest)
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise UserError(f"{path} is damaged. Build again, or get a new copy.") from error
    return manifest


def grid_of(provenance: dict[str, Any]) -> Grid:
    settings = provenance["analysis"]
    limits, axes = (
        {name: (float(low), float(high)) for name, (low, high) in ends.items()}
        for ends in (settings["limits"], settings.get("axes", {}))
    )
    pairs = tuple((x, y) for x, y in settings["pairs"])
    contents = contents_of(provenance)
    known = {*FORCING, *contents.derived, *contents.states}
    if not {name for pair in pairs for name in pair} <= {*limits, *axes} <= known:
        raise ValueError("an unknown driver")
    return Grid(int(settings["bins"]), limits, pairs, axes)


def contents_of(provenance: dict[str, Any]) -> Contents:
    settings = provenance["analysis"]
    # Release 0.1.0 had the default fluxes alone, and did not name them.
    fluxes = tuple(FLUXES[name].name for name in settings.get("fluxes", DEFAULT_FLUXES))
    derived = *DERIVED, *provenance.get("derived", ())
    states = state_names(provenance.get("states", {}))
    if not all(re.fullmatch(OWN_NAME, name) for name in derived + states):
        raise ValueError("not a column's name")
    return Contents(fluxes, tuple(settings["limits"]), derived, states)


def _check(manifest: dict[str, Any]) -> None:
    provenance = manifest["provenance"]
    grid_of(provenance)
    lists = [*manifest["datasets"].values(), *(provenance["roles"][role] for role in ROLES)]
    if not all(isinstance(names, list) and {*map(type, names)} <= {str} for names in lists):
        raise TypeError("not a list of names")
    if not re.fullmatch(r"[\w-]+", manifest["version"]):
        raise ValueError("not a version")
