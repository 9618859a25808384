"""A bundle's checksums, in the form that `sha256sum -c` reads."""

import hashlib
import re
from pathlib import Path

from lsm_duck.core.errors import UserError
from lsm_duck.core.paths import user_path
from lsm_duck.core.text import printable
from lsm_duck.lake.layout import BUNDLE_DOCUMENTS, CHECKSUMS, MANIFEST, STORE
from lsm_duck.lake.reader import Lake

PROBLEMS_SHOWN = 20
# No part of a name starts with a dot, so none leads out of the folder.
_LINE = re.compile(r"([0-9a-f]{64})  ((?:[\w%=~-][\w%=~.-]*/)*[\w-][\w.-]*)", re.ASCII)


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def write_checksums(folder: Path) -> None:
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    lines = (f"{checksum(path)}  {path.relative_to(folder).as_posix()}\n" for path in files)
    (folder / CHECKSUMS).write_text("".join(lines), encoding="ascii")


def verify(bundle: str | Path) -> int:
    """Check a bundle's files, and return how many there are. A `UserError` names the bad ones."""
    folder = user_path(bundle)
    expected = _read_checksums(folder)
    problems = {
        name: "damaged" if (folder / name).is_file() else "missing"
        for name, digest in expected.items()
        if not (folder / name).is_file() or checksum(folder / name) != digest
    }
    needed = {MANIFEST, *BUNDLE_DOCUMENTS}
    if MANIFEST in expected and MANIFEST not in problems:
        lake = Lake(folder)
        needed |= {file for dataset in lake.datasets for file in lake.files(dataset)}
        problems |= dict.fromkeys(
            sorted(_in_table_folders(lake) - needed), "not part of the bundle"
        )
    problems |= dict.fromkeys(sorted(needed - {*expected}), f"not in {CHECKSUMS}")
    if problems:
        lines = [printable(f"  {name}: {problem}") for name, problem in problems.items()]
        if len(lines) > PROBLEMS_SHOWN:
            lines[PROBLEMS_SHOWN:] = [f"  and {len(lines) - PROBLEMS_SHOWN} more"]
        raise UserError("\n".join([f"{folder} is not as it was exported. Get a new copy.", *lines]))
    return len(expected)


def _read_checksums(folder: Path) -> dict[str, str]:
    path = folder / CHECKSUMS
    if not folder.is_dir():
        raise UserError(f"{folder} is not a folder. Give the bundle's, unpacked if it came packed.")
    if (folder / STORE).is_dir():
        raise UserError(f"{folder} is a lake, not a bundle. `lsm-duck export` makes a bundle.")
    if not path.is_file():
        raise UserError(f"{path} is missing, so this is not a bundle, or not a whole one.")
    expected = {}
    for number, line in enumerate(path.read_text("latin-1").splitlines(), 1):
        if not (entry := _LINE.fullmatch(line)):
            raise UserError(f"{path} is damaged at line {number}. Get a new copy.")
        expected[entry[2]] = entry[1]
    return expected


def _in_table_folders(lake: Lake) -> set[str]:
    """What a pattern such as `simulations/*/*/*.parquet` would read. Other additions do no harm."""
    return {
        path.relative_to(lake.folder).as_posix()
        for folder in lake.folder.iterdir()
        if folder.name in lake.datasets
        for path in folder.rglob("[!.]*.parquet")
    }
