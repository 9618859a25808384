"""`training.cache`, on synthetic towers."""

import shutil
import subprocess

import netCDF4
import numpy as np
import pytest

from lsm_duck import UserError
from lsm_duck.lake.reader import Lake
from lsm_duck.pipeline import training_cache
from lsm_duck.pipeline.stages import training
from tests.support.experiment import COMMAND, Experiment, assert_same_tables

MODELS, FLUXES = ["1lin", "2lin"], ("Qle", "Qh", "NEE")
EVERYTHING = dict.fromkeys(MODELS, FLUXES)


def experiment_in(folder, shared_folder=None):
    experiment = Experiment(folder, sites=3, days=14)
    experiment.runs = {"lsm": experiment.runs["lsm"]}
    # A gap, so that training has something to report.
    experiment.weather[experiment.sites[0]]["Tair"][100:110] = np.nan
    experiment.catalog |= {
        "models": {"lsm": experiment.catalog["models"]["lsm"]},
        "benchmarks": MODELS,
        "best": [],
        "training": {"cache": str(shared_folder)} if shared_folder else {"forcing": "all"},
    }
    return experiment.write()


def results(lake):
    with Lake(lake).connect() as connection:
        tables = ("simulations", "findings", "models")
        return {name: connection.sql(f"from {name} order by all").pl() for name in tables}


def build(experiment):
    return results(experiment.build("findings"))


@pytest.fixture(scope="module")
def uncached(tmp_path_factory, in_process):
    return build(experiment_in(tmp_path_factory.mktemp("uncached")))


@pytest.fixture(scope="module")
def filled_once(tmp_path_factory, in_process):
    folder = tmp_path_factory.mktemp("filled")
    build(experiment_in(folder, folder / "cache"))
    return folder / "cache"


@pytest.fixture
def filled(filled_once, tmp_path):
    return shutil.copytree(filled_once, tmp_path / "cache")


@pytest.fixture
def second(tmp_path, filled):
    return experiment_in(tmp_path / "second", filled)


@pytest.fixture
def trained(monkeypatch, filled_once, uncached):
    """By model, the fluxes that are trained from here on."""
    asked, train = {}, training.train
    monkeypatch.setattr(training, "train", lambda own, *a: asked.update(own) or train(own, *a))
    return asked


def test_a_second_lake_trains_nothing_and_outlives_the_cache(second, filled, trained, uncached):
    # Other paths and file names for the same towers.
    (second.folder / "met").rename(second.folder / "forcing")
    second.catalog["observations"]["met"] = "forcing/{site}.nc"
    assert_same_tables(build(second), uncached)
    version = Lake(second.lake).manifest["version"]
    assert str(filled) not in str(Lake(second.lake).manifest)
    shutil.rmtree(filled)
    second.catalog["training"]["cache"] = "elsewhere"
    assert_same_tables(build(second), uncached)
    assert Lake(second.lake).manifest["version"] == version
    assert not trained


def test_fluxes_are_cached_one_by_one(tmp_path, trained, uncached):
    first, second = (experiment_in(tmp_path / name, tmp_path / "cache") for name in "ab")
    first.catalog["analysis"]["fluxes"] = ["Qh"]
    build(first)
    second.catalog["analysis"]["fluxes"] = ["Qle"]
    build(second)
    del second.catalog["analysis"]["fluxes"]
    # One flux from the lake, one from the cache and one from training.
    assert_same_tables(build(second), uncached)
    assert trained == dict.fromkeys(MODELS, ("NEE",))


@pytest.mark.parametrize("change", ["weather", "flags", "seed", "forcing", "sites", "code"])
def test_what_changes_a_model_misses_the_cache(second, trained, monkeypatch, change):
    site = second.sites[1]
    if change == "weather":
        second.weather[site]["SWdown"][31] += 1
        second.write_tower(site)
    elif change == "flags":
        with netCDF4.Dataset(second.folder / f"flux/{site}.nc", "a") as file:
            flags = file.createVariable("Qh_qc", "i4", file["Qh"].dimensions)
            flags[:] = 0
            flags[31] = 1
    elif change == "seed":
        second.catalog["analysis"]["seed"] = 1
    elif change == "forcing":
        second.catalog["training"]["forcing"] = "measured"
    elif change == "sites":
        second.catalog["observations"]["exclude"] = [site]
    else:
        monkeypatch.setattr("lsm_duck.pipeline.plan.code", lambda module: "other")
    build(second)
    assert trained == (dict.fromkeys(MODELS, ("Qh",)) if change == "flags" else EVERYTHING)


def test_damaged_entries_are_trained_again_and_other_files_stay(second, filled, trained, uncached):
    entries = sorted(filled.iterdir())
    whole = [entry.read_bytes() for entry in entries]
    middle = len(whole[0]) // 2
    damaged = [
        whole[0][:middle] + bytes([whole[0][middle] ^ 1]) + whole[0][middle + 1 :],
        whole[1][:-30],
        b"",
        whole[4],
    ]
    for entry, content in zip(entries, damaged, strict=False):
        entry.write_bytes(content)
    others = [filled / name for name in ("notes.txt", "lsm-duck-mine.zip", f".{'0' * 16}.partial")]
    for file in others:
        file.write_text("mine")
    assert_same_tables(build(second), uncached)
    assert sum(map(len, trained.values())) == len(damaged)
    assert [file.read_text() for file in others] == ["mine"] * 3
    trained.clear()
    second.build("findings", lake=second.folder / "third")
    assert not trained


def test_a_build_that_is_stopped_leaves_no_part_of_an_entry(tmp_path, monkeypatch, in_process):
    def stop(*arguments):
        assert not list((tmp_path / "cache").glob("*.zip"))
        raise KeyboardInterrupt

    monkeypatch.setattr(training_cache, "read_table", stop)
    with pytest.raises(KeyboardInterrupt):
        build(experiment_in(tmp_path, tmp_path / "cache"))
    assert not list((tmp_path / "cache").iterdir())


def test_two_builds_share_it_at_once(tmp_path, trained, uncached):
    *both, third = (experiment_in(tmp_path / name, tmp_path / "cache") for name in "abc")
    command = [*COMMAND, "build", "findings", "--jobs", "1"]
    builds = [subprocess.Popen(command, cwd=each.folder) for each in both]
    assert [each.wait() for each in builds] == [0, 0]
    for found in (*(results(each.lake) for each in both), build(third)):
        assert_same_tables(found, uncached)
    assert not trained


def test_a_cache_that_cannot_be_written_is_only_reported(tmp_path, caplog, uncached):
    (tmp_path / "file").touch()
    assert_same_tables(build(experiment_in(tmp_path, tmp_path / "file/cache")), uncached)
    assert caplog.text.count("Nothing is added to the training cache") == 1
    with pytest.raises(UserError, match="is a file"):
        build(experiment_in(tmp_path, tmp_path / "file"))
