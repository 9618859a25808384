"""Names that a user chooses among those of a lake: models, sites, fluxes and the like."""

from collections.abc import Iterable, Sequence

from lsm_duck.core.errors import UserError
from lsm_duck.core.text import printable

Names = str | Iterable[str]
MOST_LISTED = 20


def listed(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def abridge(names: Iterable[str], most: int = 6) -> str:
    every = list(names)
    more = f" and {len(every) - most} more" if len(every) > most else ""
    return ", ".join(every[:most]) + more


def known_names(what: str, names: Names, known: Sequence[str]) -> list[str]:
    """`names` as `known` spells them, each once. Case matters only where it tells two apart."""
    return list(dict.fromkeys(_spelled(what, name, known) for name in listed(names)))


def _spelled(what: str, name: str, known: Sequence[str]) -> str:
    alike = [name] if name in known else [k for k in known if k.casefold() == name.casefold()]
    if len(alike) == 1:
        return alike[0]
    if len(known) > MOST_LISTED:
        from difflib import get_close_matches

        by_case = {each.casefold(): each for each in known}
        near = get_close_matches(name.casefold(), by_case, 5, cutoff=0)
        others = f" The nearest are: {', '.join(alike or map(by_case.__getitem__, near))}."
    else:
        others = f" There are: {', '.join(known)}." if known else ""
    raise UserError(printable(f"There is no {what} `{name}`.{others}"))
