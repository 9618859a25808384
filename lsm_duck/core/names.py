"""Names that a user chooses among those of a lake: models, sites, fluxes and the like."""

import re
from collections.abc import Iterable, Sequence
from difflib import get_close_matches

from lsm_duck.core.errors import UserError
from lsm_duck.core.text import printable

Names = str | Iterable[str]
MOST_LISTED = 30


def listed(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def abridge(names: Iterable[str], most: int = 6, separator: str = ", ") -> str:
    every = list(names)
    more = f" and {len(every) - most} more" if len(every) > most else ""
    return separator.join(every[:most]) + more


def mentioned(sql: str, names: Iterable[str]) -> list[str]:
    """Those of `names` that stand in the SQL, in any letter case, outside strings and comments."""
    tokens = re.findall(r"""'[^']*'|--.*|/\*(?s:.*?)\*/|"([^"]*)"|(\w+)""", sql.lower())
    words = {quoted or bare for quoted, bare in tokens}
    return [name for name in names if name.lower() in words]


def suggest(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known word, or else lists them."""
    names = list(known)
    if near := get_close_matches(word.casefold(), map(str.casefold, names), n=1):
        alike = (f"`{name}`" for name in names if name.casefold() == near[0])
        return f"Did you mean {' or '.join(alike)}?"
    return f"There are: {abridge(names, MOST_LISTED)}." if names else ""


def known_names(what: str, names: Names, known: Sequence[str]) -> list[str]:
    """`names` as `known` spells them, each once. Case matters only where it tells two apart."""
    return list(dict.fromkeys(_spelled(what, name, known) for name in listed(names)))


def _spelled(what: str, name: str, known: Sequence[str]) -> str:
    alike = [name] if name in known else [k for k in known if k.casefold() == name.casefold()]
    if len(alike) != 1:
        raise UserError(printable(f"There is no {what} `{name}`. {suggest(name, known)}".strip()))
    return alike[0]
