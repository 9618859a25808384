"""A step of the build, known by a hash of everything that its result depends on."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from lsm_duck import __version__
from lsm_duck.core.errors import UserError
from lsm_duck.lake.templates import SQL_FOLDER

_PACKAGE = Path(__file__).parent.parent


@dataclass(frozen=True, eq=False, slots=True)
class Step:
    kind: str
    key: str
    needs: tuple["Step", ...]
    model: str | None
    site: str | None
    detail: Any


def step(
    kind: str,
    *inputs: Any,
    needs: Iterable[Step] = (),
    model: str | None = None,
    site: str | None = None,
    detail: Any = None,
) -> Step:
    """`inputs` are the settings, file stamps and code that matter, each with a stable `repr`."""
    needs = tuple(needs)
    key = digest(repr((kind, model, site, detail, inputs)) + "".join(n.key for n in needs))
    return Step(kind, key, needs, model, site, detail)


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:20]


def with_needs(steps: Iterable[Step]) -> set[Step]:
    found, fresh = set[Step](), set(steps)
    while fresh:
        found |= fresh
        fresh = set[Step]().union(*(each.needs for each in fresh)) - found
    return found


@cache
def code(*folders: str) -> str:
    """A hash of the code in these folders of the package, or of `sql/`."""
    files = sorted((_PACKAGE / "core").glob("*.py"))
    for folder in folders:
        in_sql = folder.removeprefix("sql/")
        files += (
            (SQL_FOLDER / in_sql).glob("*.sql")
            if in_sql != folder
            else (_PACKAGE / folder).rglob("*.py")
        )
    return digest(__version__ + "".join(sorted(f.read_text(encoding="utf-8") for f in files)))


Stamp = tuple[str, int, int, int]


def stamps(files: Iterable[Path]) -> list[Stamp]:
    """Name, size and times. The change time gives away a copy that kept its size and date."""
    try:
        stats = [(file.name, file.stat()) for file in files]
    except FileNotFoundError as error:
        raise UserError(f"{error.filename} vanished during the build. Build again.") from error
    return [(name, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for name, stat in stats]
