"""Paths that users give: `~` is the home folder, and no output destroys what cannot be remade."""

import shutil

import click
import matplotlib.font_manager  # noqa: F401 - so that its cache is found before HOME moves
import pytest

import lsm_duck
from lsm_duck.cli import COMMANDS, main
from lsm_duck.cli.options import UserPath
from tests.support.experiment import Experiment


@pytest.fixture(scope="module")
def original(tmp_path_factory, in_process):
    """One model's runs are tables, as the output of `sql` is; that of the last site is not used."""
    experiment = Experiment(tmp_path_factory.mktemp("paths"), sites=3, days=14).write()
    experiment.build("simulations")
    with lsm_duck.connect(experiment.lake) as connection:
        for site in experiment.sites:
            run = f"select time, Qle, Qh from simulations where model = 'lsm' and site = '{site}'"
            connection.sql(run).write_csv(str(experiment.folder / f"{site}.csv"))
    experiment.catalog["models"]["table"] = {
        "path": "{site}.csv",
        "stamp": "start",
        "time_zone": "local",
    }
    experiment.catalog["observations"]["exclude"] = experiment.sites[-1:]
    experiment.build("scores", "fingerprints")
    lsm_duck.export(experiment.folder / "bundle", experiment.lake)
    return experiment


@pytest.fixture
def home(original, tmp_path, monkeypatch):
    """The experiment lies in the home folder, and the working folder is empty."""
    monkeypatch.setenv("HOME", str(shutil.copytree(original.folder, tmp_path / "home")))
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    return tmp_path / "home"


def snapshot(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path: path.read_bytes() for path in files if path.name != "digests.json"}


@pytest.mark.parametrize("found_by", ["--catalog=~/data_catalog.yaml", "--lake=~/lake"])
@pytest.mark.parametrize(
    "target",
    [
        "{0}.csv",
        "{2}.csv",
        "link.csv",
        "met/{0}.nc",
        "data_catalog.yaml",
        "lake/lake.json",
        "lake/scores/part-0.parquet",
        "lake/scores/new.parquet",
        "lake/_store/lsm-duck.ledger",
        "bundle/scores.parquet",
        "bundle/data_dictionary.csv",
    ],
)
def test_sql_overwrites_no_input_catalog_or_lake(original, home, invoke, target, found_by):
    (home / "link.csv").symlink_to(f"{original.sites[0]}.csv")
    before, output = snapshot(home), home / target.format(*original.sites)
    result = invoke("sql", "select 1", "--format", "csv", "-o", output, found_by)
    assert result.exit_code == 1
    assert "never overwritten" in result.stderr or "lake's own files" in result.stderr
    assert snapshot(home) == before


def test_a_lake_knows_its_inputs_without_a_catalog(original, home, invoke):
    (home / "data_catalog.yaml").unlink()
    result = invoke("sql", "select 1", "-o", f"~/{original.sites[0]}.csv", "--lake", "~/lake")
    assert "never overwritten" in result.stderr


@pytest.mark.parametrize("name", ["~/lake/mine.csv", "~/out/{0}.csv", "~old.csv"])
def test_an_earlier_output_is_replaced(original, home, invoke, name):
    for _ in range(2):
        output = name.format(*original.sites)
        assert invoke("sql", "select 1", "-o", output, "--lake", "~/lake").exit_code == 0


@pytest.mark.parametrize(
    "command",
    [
        ["report", "-o", "~/lake/scores/report.html"],
        ["plot", "fingerprints", "-o", "~/lake/scores"],
        ["export", "~/lake/_store/bundle"],
    ],
)
def test_no_command_writes_among_a_lakes_files(home, invoke, command):
    before = snapshot(home)
    assert "lake's own files" in invoke(*command, "--lake", "~/lake").stderr
    assert snapshot(home) == before


def test_python_reads_a_tilde_as_the_home_folder(home):
    catalog = "~/data_catalog.yaml"
    assert lsm_duck.build(catalog, "~/lake", ["sites"], progress=False) == home / "lake"
    assert lsm_duck.report(output="~/r.html", catalog=catalog) == home / "r.html"
    assert lsm_duck.export("~/out", catalog=catalog) == home / "out"
    assert lsm_duck.verify("~/out") > 5
    picture = lsm_duck.plot("fingerprints", lake="~/lake", fluxes="Qh", output="~/a.png", dpi=50)
    assert picture == [home / "a.png"]
    assert not list(home.with_name("work").iterdir())


def test_every_path_on_the_command_line_reads_a_tilde(home, invoke):
    (home / "q.sql").write_text("select 1 as n")
    invoke("sql", "--file=~/q.sql", "--output=~/a.csv", "--catalog=~/data_catalog.yaml")
    assert (home / "a.csv").read_text() == "n\n1\n"
    paths = [
        option.type
        for name in COMMANDS
        for option in main.get_command(None, name).params
        if isinstance(option.type, click.Path)
    ]
    assert len(paths) > 20
    assert all(isinstance(path, UserPath) for path in paths)
