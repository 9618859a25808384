"""What there is to say of the derived drivers and the states, once all have been worked out."""

from collections.abc import Iterator
from itertools import combinations

from lsm_duck.analysis.selections import lacked
from lsm_duck.core.findings import Finding, finding
from lsm_duck.core.names import abridge, mentioned
from lsm_duck.pipeline.session import Session

WHY_EMPTY = {
    "season": " It needs the tower's latitude.",
    "rain_30d": " It needs 30 days of Precip without a gap.",
}


def driver_findings(session: Session) -> Iterator[Finding]:
    catalog = session.catalog
    uses = {f"the filter `{name}`": text for name, text in catalog.filters.items()}
    uses |= {f"the pair {x}, {y}": f"{x} {y}" for x, y in catalog.analysis.pairs}
    used = "\n".join([*uses.values(), *catalog.analysis.limits])
    yield from _empty_drivers(session, used)
    yield from _unlike_states(session, used)
    for model in catalog.evaluated_models:
        for use, sql in uses.items():
            if lacking := lacked(catalog.states, model, sql):
                message = f"It has no state `{lacking[0]}`, and so no results for {use}."
                yield finding("info", message, model=model, variable=lacking[0])


def _empty_drivers(session: Session, used: str) -> Iterator[Finding]:
    plan = session.plan
    for name in plan.contents.derived:
        is_own = name in session.catalog.derived
        steps = plan.observations if is_own else plan.towers
        if empty := [
            s for s, step in steps.items() if name not in session.store.note(step)["ranges"]
        ]:
            yield finding(
                "warning" if is_own or mentioned(used, [name]) else "info",
                f"`{name}` has no value at {abridge(empty)}.{WHY_EMPTY.get(name, '')}",
                variable=name,
            )


def _unlike_states(session: Session, used: str) -> Iterator[Finding]:
    """A filter has one threshold for all models, and a pair one set of bins."""
    for name in mentioned(used, session.plan.contents.states):
        spans = {m: ends for m in session.plan.states if (ends := session.extremes(name, m))}
        for one, other in combinations(sorted(spans, key=spans.__getitem__), 2):
            if spans[one][1] < spans[other][0]:
                # Without their ranges, since a bundle may withhold one of the two.
                message = (
                    f"Its `{name}` is always above that of {one}. If their units differ, give one "
                    "a `scale` or another name."
                )
                yield finding(
                    "warning", message, model=other, variable=name, cause=f"unlike {name}"
                )
