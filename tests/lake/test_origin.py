"""A lake that is found through a catalog is that catalog's, as it and its files are now."""

import json
import os
import shutil
from copy import deepcopy

import pytest
from click.testing import CliRunner

import lsm_duck
from lsm_duck import UserError
from lsm_duck.cli import main
from lsm_duck.lake import digests
from tests.support.experiment import Experiment


@pytest.fixture(scope="module")
def built(tmp_path_factory, in_process):
    experiment = Experiment(tmp_path_factory.mktemp("origin"), sites=2, days=14)
    experiment.catalog["filters"] = {"warm": "Tair > 285"}
    experiment.write().build("scores")
    return experiment


@pytest.fixture
def project(built, tmp_path):
    copy = deepcopy(built)
    copy.folder = shutil.copytree(built.folder, tmp_path / "copy")
    copy.lake, copy.path = copy.folder / "lake", copy.folder / built.path.name
    return copy


def sites(project):
    return lsm_duck.connect(catalog=project.path).sql("select count(*) from sites").fetchall()[0][0]


def rerun(project, model="lsm"):
    project.add_model(model, 2.0)
    project.write_model(model)


@pytest.mark.parametrize(
    "command",
    [
        ["sql", "from scores"],
        ["explain", "lsm"],
        ["compare", "other", "lsm", "--fail-on-regression"],
        ["plot"],
        ["report"],
        ["export", "bundle"],
    ],
    ids=lambda command: command[0],
)
def test_no_command_gives_an_old_verdict(project, command, monkeypatch):
    rerun(project)
    monkeypatch.chdir(project.folder)
    result = CliRunner().invoke(main, command)
    assert result.exit_code == 1
    assert f"Files changed: {project.sites[0]}.nc (lsm at {project.sites[0]})" in result.output
    assert f"Run `lsm-duck build`, or give `--lake {project.lake}`" in result.output


def test_the_lake_can_be_read_as_it_stands_or_built(project):
    rerun(project)
    assert project.rows("select count(*) from sites") == [(2,)]
    project.build("scores")
    assert sites(project) == 2


def test_a_refused_build_leaves_the_lake_outdated(project):
    project.run_file("lsm", project.sites[0]).write_text("not NetCDF")
    with pytest.raises(UserError):
        project.build("scores")
    with pytest.raises(UserError, match="Files changed"):
        sites(project)


def test_a_second_catalog_takes_the_lake_over(project):
    second = project.folder / "second.yaml"
    second.write_text(project.path.read_text().replace("bins: 12", "bins: 8"))
    lsm_duck.build(second, tables=["sites"], progress=False)
    with pytest.raises(UserError, match=r"Settings changed: analysis\.bins\n"):
        sites(project)


def test_files_that_come_and_go_are_named(project):
    first, new = project.sites[0], "XX-New"
    project.run_file("other", first).unlink()
    for kind in ("met", "flux"):
        shutil.copy(project.folder / f"{kind}/{first}.nc", project.folder / f"{kind}/{new}.nc")
    with pytest.raises(UserError, match=rf"added: {new}.nc \(tower.*\n.*gone: {first}.nc \(other"):
        sites(project)


def test_inputs_that_are_all_gone_vouch_for_nothing(project):
    shutil.rmtree(project.folder / "met")
    with pytest.raises(UserError, match=r"(?s)Files gone.*Bring the inputs back.*--lake"):
        sites(project)


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"filters": {"warm": "Tair > 290"}}, r"filters\.warm\n"),
        ({"filters": {}}, r"filters\.warm \(removed\)"),
        ({"best": ["fine"]}, "best"),
        ({"training": {"forcing": "measured"}}, r"training\.forcing"),
    ],
)
@pytest.mark.parametrize("first_release", [False, True])
def test_other_settings_are_named(project, change, named, first_release):
    if first_release:
        as_first_release(project)
    project.catalog |= change
    project.write_catalog()
    with pytest.raises(UserError, match=f"Settings changed: {named}"):
        sites(project)


def test_a_comment_or_a_default_written_out_changes_nothing(project):
    project.path.write_text(f"# Notes\nlake: ./lake\nempirical: []\n{project.path.read_text()}")
    assert sites(project) == 2


def test_a_touched_file_is_read_once(project, monkeypatch):
    monkeypatch.setattr(digests, "_is_settled", lambda look: True)
    sites(project)
    (file := project.run_file("lsm", project.sites[0])).touch()
    read, file_digest = [], digests.file_digest
    monkeypatch.setattr(digests, "file_digest", lambda f: read.append(f) or file_digest(f))
    assert sites(project) == sites(project) == 2
    assert read == [file]


def as_first_release(project):
    """Release 0.1.0 recorded each source's settings, and no digests."""
    manifest = json.loads((project.lake / "lake.json").read_text())
    del manifest["provenance"]["origin"]
    paths = project.catalog
    manifest["provenance"]["sources"] = {
        key: {name: {"pattern": pattern, "stamp": None} for name, pattern in paths[key].items()}
        for key in ("observations", "models")
    }
    (project.lake / "lake.json").write_text(json.dumps(manifest))


def test_a_lake_without_digests_is_judged_by_sizes_and_times(project):
    as_first_release(project)
    assert sites(project) == 2
    os.utime(project.run_file("lsm", project.sites[0]), (1e9, 1e9))
    with pytest.raises(UserError, match=r"Files changed: [^,]*lsm[^,]*\n"):
        sites(project)
    for file in project.folder.rglob("*.nc"):
        os.utime(file, (1e9, 1e9))
    assert sites(project) == 2
