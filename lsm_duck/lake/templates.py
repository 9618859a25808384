"""The SQL in `sql/`, rendered with the project's macros."""

from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from lsm_duck.core.air import MAGNUS
from lsm_duck.core.errors import UserError

if TYPE_CHECKING:
    import jinja2

_PACKAGE = Path(__file__).parent.parent
# A wheel carries the folder inside the package; a checkout keeps it at the top.
SQL_FOLDER = _PACKAGE / "sql" if (_PACKAGE / "sql").is_dir() else _PACKAGE.parent / "sql"


class Grid(NamedTuple):
    """The bins of a lake, with any limits from the data filled in."""

    bins: int
    limits: dict[str, tuple[float, float]]
    pairs: tuple[tuple[str, str], ...]
    # The limits of the drivers in `pairs` that are no part of a cell.
    axes: Mapping[str, tuple[float, float]] = {}


def render(name: str, grid: Grid | None = None, /, **values: Any) -> str:
    """`name` is a path under `sql/`, such as `analysis/edges`. Values go in as they are."""
    text = (SQL_FOLDER / f"{name}.sql").read_text(encoding="utf-8")
    return _compiled(text).render(_context(grid, values))


def render_user_query(
    text: str, grid: Grid, values: Mapping[str, object], used: Iterable[str] = ()
) -> str:
    """The template must refer to each name in `used`, or a misspelt one would pass unseen."""
    import jinja2.meta

    try:
        template = _compiled(text)
        names = jinja2.meta.find_undeclared_variables(template.environment.parse(text))
        if unused := sorted(set(used) - names):
            raise UserError(f"The query does not use `{unused[0]}`, so setting it has no effect.")
        return template.render(_context(grid, values))
    except (jinja2.TemplateError, TypeError, ValueError, ArithmeticError) as error:
        drivers = ", ".join(grid.limits)
        raise UserError(f"The template is wrong: {error}. The drivers are {drivers}.") from error


def _context(grid: Grid | None, values: Mapping[str, Any]) -> dict[str, Any]:
    context = {"magnus": MAGNUS, **(grid._asdict() if grid else {}), **values}
    macros = vars(_macros().make_module(context))
    return {name: macro for name, macro in macros.items() if name[0] != "_"} | context


@cache
def _macros() -> "jinja2.Template":
    files = sorted((SQL_FOLDER / "macros").glob("*.sql"))
    return _compiled("".join(file.read_text(encoding="utf-8") for file in files))


@cache
def _compiled(text: str) -> "jinja2.Template":
    import jinja2
    from jinja2.sandbox import SandboxedEnvironment

    return SandboxedEnvironment(undefined=jinja2.StrictUndefined).from_string(text)
