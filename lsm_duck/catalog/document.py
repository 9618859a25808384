"""The catalog as YAML: typed reading of its entries, with errors that name the line and the key.

Every scalar stays text until its key asks for a type, so a site `NO` or a model `1.10` survives.
"""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

import yaml

from lsm_duck.core.errors import UserError
from lsm_duck.core.names import suggest

MAX_BYTES = 256 * 1024
# YAML would take the braces of an unquoted {site} for a mapping, so they are hidden from it.
_PLACEHOLDER = re.compile(r"(?i)\{ *(site|member) *\}")
_HIDDEN = re.compile("\ue000(site|member)\ue000")
_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


@dataclass(frozen=True)
class Entry:
    """One value in the catalog, and the keys that lead to it."""

    node: yaml.Node
    file: Path
    keys: tuple[str, ...] = ()

    def fail(self, problem: str) -> NoReturn:
        key = f" `{'.'.join(self.keys)}`:" if self.keys else ""
        raise UserError(f"{self.file}, line {self.node.start_mark.line + 1}:{key} {problem}")

    @property
    def is_mapping(self) -> bool:
        return isinstance(self.node, yaml.MappingNode)

    @property
    def is_list(self) -> bool:
        return isinstance(self.node, yaml.SequenceNode)

    @property
    def is_empty(self) -> bool:
        node = self.node
        plain = isinstance(node, yaml.ScalarNode) and not node.style
        return plain and node.value.lower() in ("", "~", "null")

    def text(self) -> str:
        if not isinstance(self.node, yaml.ScalarNode):
            self.fail("should be one value. Put it in quotes if it holds brackets or a colon.")
        value = _HIDDEN.sub(r"{\1}", self.node.value).strip()
        if not value:
            self.fail("needs a value.")
        if re.search(r"[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff]", value):
            self.fail("holds a control character. Write backslashes inside single quotes.")
        return value

    def choice(self, known: Iterable[str]) -> str:
        folded = {name.casefold(): name for name in known}
        word = " ".join(self.text().split())
        if word.casefold() not in folded:
            self.fail(f"`{word}` is not known. {suggest(word, folded.values())}")
        return folded[word.casefold()]

    def boolean(self) -> bool:
        return _BOOLEANS[self.choice(_BOOLEANS)]

    def number(self, low: float = -math.inf, high: float = math.inf) -> float:
        try:
            value = float(self.text().replace("−", "-"))
        except ValueError:
            self.fail(f"`{self.text()}` should be a number, written like 1500 or 0.5.")
        if not math.isfinite(value) or not low <= value <= high:
            self.fail(f"{self.text()} should be a finite number from {low:,} to {high:,}.")
        return value

    def integer(self, low: int, high: int) -> int:
        value = self.number(low, high)
        if not value.is_integer():
            self.fail(f"{self.text()} should be a whole number from {low:,} to {high:,}.")
        return int(value)

    def items(self) -> list["Entry"]:
        """A list; one bare value is a list of one."""
        if self.is_list:
            return [Entry(node, self.file, self.keys) for node in self.node.value]
        if self.is_empty:
            return []
        if self.is_mapping or ("," in self.text() and not self.node.style):  # type: ignore[attr-defined]
            self.fail("should be a list in brackets, such as [a, b].")
        return [self]

    def named(self, known: Iterable[str] | None = None) -> dict[str, "Entry"]:
        """A mapping. With `known`, its keys are those, in any letter case."""
        entries: dict[str, Entry] = {}
        inherited: dict[str, Entry] = {}
        seen: dict[str, str] = {}
        for key, value in self._pairs():
            if key.text() == "<<":
                inherited = self._inherit(Entry(value, self.file, self.keys), known)
                continue
            name = key.text() if known is None else key._known_key(known)
            if name.casefold() in seen:
                first = seen[name.casefold()]
                case = "" if first == name else f" (as `{first}`; letter case does not count)"
                key.fail(f"`{name}` is given twice{case}. Keep one, or rename it.")
            seen[name.casefold()] = name
            entries[name] = Entry(value, self.file, (*self.keys, name))
        return inherited | entries

    def settings(self, known: Iterable[str]) -> dict[str, "Entry"]:
        """A mapping of known keys, without those that were left blank."""
        return {key: entry for key, entry in self.named(known).items() if not entry.is_empty}

    def _pairs(self) -> list[tuple["Entry", yaml.Node]]:
        if self.is_empty:
            return []
        if not self.is_mapping:
            self.fail("should be `key: value` lines, with a space after each colon.")
        return [(Entry(key, self.file, self.keys), value) for key, value in self.node.value]

    def _known_key(self, known: Iterable[str]) -> str:
        word = self.text()
        folded = {name.casefold(): name for name in known}
        name = folded.get(re.sub("[- ]", "_", word.casefold()))
        return name or self.fail(f"unknown key `{word}`. {suggest(word, known)}")

    def _inherit(self, parent: "Entry", known: Iterable[str] | None) -> dict[str, "Entry"]:
        if any(key.text() == "<<" for key, _ in parent._pairs()):
            self.fail("`<<` can only take a mapping that has no `<<` of its own.")
        return parent.named(known)


def read_document(path: Path) -> Entry:
    if not path.is_file():
        raise UserError(
            f"There is no catalog at {path}. Name one with --catalog, write one with "
            "`lsm-duck init`, or try `lsm-duck demo`."
        )
    if path.stat().st_size > MAX_BYTES:
        raise UserError(f"{path} is too large for a catalog: the limit is {MAX_BYTES // 1024} kB.")
    try:
        # Text pasted from a web page brings no-break spaces.
        text = path.read_text(encoding="utf-8-sig").replace("\xa0", " ")
        hidden = _PLACEHOLDER.sub(lambda found: f"\ue000{found[1].lower()}\ue000", text)
        root = yaml.compose(hidden, Loader=yaml.BaseLoader)
    except (UnicodeDecodeError, yaml.reader.ReaderError) as error:
        raise UserError(f"{path} is not UTF-8 text. Save it with the encoding UTF-8.") from error
    except yaml.MarkedYAMLError as error:
        raise UserError(_syntax_message(path, text, error)) from error
    except RecursionError as error:
        raise UserError(f"{path} is nested too deeply to be a catalog.") from error
    if root is None:
        raise UserError(f"{path} is empty. `lsm-duck init` writes a catalog.")
    return Entry(root, path)


def _syntax_message(path: Path, text: str, error: yaml.MarkedYAMLError) -> str:
    index = error.problem_mark.line if error.problem_mark else 0
    line = "".join(text.split("\n")[index : index + 1])
    if "\t" in line:
        hint = "YAML does not allow tabs here: use spaces."
    elif line.startswith("```"):
        hint = "Remove the ``` lines that came with the pasted text."
    elif "alias" in str(error):
        hint = "Put a path that starts with * in quotes."
    elif "escape" in str(error):
        hint = "Write a path with / or inside single quotes."
    else:
        hint = "Check the indentation, and put text that holds `: `, [ or { in quotes."
    return f"{path}, line {index + 1}: not valid YAML ({error.problem}). {hint}"
