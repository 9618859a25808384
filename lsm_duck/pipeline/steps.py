"""A step of the build, known by a hash of everything that its result depends on."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, eq=False, slots=True)
class Step:
    kind: str
    key: str
    needs: tuple["Step", ...]
    model: str | None
    site: str | None
    detail: Any


def step(
    kind: str,
    *inputs: Any,
    needs: Iterable[Step] = (),
    model: str | None = None,
    site: str | None = None,
    detail: Any = None,
) -> Step:
    """`inputs` are the settings, contents and code that matter, each with a stable `repr`."""
    needs = tuple(needs)
    key = digest(repr((kind, model, site, detail, inputs)) + "".join(n.key for n in needs))
    return Step(kind, key, needs, model, site, detail)


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:20]


def with_needs(steps: Iterable[Step]) -> set[Step]:
    found, fresh = set[Step](), set(steps)
    while fresh:
        found |= fresh
        fresh = set[Step]().union(*(each.needs for each in fresh)) - found
    return found
