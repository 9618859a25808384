"""`predictability`: build the tables of the experiments that are asked for."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from lsm_duck.core.names import known_names
from lsm_duck.empirical.experiments.designs import EXPERIMENTS
from lsm_duck.pipeline.build import build


def predictability(
    catalog: str | Path = "data_catalog.yaml",
    lake: str | Path | None = None,
    experiments: Sequence[str] = (),
    **resources: Any,
) -> Path:
    """Run Haughton's experiments, all of them by default. Returns the lake's folder.

    `experiments` are among clusters, variables, lags, correlations, ensemble and greedy.
    `jobs`, `memory`, `scheduler` and `progress` are as for `build`.
    """
    names = known_names("experiment", experiments, list(EXPERIMENTS)) or EXPERIMENTS
    tables = [table for name in names for table in EXPERIMENTS[name]]
    return build(catalog, lake, tables, **resources)
