"""Read a unit's many spellings. General unit libraries take the C of `kg C m-2 s-1` for coulomb."""

import math
import re
import unicodedata
from collections import Counter
from functools import cache

from lsm_duck.ingest.dialects import EQUIVALENT_UNITS, NAMED_UNITS, UNIT_WORDS, record_of

_WORD = "|".join(sorted(UNIT_WORDS, key=len, reverse=True))
_TERM = re.compile(rf" *(?:(/|per )|(?P<count>\d+(?= ?(?:min|h)))? ?({_WORD}) ?([+-]?\d)?)")


@cache
def conversion(variable: str, units: str) -> tuple[float, float] | None:
    """The factor and offset that bring `units` to ours, or None if they are not this variable's."""
    text = unicodedata.normalize("NFKC", units).lower().replace("μ", "u").replace(r"\mu", "u")
    text = re.sub("[−–]", "-", text)
    ours = record_of(variable).unit
    if named := NAMED_UNITS.get(ours, {}).get(re.sub(r"[\s_\[\]()]", "", text)):
        return named
    given = _parse(text)
    for kind, in_ours in ({ours: 1.0} | EQUIVALENT_UNITS.get(ours, {})).items():
        known = _parse(kind.lower())
        if given and known and given[1] == known[1]:
            factor = given[0] / known[0] * in_ours
            return 1.0 if math.isclose(factor, 1) else factor, 0.0
    return None


def _parse(text: str) -> tuple[float, dict[str, int]] | None:
    """A size and the powers of its base units. All that follows a slash divides."""
    text = re.sub(r"\\(mathrm|text|rm)|\^|\*\*|[{}$]|_(?=\{?2)", "", text)
    text = re.sub(r"[\s()\[\].*·⋅_]+|(?<=g)-(?=c)|(?<=mol)-(?=c)", " ", text).strip()
    size, powers, position, below = 1.0, Counter[str](), 0, False
    while position < len(text) < 60:
        term = _TERM.match(text, position)
        if not term:
            return None
        position, below = term.end(), below or bool(term[1])
        if term[3]:
            factor, base = UNIT_WORDS[term[3]]
            factor *= int(term["count"] or 1)
            # The substance may be named anywhere, as in `g/m2/s CO2`.
            divides = below and base not in ("C", "CO2")
            power = -abs(int(term[4] or 1)) if divides else int(term[4] or 1)
            size *= factor**power
            powers[base] += power
    return (size, {base: n for base, n in powers.items() if n}) if powers else None
