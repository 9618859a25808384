"""Read a unit's many spellings. General unit libraries take the C of `kg C m-2 s-1` for coulomb."""

import math
import re
import unicodedata
from collections import Counter
from functools import cache

from lsm_duck.ingest.dialects import NAMED_UNITS, UNIT_KINDS, UNIT_WORDS

_WORD = "|".join(sorted(UNIT_WORDS, key=len, reverse=True))
_TERM = re.compile(rf" *(?:(/|per )|({_WORD}) ?([+-]?\d)?)")


@cache
def conversion(variable: str, units: str) -> tuple[float, float] | None:
    """The factor and offset that bring `units` to ours, or None if they are not this variable's."""
    text = unicodedata.normalize("NFKC", units).lower().replace("μ", "u")
    text = re.sub("[−–]", "-", text)
    if named := NAMED_UNITS.get(variable, {}).get(re.sub(r"[\s_\[\]()]", "", text)):
        return named
    given = _parse(text)
    for kind, in_ours in UNIT_KINDS.get(variable, {}).items():
        known = _parse(kind.lower())
        if given and known and given[1] == known[1]:
            factor = given[0] / known[0] * in_ours
            return 1.0 if math.isclose(factor, 1) else factor, 0.0
    return None


def _parse(text: str) -> tuple[float, dict[str, int]] | None:
    """A size and the powers of its base units. All that follows a slash divides."""
    text = re.sub(r"\^|\*\*|[{}]", "", text)
    text = re.sub(r"[\s()\[\].*·⋅_]+|(?<=g)-(?=c)|(?<=mol)-(?=c)", " ", text).strip()
    size, powers, position, below = 1.0, Counter[str](), 0, False
    while position < len(text) < 60:
        term = _TERM.match(text, position)
        if not term:
            return None
        position, below = term.end(), below or bool(term[1])
        if term[2]:
            power = -abs(int(term[3] or 1)) if below else int(term[3] or 1)
            factor, base = UNIT_WORDS[term[2]]
            size *= factor**power
            powers[base] += power
    return (size, {base: n for base, n in powers.items() if n}) if powers else None
