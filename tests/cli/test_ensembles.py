"""An ensemble of synthetic runs, from its path to the summary and the example query."""

import json

import numpy as np
import pytest

from lsm_duck.cli import ensembles
from lsm_duck.cli.summary import summarise
from lsm_duck.lake.reader import Lake
from lsm_duck.synthetic.files import write_netcdf
from tests.support.experiment import Experiment

NOISE = {"01": 3.0, "02": 1.0, "03": 4.0, "10": 2.0}
CRASHED = "11"


@pytest.fixture(scope="module")
def experiment(tmp_path_factory, in_process):
    experiment = Experiment(tmp_path_factory.mktemp("ensemble"), sites=2).write()
    experiment.members = {}
    for member, noise in (NOISE | {CRASHED: 0.5}).items():
        for site in experiment.sites[: 1 if member == CRASHED else None]:
            experiment.members[member, site] = run = experiment.noisy(site, noise)
            write_netcdf(experiment.folder / f"tuned/{member}/{site}.nc", run)
    experiment.catalog["models"]["e"] = "tuned/{member}/{site}.nc"
    experiment.build("scores", "metrics", "models", "sites")
    return experiment


def ranking(lake):
    others, block = summarise(Lake(lake)).split("Ensemble e: ")
    return others, [line.split() for line in block.split("\n\n")[0].splitlines()]


def test_the_models_table_names_each_members_ensemble(experiment):
    rows = experiment.rows("select model, ensemble, member from models")
    assert {("e-01", "e", "01"), ("e-11", "e", "11"), ("lsm", None, None)} < set(rows)


def test_the_summary_ranks_the_members_that_have_every_timestep(experiment):
    others, rows = ranking(experiment.lake)
    assert [row[:2] for row in rows[2:6]] == [
        ["1", "e-02"], ["2", "e-10"], ["3", "e-01"], ["4", "e-03"],
    ]  # fmt: skip
    assert [row[-1] for row in rows[2:6]] == ["1.00", "2.00", "3.00", "4.00"]
    query = "select inmv from scores where filter = 'none' and flux = 'Qle' and model = 'e-{}'"
    qle = [experiment.rows(query.format(member))[0][0] for member in NOISE]
    assert rows[6][:2] == ["median", f"{np.median(qle):.2f}"]
    assert rows[7][:2] == ["spread", f"{np.ptp(qle):.2f}"]
    assert " ".join(rows[-1]) == "e-11 is not ranked: it has 50.0 % of the others' timesteps."
    assert ("e-02" in others, "e-10" in others) == (True, False)


def test_a_large_ensemble_shows_its_best_and_its_worst(experiment, monkeypatch):
    monkeypatch.setattr(ensembles, "MOST_SHOWN", 2)
    rows = ranking(experiment.lake)[1]
    assert [row[:2] for row in rows[2:5]] == [["1", "e-02"], ["(2", "more)"], ["4", "e-03"]]


def test_without_benchmarks_the_members_are_ranked_by_nme(experiment, monkeypatch, tmp_path):
    monkeypatch.setattr(experiment, "path", experiment.folder / "plain.yaml")
    monkeypatch.setattr(experiment, "catalog", experiment.catalog | {"benchmarks": [], "best": []})
    rows = ranking(experiment.build("metrics", "models", "sites", lake=tmp_path / "lake"))[1]
    errors = []
    for site in experiment.sites:
        observed, simulated = (
            experiment.observed[site]["Qle"],
            experiment.members["02", site]["Qle"],
        )
        errors.append(np.abs(simulated - observed).sum() / np.abs(observed - observed.mean()).sum())
    assert "NME" in rows[0]
    assert rows[2][:3] == ["1", "e-02", f"{np.median(errors):.2f}"]


@pytest.mark.parametrize(
    "text", ["member,g1\n01,3.5\n02,4.5\n", "\ufeffMember;g1\r\n1;3.5\r\n2;4.5\r\n"]
)
def test_the_example_joins_scores_to_parameters(experiment, invoke, tmp_path, text):
    (path := tmp_path / "it's.csv").write_text(text)
    options = ("--lake", experiment.lake, "--set", f"parameters={path}", "--format", "json")
    rows = json.loads(invoke("sql", "-f", "ensemble_parameters", *options).stdout)
    assert {row["member"]: row["g1"] for row in rows} == {
        "01": 3.5, "02": 4.5, "03": None, "10": None, "11": None,
    }  # fmt: skip
    assert len(rows) == 3 * 5
