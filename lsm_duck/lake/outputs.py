"""Where a command may write its output: never over an input, a catalog or a lake's own files."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from lsm_duck.catalog.discovery import survey_inputs
from lsm_duck.catalog.load import load_catalog
from lsm_duck.core.errors import UserError
from lsm_duck.core.paths import user_path
from lsm_duck.lake.layout import BUNDLE_DOCUMENTS, CHECKSUMS, MANIFEST, STORE
from lsm_duck.lake.reader import Lake
from lsm_duck.lake.tables import DEFINITIONS

# No command writes these, so such a file is some experiment's catalog, input or query.
SOURCE_SUFFIXES = (".yaml", ".yml", ".nc", ".nc4", ".sql")


def check_outputs(files: Iterable[Path], lake: Lake, catalog: str | Path) -> None:
    """`catalog` need not exist. A link counts as the file that it leads to."""
    existing = {}
    for file in files:
        check_outside_lakes(target := file.resolve())
        if file.exists() and not target.is_file():
            raise UserError(f"{file} is not an ordinary file. Name one to write to.")
        if file.exists():
            existing[file] = target
    if not existing:
        return
    catalogs = {user_path(catalog).absolute(), lake.folder.parent / "data_catalog.yaml"}
    sources = {_identity(file) for each in catalogs for file in _named_by(each) if file.exists()}
    recorded = _recorded_inputs(lake)
    for file, target in existing.items():
        if (
            target.suffix.lower() in SOURCE_SUFFIXES
            or _identity(target) in sources
            or (target.name, target.stat().st_size) in recorded
        ):
            raise UserError(
                f"{file} is an input or a catalog, and is never overwritten. Choose another name."
            )


def check_outside_lakes(target: Path) -> None:
    """`target` may lie in the folder of a lake or bundle, but not among its own files."""
    own = {STORE, MANIFEST, *DEFINITIONS}
    bundled = {CHECKSUMS, *BUNDLE_DOCUMENTS, *(f"{name}.parquet" for name in DEFINITIONS)}
    for part in (target, *target.parents):
        names = own | bundled if (part.parent / CHECKSUMS).exists() else own
        if part.name.lower() in map(str.lower, names) and (part.parent / MANIFEST).exists():
            raise UserError(
                f"{target} lies among the lake's own files. Choose a place outside {part.parent}."
            )


def _identity(file: Path) -> tuple[int, int]:
    stat = file.stat()
    return stat.st_dev, stat.st_ino


def _named_by(path: Path) -> list[Path]:
    """A catalog and its files, those of the sites that it leaves out too."""
    files = [path]
    with suppress(UserError, OSError):
        catalog = load_catalog(path)
        for choice in (catalog, replace(catalog, sites=None, exclude=())):
            files += (file for *_, file in survey_inputs(choice).uses())
    return files


def _recorded_inputs(lake: Lake) -> set[tuple[str, int]]:
    """Names and sizes, which are all that is known of the inputs where no catalog is at hand."""
    if "inputs" not in lake.tables:
        return set()
    with lake.connect(["inputs"]) as connection:
        return set(connection.sql("select file, bytes from inputs").fetchall())
