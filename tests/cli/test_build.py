import shlex
import subprocess
import sys
from pathlib import Path

import netCDF4
import pytest

from lsm_duck.cli import COMMANDS
from tests.support.experiment import Experiment

ROOT = Path(__file__).parents[2]


def test_the_summary_ends_with_commands_that_work(built, invoke, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    result = invoke("build", "--catalog", built.path)
    assert "lrf" not in result.stdout
    lines = result.stdout.split("Try next:")[1].splitlines()
    commands = [words[1:] for line in lines if (words := shlex.split(line, comments=True))]
    assert [words[0] for words in commands] == ["explain", "compare", "report", "sql", "sql"]
    outputs = [invoke(*words) for words in commands]
    assert [each.exit_code for each in outputs] == [0] * 5
    assert all(name in outputs[3].stdout for name in ("like_for_like", "shuffled", "held_out"))


def test_a_build_of_the_scores_alone_says_how_to_get_the_rest(built, invoke, tmp_path):
    result = invoke("build", "scores", "--catalog", built.path, "--lake", tmp_path)
    assert "iNMV" in result.stdout
    assert "lsm-duck build --catalog" in result.stdout.split("Try next:")[1]
    assert "Scoring sites" in result.stderr
    assert "lsm-duck build controls" in invoke("sql", "--lake", tmp_path, "from controls").stderr


def test_one_tower_and_the_default_roles_give_metrics_and_the_reason(tmp_path, in_process, invoke):
    experiment = Experiment(tmp_path, sites=1)
    del experiment.catalog["benchmarks"], experiment.catalog["best"]
    result = invoke("build", "--catalog", experiment.write().path)
    assert (result.exit_code, "NME" in result.stdout, "Not trained" in result.stdout) == (
        0,
        True,
        True,
    )
    experiment.catalog["best"] = ["RF"]
    result = invoke("build", "--catalog", experiment.write().path)
    assert (result.exit_code, "RF cannot be trained" in result.stderr) == (1, True)


def truncate(experiment):
    file = experiment.run_file("lsm", experiment.sites[0])
    file.write_bytes(file.read_bytes()[:9000])
    return file.name


def wrong_unit(experiment):
    with netCDF4.Dataset(experiment.run_file("lsm", experiment.sites[0]), "a") as file:
        file["Qh"].units = "furlongs"
    return "furlongs"


def misspelt_key(experiment):
    experiment.catalog["benchmark"] = experiment.catalog.pop("benchmarks")
    experiment.write_catalog()
    return "benchmarks"


@pytest.mark.parametrize("spoil", [truncate, wrong_unit, misspelt_key])
def test_bad_input_gives_one_message(tmp_path, spoil):
    experiment = Experiment(tmp_path, sites=2, days=14).write()
    cause = spoil(experiment)
    result = experiment.run("build")
    assert (result.returncode, result.stdout, result.stderr.count("Error")) == (1, "", 1)
    assert cause in result.stderr
    assert "Traceback" not in result.stderr


def test_the_root_catalog_says_how_to_get_data(invoke, tmp_path):
    (tmp_path / "data_catalog.yaml").write_bytes((ROOT / "data_catalog.yaml").read_bytes())
    assert "lsm-duck fetch" in invoke("build", "--catalog", tmp_path / "data_catalog.yaml").stderr


def test_a_script_needs_no_main_guard(tmp_path):
    Experiment(tmp_path, sites=2, days=14).write()
    (tmp_path / "script.py").write_text(
        "import lsm_duck\nlake = lsm_duck.build(tables=['sites'])\n"
        "print(lsm_duck.connect(lake).sql('select count(*) from sites').fetchall())\n"
    )
    assert (
        subprocess.check_output([sys.executable, "script.py"], cwd=tmp_path, text=True)
        == "[(2,)]\n"
    )


@pytest.mark.parametrize("command", COMMANDS)
def test_each_help_text_has_an_example(invoke, command):
    assert f"  lsm-duck {command}" in invoke(command, "--help").stdout


def test_help_and_an_idle_build_load_no_heavy_library(built):
    script = (
        "import sys, lsm_duck, lsm_duck.cli; lsm_duck.build();"
        "heavy = {'numpy', 'polars', 'pyarrow', 'duckdb', 'netCDF4', 'jinja2', 'rich'};"
        "print(*heavy & {*sys.modules})"
    )
    assert (
        subprocess.check_output([sys.executable, "-c", script], cwd=built.folder, text=True) == "\n"
    )
