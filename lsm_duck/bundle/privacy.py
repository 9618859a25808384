"""Taking local paths, the user's name and withheld names out of text that is passed on."""

import getpass
import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import polars as pl

from lsm_duck.lake.reader import Lake

WITHHELD = "[withheld]"
# Columns that may quote the inputs. Other text is ours, or the name of a model, site or filter.
FREE_TEXT = ("message", "failure", "file", "licence")
# Any other key stays behind: `origin`, for one, holds path patterns.
PUBLIC_PROVENANCE = ("lsm_duck", "built", "roles", "analysis", "training", "bundle")

# Units such as W/m2, web addresses and divisions by a number are not paths.
_PATH = re.compile(
    r"""(?:(?<![\w/)])(?:file://|~\w*|\.\.?)?/[^\W\d][^\s/'"`]*/ | (?<!\w)~/
    | \b[A-Za-z]:[\\/] | \\\\\w)[^\s'"`]*""",
    re.VERBOSE,
)
# A word that is not prose, such as a file's name, in which other names run together.
_COMPOUND = re.compile(r"(?<!\S)\S*?(?:[\d_/]|\w\.\w)\S*")
_SQL_TEXT_OR_COMMENT = re.compile(r"'(?:[^']|'')*'|--[^\n]*|/\*.*?\*/", re.DOTALL)


class Redactor:
    """`kept` names stay whole even where they hold a `withheld` one, as CABLE-POP holds CABLE."""

    def __init__(self, kept: Iterable[str], withheld: Iterable[str] = ()) -> None:
        self._kept = {name.casefold() for name in kept}
        self._withheld = {name.casefold() for name in withheld}
        holders = {name for name in self._kept if any(w in name for w in self._withheld)}
        self._words = _any_of(holders, words={*kept, *withheld, *_user_names()})
        self._parts = _any_of(holders | self._withheld)

    def mentions_withheld(self, text: str) -> bool:
        names = [*self._words.findall(text)]
        names += (name for word in _COMPOUND.findall(text) for name in self._parts.findall(word))
        return any(name.casefold() in self._withheld for name in names)

    def text(self, text: str) -> str:
        text = self._words.sub(self._public, _PATH.sub(WITHHELD, text))
        return _COMPOUND.sub(lambda word: self._compound(word[0]), text)

    def _compound(self, word: str) -> str:
        return WITHHELD.join(self._parts.sub(self._public, part) for part in word.split(WITHHELD))

    def _public(self, name: re.Match[str]) -> str:
        return name[0] if name[0].casefold() in self._kept else WITHHELD

    def condition(self, sql: str) -> str:
        """A user's SQL, without its comments or any string that could be a path."""

        def public(part: re.Match[str]) -> str:
            if not part[0].startswith("'"):
                return " "
            return f"'{WITHHELD}'" if {"/", "\\"} & {*part[0]} else part[0]

        return " ".join(self.text(_SQL_TEXT_OR_COMMENT.sub(public, sql)).split())

    def rows(self, rows: pl.DataFrame) -> pl.DataFrame:
        return rows.with_columns(
            pl.col(name).replace({text: self.text(text) for text in texts})
            for name in FREE_TEXT
            if name in rows.columns and (texts := rows[name].drop_nulls().unique().to_list())
        )


def public_provenance(
    lake: Lake, redactor: Redactor, without_filters: Collection[str] = ()
) -> dict[str, Any]:
    provenance = {key: lake.provenance[key] for key in PUBLIC_PROVENANCE if key in lake.provenance}
    filters = {
        name: redactor.condition(text)
        for name, text in lake.provenance.get("filters", {}).items()
        if name not in without_filters
    }
    derived = {
        n: redactor.condition(text) for n, text in lake.provenance.get("derived", {}).items()
    }
    return provenance | {"filters": filters, "derived": derived}


def without_states(provenance: dict[str, Any], states: Collection[str]) -> dict[str, Any]:
    """Without the pairs on these states, and their limits."""
    analysis = provenance["analysis"]
    pairs = [pair for pair in analysis["pairs"] if {*pair}.isdisjoint(states)]
    axes = {name: ends for name, ends in analysis.get("axes", {}).items() if name not in states}
    return provenance | {"analysis": analysis | {"pairs": pairs, "axes": axes}}


def _any_of(anywhere: Collection[str], words: Collection[str] = ()) -> re.Pattern[str]:
    """The longest name that fits. An underscore divides words, as it does in file names."""
    choices = (
        re.escape(name) if name in anywhere else rf"(?<![^\W_]){re.escape(name)}(?![^\W_])"
        for name in sorted({*anywhere, *words}, key=len, reverse=True)
    )
    return re.compile("|".join(choices) or "(?!)", re.IGNORECASE)


@cache
def _user_names() -> set[str]:
    names = set()
    # A container may run under a number that has no account.
    with suppress(KeyError, OSError, RuntimeError):
        names |= {getpass.getuser(), Path.home().name}
    return names - {""}
