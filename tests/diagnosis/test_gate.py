"""`compare --fail-on-regression` on synthetic candidates that differ from A at one site."""

from itertools import permutations

import numpy as np
import pytest
from click.testing import CliRunner

import lsm_duck
from lsm_duck.cli import main
from tests.support.experiment import Experiment

DAY = 48
# The timesteps of Qle that change, and what is added to them.
BROKEN = {
    "blown up for a month": (slice(-30 * DAY, None), 1e6),
    "blown up for a day": (slice(-DAY, None), 1e6),
    "one wild timestep": (slice(1000, 1001), 1e4),
    "possible but wild for a day": (slice(20 * DAY, 21 * DAY), 300),
    "mild for one week": (slice(21 * DAY, 28 * DAY), 35),
    "lacks 0.9 %": (slice(500, 500 + 36), np.nan),
    "lacks one value": (slice(500, 501), np.nan),
    "ends two steps early": (slice(-2, None), np.nan),
}
HONEST = {
    "lacks its first and last step": ([0, -1], np.nan),
    "a little off for a day": (slice(DAY, 2 * DAY), 10),
}
TWINS = ["twin", "triplet"]


@pytest.fixture(scope="module")
def experiment(tmp_path_factory, in_process):
    experiment = Experiment(tmp_path_factory.mktemp("gate"), sites=5, days=84)
    experiment.catalog |= {"benchmarks": [], "best": [], "models": {}}
    experiment.runs.clear()
    for model in ("A", *TWINS):
        experiment.add_model(model, 1)
    site = experiment.sites[0]

    def add(model, base, rows, amount):
        experiment.add_model(model, 1)
        base = experiment.runs[base] if base else experiment.runs[model]
        run = base[site] | {"Qle": base[site]["Qle"].copy()}
        run["Qle"][rows] += amount
        experiment.runs[model] = base | {site: run}

    for index, change in enumerate((BROKEN | HONEST).values()):
        add(f"B{index}", "A", *change)
    experiment.add_model("better", 0.3)
    add("better_but_wild", "better", *BROKEN["possible but wild for a day"])
    experiment.add_model("local", 1)
    experiment.runs["local"] = {site: experiment.runs["A"][site]}
    experiment.write().build("scores", "fingerprints")
    return experiment


def status(experiment, model):
    arguments = ["compare", "A", model, "--fail-on-regression", "--flux", "Qle"]
    return CliRunner().invoke(main, [*arguments, "--lake", str(experiment.lake)]).exit_code


@pytest.mark.parametrize(("index", "case"), list(enumerate(BROKEN | HONEST)))
def test_a_few_bad_or_missing_values_fail(experiment, index, case):
    assert status(experiment, f"B{index}") == (3 if case in BROKEN else 0)


def test_gains_elsewhere_do_not_pay_for_a_wild_day(experiment):
    assert (status(experiment, "better"), status(experiment, "better_but_wild")) == (0, 3)


def test_an_equally_good_model_passes(experiment):
    pairs = permutations(["A", *TWINS], 2)
    assert not any(lsm_duck.compare(*pair, experiment.lake).regression for pair in pairs)


def test_the_verdict_says_how_much_of_the_record_it_rests_on(experiment):
    result = lsm_duck.compare("local", "A", experiment.lake, flux="Qle")
    assert not result.regression and result.fluxes["Qle"].coverage_pct == pytest.approx(20)
    assert "20 %" in result.summary[0]
