"""A lake and a bundle that release 0.1.0 wrote, from synthetic inputs (see make_first_release)."""

import json
import tarfile
from pathlib import Path

import pytest
from click.testing import CliRunner

import lsm_duck
from lsm_duck.cli import main
from lsm_duck.lake.reader import Lake
from tests.lake import make_first_release
from tests.support.experiment import assert_same_tables, contents

EXAMPLES = """
    alike_models costliest_cells diurnal_errors edge_or_centre errors_by_vpd filter_gains
    gap_filling metrics_by_vegetation scoreboard worst_sites worst_weather
"""


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch, in_process):
    with tarfile.open(make_first_release.ARCHIVE) as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)


def released(folder):
    return json.loads(Path("tables.json").read_text())[folder]


def run(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.mark.parametrize("folder", ["lake", "bundle"])
def test_every_table_has_the_rows_that_it_had(folder):
    connection = lsm_duck.connect(folder)
    assert len(released(folder)) == 30
    for table, then in released(folder).items():
        assert then["contents"][0] > 0, table
        assert make_first_release.contents(connection, table, then["columns"]) == then["contents"]


@pytest.mark.parametrize("where", [[], ["--lake", "bundle"]], ids=["lake", "bundle"])
def test_the_commands_read_it(where):
    for example in EXAMPLES.split():
        assert run("sql", "-f", example, *where)
    assert "lsm" in run("explain", "lsm", *where)
    assert "other" in run("compare", "lsm", "other", *where)
    run("report", *where)
    run("plot", "inmv", "--flux", "Qle", *where)
    run("export", "again", "--timesteps", "--cells", *where)
    assert {*Lake("again").tables} == {*released("bundle")}
    site = Lake("again").provenance["bundle"]["sites"][0]
    run("export", "one", "--site", site, *where)
    assert {"scores", "fingerprints", "head_to_head"} <= {*Lake("one").tables}
    for bundle in ("bundle", "again", "one"):
        run("verify", bundle)


def test_a_build_over_it_equals_a_new_one_and_keeps_every_column():
    query = "select model, flux, cell, n, losses from loss_cells order by all"
    cells = lsm_duck.connect("lake").sql(query).fetchall()
    built, new = lsm_duck.build(progress=False), lsm_duck.build(lake="new", progress=False)
    assert_same_tables(contents(built), contents(new))
    assert {path.relative_to(built) for path in built.rglob("*.parquet")} == {
        path.relative_to(new) for path in new.rglob("*.parquet")
    }
    assert lsm_duck.connect(built).sql(query).fetchall() == cells
    for table, then in released("lake").items():
        assert {*then["columns"]} <= {each.name for each in Lake(built).definitions[table].columns}
