"""Match paths that hold `{site}`, `{member}`, `*`, `?`, `[0-9]` and `**` against the disk."""

import os
import re
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from lsm_duck.catalog.spec import MEMBER, SITE

FLUXNET_ID = r"[A-Z]{2}-[A-Za-z0-9]+"
_TOKENS = re.compile(r"(\{site\}|\{member\}|\*+|\?|\[[^\]]+\])")
# Beside a wildcard a name must end where a word does, so that US-Ha1 is not found in US-Ha10.
_WORD_START = r"(?<![^\W_])"
_WORD_END = r"(?:(?![^\W_])|(?=[A-Z][a-z]{2})|(?<!\d)(?=(?:19|20)\d\d))"
_WORD = r"(?:[^\W_]|-)+"


class _Match(NamedTuple):
    """A path, and what {site} and {member} stand for in it; "" for one that it does not hold."""

    path: str
    site: str = ""
    member: str = ""


class Disk:
    """The files below a catalog's folder. Each folder is listed once."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._listings: dict[str, dict[str, bool]] = {}
        self._matched: dict[tuple[str, str], list[_Match]] = {}

    def match(
        self, pattern: str, sites: Iterable[str] | None = None, member: str | None = None
    ) -> dict[str, tuple[Path, ...]]:
        """Files by site; under "" where the pattern has no {site}.

        With `sites` only those are found, in any letter case; without, names come from the paths.
        """
        spelling = {site.casefold(): site for site in sites or ()}
        if sites is not None and not spelling:
            return {}
        found: dict[str, set[str]] = {}
        for match in self._matches(pattern, spelling.values()):
            if member in (None, match.member):
                site = spelling.get(match.site.casefold(), match.site)
                found.setdefault(site, set()).add(match.path)
        return {site: tuple(map(Path, sorted(found[site]))) for site in sorted(found)}

    def members(self, pattern: str, sites: Iterable[str]) -> set[str]:
        """What {member} stands for, in the files of any of these sites."""
        return {match.member for match in self._matches(pattern, sites)} - {""}

    def files_in(self, folder: Path) -> list[Path]:
        listing = self._list(str(folder))
        return [folder / name for name, is_folder in listing.items() if not is_folder]

    def _matches(self, pattern: str, sites: Iterable[str]) -> list[_Match]:
        # The longest name is tried first, so that site A never takes the files of A_2.
        names = "|".join(map(re.escape, sorted(sites, key=len, reverse=True)))
        if (pattern, names) not in self._matched:
            expanded = os.path.expanduser(pattern)  # noqa: PTH111 (never raises)
            start = "" if expanded.startswith("/") else str(self.root).rstrip("/")
            parts = [part for part in expanded.split("/") if part]
            self._matched[pattern, names] = list(self._walk(_Match(start), parts, names))
        return self._matched[pattern, names]

    def _walk(self, folder: _Match, parts: list[str], names: str) -> Iterator[_Match]:
        if not parts:
            return
        part, rest = parts[0], parts[1:]
        if rest and not _TOKENS.search(part):
            yield from self._walk(folder._replace(path=f"{folder.path}/{part}"), rest, names)
        elif part == "**":
            yield from self._walk(folder, rest or ["*"], names)
            for name, is_folder in self._list(folder.path).items():
                below = f"{folder.path}/{name}"
                if is_folder and not name.startswith(".") and not Path(below).is_symlink():
                    yield from self._walk(folder._replace(path=below), parts, names)
        else:
            expressions = _expressions(
                part,
                (re.escape(folder.site) or names) if SITE in part else "",
                folder.member if MEMBER in part else "",
            )
            for name, is_folder in self._list(folder.path).items():
                if is_folder != bool(rest) or (name[0] == "." and part[0] != "."):
                    continue
                match = next(filter(None, (e.fullmatch(name) for e in expressions)), None)
                if not match and name != part:
                    continue
                held = match.groupdict() if match else {}
                here = _Match(
                    f"{folder.path}/{name}",
                    folder.site or held.get("site", ""),
                    folder.member or held.get("member", ""),
                )
                yield from self._walk(here, rest, names) if rest else [here]

    def _list(self, folder: str) -> dict[str, bool]:
        if folder not in self._listings:
            try:
                with os.scandir(folder or "/") as entries:
                    self._listings[folder] = {entry.name: entry.is_dir() for entry in entries}
            except (FileNotFoundError, NotADirectoryError):
                self._listings[folder] = {}
        return self._listings[folder]


@cache
def _expressions(part: str, names: str, member: str) -> tuple[re.Pattern[str], ...]:
    """What one part of a path may look like, the most telling form first."""

    def unknown(placeholder: str) -> str:
        return _WORD if f"*{placeholder}" in part or f"{placeholder}*" in part else ".+?"

    return tuple(
        _compile(part, {SITE: site, MEMBER: re.escape(member) or unknown(MEMBER)})
        for site in ([f"(?i:{names})"] if names else (FLUXNET_ID, unknown(SITE)))
    )


def _compile(part: str, placeholders: dict[str, str]) -> re.Pattern[str]:
    tokens = [token for token in _TOKENS.split(part) if token]
    pieces = []
    for index, token in enumerate(tokens):
        if token in placeholders:
            before = _WORD_START if index and tokens[index - 1][0] in "*?" else ""
            after = _WORD_END if "".join(tokens[index + 1 :]).startswith(("*", "?")) else ""
            group = token.strip("{}")
            first, again = f"(?P<{group}>{placeholders[token]})", f"(?i:(?P={group}))"
            pieces.append(before + (again if token in tokens[:index] else first) + after)
        elif token[0] in "*?":
            pieces.append(".*?" if token[0] == "*" else ".")
        elif re.fullmatch(r"\[(0-9|a-z|A-Z|[\w.*?\[])+\]", token):
            pieces.append("[" + token[1:].replace("[", r"\["))
        else:
            pieces.append(re.escape(token))
    return re.compile("".join(pieces))
