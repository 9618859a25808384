"""Match path patterns that hold `{site}`, `*`, `?`, `[0-9]` and `**` against the disk."""

import os
import re
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from lsm_duck.catalog.spec import SITE

FLUXNET_ID = r"[A-Z]{2}-[A-Za-z0-9]+"
_TOKENS = re.compile(r"(\{site\}|\*+|\?|\[[^\]]+\])")
# Beside a wildcard a name must end where a word does, so that US-Ha1 is not found in US-Ha10.
_WORD_START = r"(?<![^\W_])"
_WORD_END = r"(?:(?![^\W_])|(?=[A-Z][a-z]{2})|(?<!\d)(?=(?:19|20)\d\d))"


class Disk:
    """The files below a catalog's folder. Each folder is listed once."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._listings: dict[str, dict[str, bool]] = {}

    def match(
        self, pattern: str, sites: Iterable[str] | None = None
    ) -> dict[str, tuple[Path, ...]]:
        """Files by site; under "" where the pattern has no {site}.

        With `sites` only those are found, in any letter case; without, names come from the paths.
        """
        spelling = {site.casefold(): site for site in sites or ()}
        if sites is not None and not spelling:
            return {}
        # The longest name is tried first, so that site A never takes the files of A_2.
        names = "|".join(map(re.escape, sorted(spelling.values(), key=len, reverse=True)))
        expanded = os.path.expanduser(pattern)  # noqa: PTH111 (never raises)
        start = "" if expanded.startswith("/") else str(self.root).rstrip("/")
        parts = [part for part in expanded.split("/") if part]
        found: dict[str, set[str]] = {}
        for site, path in self._walk(start, parts, "", names):
            found.setdefault(spelling.get(site.casefold(), site), set()).add(path)
        return {site: tuple(map(Path, sorted(found[site]))) for site in sorted(found)}

    def _walk(
        self, folder: str, parts: list[str], site: str, names: str
    ) -> Iterator[tuple[str, str]]:
        if not parts:
            return
        part, rest = parts[0], parts[1:]
        if rest and not _TOKENS.search(part):
            yield from self._walk(f"{folder}/{part}", rest, site, names)
        elif part == "**":
            yield from self._walk(folder, rest or ["*"], site, names)
            for name, is_folder in self._list(folder).items():
                below = f"{folder}/{name}"
                if is_folder and not name.startswith(".") and not Path(below).is_symlink():
                    yield from self._walk(below, parts, site, names)
        else:
            expressions = _expressions(part, re.escape(site) if site and SITE in part else names)
            for name, is_folder in self._list(folder).items():
                if is_folder != bool(rest) or (name[0] == "." and part[0] != "."):
                    continue
                match = next(filter(None, (e.fullmatch(name) for e in expressions)), None)
                if not match and name != part:
                    continue
                here = site or (match["site"] if match and SITE in part else "")
                if rest:
                    yield from self._walk(f"{folder}/{name}", rest, here, names)
                else:
                    yield here, f"{folder}/{name}"

    def _list(self, folder: str) -> dict[str, bool]:
        if folder not in self._listings:
            try:
                with os.scandir(folder or "/") as entries:
                    self._listings[folder] = {entry.name: entry.is_dir() for entry in entries}
            except (FileNotFoundError, NotADirectoryError):
                self._listings[folder] = {}
        return self._listings[folder]


@cache
def _expressions(part: str, names: str) -> tuple[re.Pattern[str], ...]:
    """What one part of a path may look like, the most telling form first."""
    open_ended = re.search(r"\*\{site\}|\{site\}\*", part)
    unknown = (FLUXNET_ID, r"(?:[^\W_]|-)+" if open_ended else ".+?")
    return tuple(_compile(part, site) for site in ([f"(?i:{names})"] if names else unknown))


def _compile(part: str, site: str) -> re.Pattern[str]:
    tokens = [token for token in _TOKENS.split(part) if token]
    pieces = []
    for index, token in enumerate(tokens):
        if token == SITE:
            before = _WORD_START if index and tokens[index - 1][0] in "*?" else ""
            after = _WORD_END if "".join(tokens[index + 1 :]).startswith(("*", "?")) else ""
            name = "(?i:(?P=site))" if SITE in tokens[:index] else f"(?P<site>{site})"
            pieces.append(before + name + after)
        elif token[0] in "*?":
            pieces.append(".*?" if token[0] == "*" else ".")
        elif re.fullmatch(r"\[(0-9|a-z|A-Z|[\w.*?\[])+\]", token):
            pieces.append("[" + token[1:].replace("[", r"\["))
        else:
            pieces.append(re.escape(token))
    return re.compile("".join(pieces))
