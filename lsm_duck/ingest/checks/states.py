"""Judge a model's states over all its sites. Pure Python, since every build does it."""

from collections.abc import Iterator, Mapping
from typing import TypedDict

from lsm_duck.catalog.spec import Source
from lsm_duck.core.findings import Finding, finding
from lsm_duck.core.names import abridge


class StatesNote(TypedDict):
    # By state that has a value, its least and greatest.
    ranges: dict[str, list[float]]
    # By state whose variable is in none of the files, what they hold instead.
    absent: dict[str, str]
    findings: list[Finding]


def judge_states(model: str, source: Source, notes: Mapping[str, StatesNote]) -> Iterator[Finding]:
    """`notes` are by site, for those at which the model has output."""
    yield from (found for note in notes.values() for found in note["findings"])
    for name, state in source.states.items():
        if notes and all(name in note["absent"] for note in notes.values()):
            hint = next(iter(notes.values()))["absent"][name]
            message = f"`models.{model}.states.{name}`: no file has `{state.variable}`. {hint}"
            yield finding("error", message, model=model, variable=name)
        elif empty := [site for site, note in notes.items() if name not in note["ranges"]]:
            message = (
                f"The state `{name}` has no value at {abridge(empty)}, "
                "so no timestep there meets a filter or condition on it."
            )
            share = len(empty) / len(notes)
            yield finding(
                "warning", message, model=model, variable=name, cause="state", share=share
            )
