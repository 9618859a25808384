"""Fluxes beyond the default three."""

import os
import shutil
from pathlib import Path

import netCDF4
import pytest
from click.testing import CliRunner

import lsm_duck
from lsm_duck.cli import main
from lsm_duck.core.variables import FLUXES
from lsm_duck.lake.templates import SQL_FOLDER
from tests.support.experiment import Experiment
from tests.support.oracle import Oracle
from tests.support.report import packed_content


def test_seventy_models_in_nine_fluxes_score_as_each_does_alone(tmp_path, in_process):
    experiment = Experiment(tmp_path, sites=1, days=7)
    for index in range(68):
        experiment.add_model(f"m{index:02}", 1 + index / 70)
    experiment.add_fluxes()
    experiment.catalog["analysis"]["fluxes"] = list(FLUXES)
    experiment.write().build("scores")
    for flux in ("Qle", "LWup"):
        oracle = Oracle(experiment, flux)
        query = f"select model, inmv from scores where flux = '{flux}' and filter = 'lrf50'"
        found = dict(experiment.rows(query))
        assert len(found) == 70
        assert found == pytest.approx({m: oracle.score(m, "lrf50")[0] for m in found})
    assert experiment.rows("select count(distinct (model, flux)) from loss_cells") == [(630,)]


def test_a_flux_that_towers_or_best_models_lack_stops_nothing(tmp_path, in_process):
    experiment = Experiment(tmp_path, sites=2, days=14)
    experiment.add_fluxes()
    for site in experiment.sites:
        del experiment.observed[site]["Qg"], experiment.runs["good"][site]["GPP"]
    experiment.catalog["analysis"]["fluxes"] = ["Qh", "GPP", "Qg"]
    experiment.write().build()
    for table, fluxes in {
        "scores": ["GPP", "Qh"],
        "loss_cells": ["Qh"],
        "fingerprints": ["Qh"],
        "fingerprint_intervals": ["Qh"],
    }.items():
        assert experiment.rows(f"select list(distinct flux order by flux) from {table}") == [
            (fluxes,)
        ]


def test_a_model_without_any_of_the_fluxes_is_warned_of_and_not_offered(
    tmp_path, in_process, monkeypatch
):
    experiment = Experiment(tmp_path, sites=1, days=14)
    experiment.add_fluxes()
    del experiment.runs["other"][experiment.sites[0]]["GPP"]
    experiment.catalog["analysis"]["fluxes"] = ["GPP"]
    monkeypatch.chdir(experiment.write().folder)
    said = CliRunner().invoke(main, ["build"]).stdout
    assert "other: The model has none of the fluxes to score: GPP." in said
    assert "explain lsm" in said
    assert "compare lsm" not in said
    assert "GPP_pct" in CliRunner().invoke(main, ["sql", "-f", "gap_filling"]).stdout


RECORD = """_FLUXES = (
    Flux("Qstore", "W/m2", "Heat going into storage", (-900, 1500), positive="down"),
"""


def test_a_new_flux_takes_one_record_and_no_other_edit(tmp_path):
    package = shutil.copytree(Path(lsm_duck.__file__).parent, tmp_path / "copy/lsm_duck")
    shutil.copytree(SQL_FOLDER, package / "sql", dirs_exist_ok=True)
    variables = package / "core/variables.py"
    variables.write_text(variables.read_text().replace("_FLUXES = (\n", RECORD, 1))

    experiment = Experiment(tmp_path, days=10)
    for series in (experiment.observed, *experiment.runs.values()):
        for fluxes in series.values():
            fluxes["Qstore"] = fluxes["Qh"] / 4
    experiment.catalog["empirical"] = ["1lin"]
    experiment.catalog["analysis"] |= {"fluxes": ["Qh", "Qstore"], "pairs": [["Tair", "VPD"]]}
    for path in experiment.write().folder.glob("[fr]*/**/*.nc"):
        with netCDF4.Dataset(path, "a") as file:
            file["Qstore"].units = "W/m2"

    def run(*arguments):
        result = experiment.run(*arguments, env=os.environ | {"PYTHONPATH": str(package.parent)})
        assert result.returncode == 0, result.stderr
        return result.stdout

    assert "Qstore" in run("build", "--jobs", 1)
    # A quarter of Qh has the losses, the iNMV and the ranks of Qh.
    for columns, table in {
        "model, cell, n, losses": "loss_cells",
        "model, x_bin, y_bin, loss_ratio": "fingerprints",
        "model, filter, control, round(inmv, 6)": "controls",
        "evaluated, model, metric_group, mean_rank": "ranks",
    }.items():
        query = f"select {columns} from {table} where flux = '{{}}' order by all"
        both = " union all ".join(f"({query.format(flux)})" for flux in ("Qh", "Qstore"))
        _, *lines = run("sql", both, "--format", "csv").splitlines()
        assert lines[: len(lines) // 2] == lines[len(lines) // 2 :] != []
    assert "For Qstore" in run("explain", "lsm", "--flux", "Qstore")
    assert "Qstore" in run("compare", "lsm", "other")
    assert "inmv_Qstore" in run("plot", "inmv", "--flux", "Qstore")
    run("export", "bundle", "--timesteps")
    assert "Heat going into storage" in (tmp_path / "bundle/data_dictionary.csv").read_text()
    run("report", "--lake", "bundle")
    assert "Qstore" in packed_content(tmp_path / "report.html")
