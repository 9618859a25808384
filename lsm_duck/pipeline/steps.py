"""A step of the build, known by a hash of everything that its result depends on."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from lsm_duck.analysis.selections import UNFILTERED, Selection

# What a step tells the rest of the build, through the ledger.
Note = TypeVar("Note")
# The kind of a step that only stands for the steps that it needs.
GROUP = "group"


@dataclass(frozen=True, eq=False, slots=True)
class Step(Generic[Note]):
    kind: str
    key: str
    # The key without `columns`. A flux's values are the same whichever others lie beside it, so
    # steps of one lineage agree in the columns that they share.
    lineage: str
    # The fluxes, if its files have columns for each.
    columns: tuple[str, ...]
    needs: tuple["Step", ...]
    model: str | None
    site: str | None
    flux: str | None
    selection: Selection


def step(
    kind: str,
    *inputs: object,
    needs: Iterable[Step] = (),
    columns: tuple[str, ...] = (),
    model: str | None = None,
    site: str | None = None,
    flux: str | None = None,
    selection: Selection = UNFILTERED,
) -> Step[Any]:
    """`inputs` are the settings, contents and code that matter, each with a stable `repr`."""
    needs = tuple(needs)
    # A step that takes each flux alone is not outdated when another flux is added.
    sources = "".join(each.lineage if flux or columns else each.key for each in needs)
    lineage = digest(repr((kind, model, site, flux, selection, inputs)) + sources)
    key = digest(repr((lineage, columns))) if columns else lineage
    return Step(kind, key, lineage, columns, needs, model, site, flux, selection)


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:20]


def with_needs(steps: Iterable[Step]) -> set[Step]:
    found, fresh = set[Step](), set(steps)
    while fresh:
        found |= fresh
        fresh = set[Step]().union(*(each.needs for each in fresh)) - found
    return found
