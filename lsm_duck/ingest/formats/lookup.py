"""The names in a file, found in any letter case."""

from collections.abc import Iterable, Iterator

from lsm_duck.core.names import abridge


class NameLookup:
    def __init__(self, names: Iterable[str]) -> None:
        self._exact = dict.fromkeys(names)
        self._folded: dict[str, list[str]] = {}
        for name in self._exact:
            self._folded.setdefault(fold(name), []).append(name)

    def find(self, name: str) -> str | None:
        """The name as the file spells it; None if it is absent, or if two would do."""
        if name in self._exact:
            return name
        alike = self._folded.get(fold(name), [])
        return alike[0] if len(alike) == 1 else None

    def __iter__(self) -> Iterator[str]:
        return iter(self._exact)

    def __str__(self) -> str:
        return abridge(self._exact, 25)


def fold(name: str) -> str:
    return name.casefold().replace(" ", "_").replace("-", "_").replace(".", "_")
