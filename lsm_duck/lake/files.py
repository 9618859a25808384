"""Writing a file so that its final name never holds a part of it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lsm_duck.core.errors import UserError

PARTIAL = ".partial"


def output_path(path: str | Path) -> Path:
    """Where a user's output goes: through any link, and never over a folder, pipe or device."""
    target = Path(path).expanduser().resolve()
    if Path(path).expanduser().exists() and not target.is_file():
        raise UserError(f"{path} is not an ordinary file. Name one to write to.")
    return target


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a hidden name beside `path`, and move it there on success."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{os.urandom(8).hex()}{PARTIAL}")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
