"""Random faults in real runs. Run as a module with DATA and COUNT, it tallies the outcomes."""

import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

from lsm_duck.core.errors import UserError
from tests.support.real_runs import (
    MODELS,
    read_runs,
    rolled,
    sites_of,
    true_run,
    write_runs,
    wrong_values,
)

KINDS = ("shift", "scaling", "sign", "fill", "crash", "truncation")


def plant(data, folder, seed):
    """One fault, at one or all of some sites. Returns its description and what became of it."""
    random = np.random.default_rng(seed)

    def pick(*options):
        return options[random.integers(len(options))]

    kind, model, sunlight, units = KINDS[seed % len(KINDS)], pick(*MODELS), pick(0, 1), pick(0, 1)
    sites = [str(site) for site in random.choice(sites_of(data), pick(1, 3, 5), replace=False)]
    runs = {site: true_run(data, model, site, sunlight) for site in sites}
    flux = pick(*(name for name in runs[sites[0]] if name != "SWdown"))
    spoilt = pick(sites, sites[:1])
    size = {
        "shift": pick(-1, 1) * pick(1, 2, 3, 6, 19, 24, 48, 96, 480, 1500, 8760),
        "scaling": pick(1e-6, 1e-3, 0.0346, 0.0864, 0.27, 3.7, 12, 1e3, 1800),
        "sign": -1,
        "fill": pick(-99, -99.9, 99, -999.9, 999, -6999, 9999, -8888, 1e10, -1e30),
        "crash": pick(0, 0, "last"),
        "truncation": None,
    }[kind]
    moves_axis, whole_run = pick(True, False), pick(True, False)
    for site in spoilt:
        run = runs[site]
        start = int(random.integers(2000, len(run) - 500))
        if kind == "shift" and moves_axis:
            run.index = (run.index + size * (run.index[1] - run.index[0])).rename("time")
        elif kind == "shift":
            runs[site] = rolled(run, size)
        elif kind in ("scaling", "sign"):
            run[flux] *= size
        elif kind == "fill":
            run[flux] = run[flux].mask(random.random(len(run)) < pick(0.001, 0.01, 0.1), size)
        elif kind == "crash":
            columns = list(run) if whole_run else [flux]
            last = run[columns].iloc[start - 1].to_numpy()
            run.loc[run.index[start] :, columns] = last if size == "last" else np.float32(0)
        else:
            runs[site] = pick(run[:start], run[start:], pd.concat([run[:1000], run[start:]]))
    write_runs(folder, runs, units)
    fault = {
        "kind": kind, "size": size, "flux": flux, "sunlight": sunlight, "units": units,
        "sites": len(sites), "everywhere": len(spoilt) == len(sites), "moves_axis": moves_axis,
    }  # fmt: skip
    try:
        outcome = read_runs(data, folder, sites)
    except UserError:
        return fault, "stopped"
    return fault, "wrong" if wrong_values(data, model, outcome) else "right"


def can_hide(fault):
    """The faults that docs/checks.md says cannot always be seen."""
    kind, size = fault["kind"], fault["size"]
    if kind == "shift":
        return abs(size) == 1 and not (fault["sunlight"] or fault["moves_axis"])
    if kind == "scaling":
        limit = (50, 500) if fault["units"] else (3, 20)
        # The model's own size, up to a tenth or four times the tower's, may offset the factor.
        return max(size / 10, 1 / size / 4) < limit[not fault["everywhere"]]
    if kind == "sign":
        return fault["flux"] == "NEE"
    return kind == "fill" and abs(size) < 100 and fault["flux"] != "NEE"


if __name__ == "__main__":
    tally = Counter()
    for seed in range(int(sys.argv[2])):
        with tempfile.TemporaryDirectory() as scratch:
            fault, outcome = plant(Path(sys.argv[1]), Path(scratch), seed)
        tally[fault["kind"], outcome] += 1
        if outcome == "wrong" or (outcome, fault["kind"], fault["units"]) == (
            "stopped",
            "truncation",
            1,
        ):
            print(seed, outcome, "can hide" if can_hide(fault) else "SHOULD BE SEEN", fault)
    print(*sorted(tally.items()), sep="\n")
