"""A hash of the code that a step runs: a module, and all that it leads to."""

import re
from functools import cache
from pathlib import Path

from lsm_duck.lake.templates import SQL_FOLDER
from lsm_duck.pipeline.steps import digest

_ROOT = Path(__file__).parents[2]
# An import, wherever it stands, or the full name of a function that workers import.
_MENTION = re.compile(r"(lsm_duck[.\w]*)(?: import (\([^)]*\)|.*))?")
# The start of a template's name, such as `analysis/edges` in quotes.
_TEMPLATE = re.compile(r'"(\w+)/')
_MACRO = re.compile(r"macro (\w+\()")


@cache
def code(module: str) -> str:
    return digest("".join(sorted(map(_text, files_run_by(module)))))


def files_run_by(module: str) -> set[Path]:
    """The modules that it names, directly or through others, and their folders of SQL."""
    if not _module_file(module):
        raise ModuleNotFoundError(module)
    found, fresh = set[Path](), _modules_in(module)
    while fresh:
        found |= fresh
        fresh = set[Path]().union(*map(_modules_in, map(_text, fresh))) - found
    folders = {name for file in found for name in _TEMPLATE.findall(_text(file))}
    templates = {file for name in folders for file in (SQL_FOLDER / name).glob("*.sql")}
    macros = set((SQL_FOLDER / "macros").glob("*.sql"))
    calls = [call for file in macros for call in _MACRO.findall(_text(file))]
    uses_macros = any(call in _text(file) for file in templates for call in calls)
    return found | templates | (macros if uses_macros else set())


@cache
def _modules_in(text: str) -> set[Path]:
    names = set[str]()
    for module, members in _MENTION.findall(text):
        parts = module.rstrip(".").split(".")
        names |= {".".join(parts[:end]) for end in range(1, len(parts) + 1)}
        names |= {f"{module}.{member}" for member in re.findall(r"\w+", members)}
    return set(filter(None, map(_module_file, names)))


@cache
def _module_file(name: str) -> Path | None:
    path = _ROOT.joinpath(*name.split("."))
    return next(filter(Path.is_file, (path.with_suffix(".py"), path / "__init__.py")), None)


@cache
def _text(file: Path) -> str:
    return file.read_text(encoding="utf-8")
