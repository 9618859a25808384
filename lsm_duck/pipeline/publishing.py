"""Making a set of finished files the lake's current version, in one rename."""

import fcntl
import json
import os
import shutil
from collections import Counter
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from lsm_duck.lake.files import atomic
from lsm_duck.lake.layout import FORMAT, MANIFEST, STORE, VERSIONS
from lsm_duck.pipeline.steps import digest
from lsm_duck.pipeline.store import Store

Datasets = dict[str, list[str]]


def publish(store: Store, datasets: Datasets, provenance: dict[str, Any]) -> None:
    version = digest(json.dumps([datasets, provenance]))
    manifest = {"format": FORMAT, "kind": "lake", "version": version, "datasets": datasets}
    # A version that comes back keeps its date, and so its file, on which a reader may hold a lock.
    kept = store.folder / VERSIONS / f"{version}.json"
    built = _read(kept).get("provenance", {}).get("built")
    built = built or datetime.now(UTC).isoformat(timespec="seconds")
    manifest["provenance"] = json.loads(json.dumps(provenance)) | {"built": built}
    if not (store.folder / VERSIONS).exists():
        # The store was deleted, so only this manifest knows the links that remain.
        _unlink_outdated(store, store.folder / MANIFEST, datasets)
    for path in (kept, store.folder / MANIFEST):
        if _read(path) != manifest:
            store.untidy = True
            with atomic(path) as partial:
                partial.write_text(json.dumps(manifest, indent=1), encoding="utf-8")
    _link_plain_folders(store, datasets)


def retire_versions(store: Store) -> set[str]:
    """Forget old versions that no reader holds. Returns the files of those that remain."""
    current = _read(store.folder / MANIFEST)
    manifests = [current]
    for path in (store.folder / VERSIONS).glob("*.json"):
        if path.stem == current.get("version"):
            continue
        with path.open("r+b") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                manifests.append(_read(path))
            else:
                _unlink_outdated(store, path, current.get("datasets", {}))
                path.unlink()
                store.untidy = True
    return {
        file for each in manifests for files in each.get("datasets", {}).values() for file in files
    }


def _link_plain_folders(store: Store, datasets: Datasets) -> None:
    """Give other tools a folder per table that never holds two versions of the same rows."""
    for path in (store.folder / VERSIONS).glob("*.json"):
        _unlink_outdated(store, path, datasets)
    for name, file in _plain_names(datasets).items():
        if store.signature(name) != store.signature(file):
            _link(store.folder / file, store.folder / name)


def _unlink_outdated(store: Store, version: Path, current: Datasets) -> None:
    """A version's manifest is our only record of the links that it was given."""
    if (earlier := _read(version).get("datasets", {})) != current:
        for name in _plain_names(earlier).keys() - _plain_names(current).keys():
            _remove(store.folder, Path(name))


def _plain_names(datasets: Datasets) -> dict[str, str]:
    names, parts = {}, Counter[str]()
    for files in datasets.values():
        for file in files:
            folder = file.removeprefix(f"{STORE}/").rpartition("/")[0]
            names[f"{folder}/part-{parts[folder]}.parquet"] = file
            parts[folder] += 1
    return names


def _link(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    staged = source.with_name(f".{os.urandom(8).hex()}.partial")
    try:
        staged.hardlink_to(source)
    except OSError:
        # exFAT and some network shares have no hard links.
        shutil.copy2(source, staged)
    staged.replace(target)


def _remove(root: Path, name: Path) -> None:
    if name.is_absolute() or ".." in name.parts:
        return
    (root / name).unlink(missing_ok=True)
    for parent in name.parents[:-1]:
        with suppress(OSError):
            (root / parent).rmdir()


def _read(path: Path) -> dict[str, Any]:
    """A manifest that is damaged or gone is simply written anew."""
    with suppress(FileNotFoundError, ValueError):
        if isinstance(manifest := json.loads(path.read_bytes()), dict):
            return manifest
    return {}
