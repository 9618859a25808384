"""Compare a lake with the CSV files that `baseline.py` writes."""

from pathlib import Path

import lsm_duck
from lsm_duck.lake.database import literal

# By table: our rows, their keys, and what must hold between ours and theirs.
CHECKS = {
    "cells": (
        "select model, flux, count(*) cells, sum(n) n, sum(losses) losses "
        "from loss_cells group by all",
        ("model", "flux"),
        "ours.cells = theirs.cells and ours.n = theirs.n and ours.losses = theirs.losses",
    ),
    "fingerprints": (
        "from fingerprints",
        ("model", "flux", "x_variable", "y_variable", "x_bin", "y_bin"),
        "ours.n = theirs.n and ours.losses = theirs.losses",
    ),
    "metrics": (
        "from metrics where metric not in ('rmse', 'skew_diff', 'kurt_diff')",
        ("model", "flux", "site", "filter", "metric"),
        "ours.n = theirs.n and near(ours.value, theirs.value, "
        "if(metric = 'overlap', 0.05, 1e-6), if(metric = 'overlap', 0, 1e-6))",
    ),
    "scores": (
        "from scores",
        ("model", "flux", "filter"),
        "near(ours.inmv, theirs.inmv, 0.01, 0.01) "
        "and abs(ours.removed_pct - theirs.removed_pct) < 1e-6",
    ),
}
NEAR = """
create macro near(ours, theirs, absolute, relative) as
if(isnan(theirs), ours is null, abs(ours - theirs) <= greatest(absolute, relative * abs(theirs)))
"""


def disagreements(lake: Path, expected: Path) -> dict[str, int]:
    """By table, how many rows differ or stand on one side only. Empty if all agree."""
    with lsm_duck.connect(lake) as connection:
        connection.execute(NEAR)
        counts = {
            name: connection.sql(
                f"select count(*) from ({ours}) ours "
                f"full join read_csv({literal(str(expected / f'{name}.csv'))}) theirs "
                f"using ({', '.join(keys)}) where ({agrees}) is not true"
            ).fetchall()[0][0]
            for name, (ours, keys, agrees) in CHECKS.items()
        }
    return {name: count for name, count in counts.items() if count}
