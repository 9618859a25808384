"""What a lake was built from, and whether a catalog and its files still say the same."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import MISSING, asdict, fields, is_dataclass
from pathlib import Path
from typing import Any

from lsm_duck.catalog.discovery import Inputs, survey_inputs
from lsm_duck.catalog.load import load_catalog
from lsm_duck.catalog.spec import Catalog
from lsm_duck.core.errors import UserError
from lsm_duck.core.names import abridge
from lsm_duck.lake.digests import HashedFile, hash_files
from lsm_duck.lake.layout import locate
from lsm_duck.lake.manifest import read_manifest

# The model (None for a tower), the site and the file's name.
Use = tuple[str | None, str, str]


def origin_of(
    catalog: Catalog, inputs: Inputs, hashed: Mapping[Path, HashedFile]
) -> dict[str, Any]:
    """The part of a lake's provenance that `current_lake` checks."""
    settings = {f.name: getattr(catalog, f.name) for f in fields(catalog) if f.compare}
    return {"settings": _as_json(settings), "files": _files(inputs, hashed)}


def current_lake(path: Path) -> Path:
    """The lake that a catalog names, unless it was built from other settings or other files."""
    try:
        catalog = load_catalog(path)
    except UserError as error:
        raise UserError(f"{error}\nOr give --lake DIR, to read a lake as it stands.") from error
    folder = locate(catalog.lake)
    manifest = read_manifest(folder)
    if manifest.get("kind") == "bundle":
        return folder
    inputs, provenance = survey_inputs(catalog), manifest["provenance"]
    try:
        if origin := provenance.get("origin"):
            hashed = hash_files((file for *_, file in inputs.uses()), folder, progress=True)
            settings, files = origin["settings"], [origin["files"], _files(inputs, hashed)]
        else:
            from lsm_duck.lake import first_release

            settings = first_release.recorded_settings(provenance, catalog)
            files = first_release.files_then_and_now(manifest["datasets"], inputs, folder)
        changed = {"Settings changed": [*_other_settings(settings, catalog)]} | _other_files(*files)
    except (KeyError, TypeError, ValueError) as error:
        changed = {"Its record of its inputs is damaged": [str(error)]}
    if lines := [f"  {what}: {abridge(names, 5)}\n" for what, names in changed.items() if names]:
        mend = "Run" if inputs.towers else "Bring the inputs back and run"
        raise UserError(
            f"{folder} was not built from {path} and its files as they are now.\n{''.join(lines)}"
            f"{mend} `lsm-duck build`, or give `--lake {folder}` to read the lake as it stands."
        )
    return folder


def _as_json(value: Any) -> Any:
    def plain(part: Any) -> Any:
        return asdict(part) if is_dataclass(part) and not isinstance(part, type) else str(part)

    return json.loads(json.dumps(value, default=plain))


def _other_settings(recorded: Any, now: Any, key: str = "") -> Iterator[str]:
    """The keys that differ. A field that is newer than the record had its default then."""
    if is_dataclass(now) and isinstance(recorded, dict):
        for each in (each for each in fields(now) if each.compare):
            value = getattr(now, each.name)
            default = each.default if each.default_factory is MISSING else each.default_factory()
            before = recorded.get(each.name, _as_json(value if default is MISSING else default))
            yield from _other_settings(before, value, f"{key}.{each.name}")
    elif isinstance(now, dict) and isinstance(recorded, dict):
        for name in now | recorded:
            if name in now and name in recorded:
                yield from _other_settings(recorded[name], now[name], f"{key}.{name}")
            else:
                yield f"{key[1:]}.{name} ({'added' if name in now else 'removed'})"
    elif recorded != _as_json(now):
        yield key[1:]


def _files(inputs: Inputs, hashed: Mapping[Path, HashedFile]) -> list[Any]:
    return [(model, site, file.name, hashed[file].digest) for model, site, file in inputs.uses()]


def _other_files(recorded: list[Any], present: list[Any]) -> dict[str, list[str]]:
    before, now = _by_use(recorded), _by_use(present)
    kinds = {
        "Files changed": [use for use in now if use in before and before[use] != now[use]],
        "Files added": [use for use in now if use not in before],
        "Files gone": [use for use in before if use not in now],
    }
    return {
        kind: [f"{name} ({model or 'tower'} at {site})" for model, site, name in uses]
        for kind, uses in kinds.items()
    }


def _by_use(rows: list[Any]) -> dict[Use, set[Any]]:
    """Files in different folders may share a name."""
    grouped: dict[Use, set[Any]] = {}
    for model, site, name, *mark in rows:
        grouped.setdefault((model, site, name), set()).add(tuple(mark))
    return grouped
