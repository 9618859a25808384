"""Haughton's experiments as steps of the build. They run only when their tables are asked for.

`plan_experiments` maps each table to the steps that write it (see `steps.step`; a step's `kind`
is its table's name). `run_experiments` gets those of the steps that are out of date: it writes
each to `session.store.path(step)` and calls `session.store.finish(step)`. A later build keeps
the tables for as long as their keys hold. Imports at the top of this file must stay light.
"""

from typing import TYPE_CHECKING

from lsm_duck.catalog.spec import Catalog
from lsm_duck.pipeline.steps import Step

if TYPE_CHECKING:
    from lsm_duck.pipeline.session import Session


def plan_experiments(catalog: Catalog, towers: list[Step]) -> dict[str, list[Step]]:
    return {}


def run_experiments(session: "Session", steps: list[Step]) -> None:
    pass
