"""Format 1, written out here in full, so that a change which strands old lakes fails a test."""

import json
from datetime import datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import lsm_duck
from lsm_duck.lake.reader import Lake
from tests.support.experiment import Experiment

NOON = datetime(2010, 1, 1, 12)
TIME = pa.array([NOON], pa.timestamp("ms"))
FLUXES = ("Qle", "Qh", "NEE")


def fluxes(*values):
    return {name: pa.array([v], pa.float32()) for name, v in zip(FLUXES, values, strict=True)}


FILES = {
    "simulations/model=a%20b/site=S": {"time": TIME, **fluxes(15, 21, None)},
    "timesteps/site=S": {"time": TIME, "cell": [3 + 51 * 50], **fluxes(10, 20, 1)}
    | {f"{flux}_bar": [2.0] for flux in FLUXES},
    "cell_counts/model=a%20b": {"cell": [3 + 51 * 50]}
    | {
        name: pa.array([count], pa.int32())
        for name, count in {
            "Qle_n": 4,
            "Qle_losses": 1,
            "Qh_n": 0,
            "Qh_losses": 0,
            "NEE_n": 0,
            "NEE_losses": 0,
        }.items()
    },
    "scores": {"model": ["a b"], "flux": ["Qle"], "filter": ["none"], "inmv": [0.5]},
}
MANIFEST = {
    "format": 1,
    "kind": "lake",
    "version": "0" * 20,
    "datasets": {name.split("/")[0]: [f"_store/{name}/{'0' * 20}.parquet"] for name in FILES},
    "provenance": {
        "roles": {"evaluated": ["a b"], "benchmarks": [], "best": [], "empirical": []},
        "analysis": {"bins": 50, "limits": {"Tair": [220, 325], "VPD": [-1, 82]}, "pairs": []},
    },
}


@pytest.fixture
def lake(tmp_path):
    for name, columns in FILES.items():
        (tmp_path / "_store" / name).mkdir(parents=True)
        pq.write_table(pa.table(columns), tmp_path / "_store" / name / f"{'0' * 20}.parquet")
    (tmp_path / "lake.json").write_text(json.dumps(MANIFEST))
    return tmp_path


def test_format_1_opens(lake):
    connection = lsm_duck.connect(lake)
    assert connection.sql("from errors order by flux").fetchall() == [
        ("a b", "Qh", "S", NOON, 20, 21, 1, 2553, False),
        ("a b", "Qle", "S", NOON, 10, 15, 5, 2553, True),
    ]
    assert connection.sql("from loss_cells").fetchall() == [("a b", "Qle", 2553, 3, None, 4, 1, 25)]
    assert connection.sql("select inmv from scores").fetchall() == [(0.5,)]


def test_a_newer_format_is_neither_read_nor_built_over(lake, tmp_path_factory):
    (lake / "lake.json").write_text(json.dumps(MANIFEST | {"format": 2}))
    with pytest.raises(lsm_duck.UserError, match="Upgrade"):
        lsm_duck.connect(lake)
    with pytest.raises(lsm_duck.UserError, match="Upgrade"):
        Experiment(tmp_path_factory.mktemp("new"), sites=1, days=7).write().build(lake=lake)


@pytest.mark.parametrize("content", ["", "[]", '{"format": 1}', '{"format": "1"}'])
def test_a_damaged_manifest_is_named(lake, content):
    (lake / "lake.json").write_text(content)
    with pytest.raises(lsm_duck.UserError, match=r"lake\.json is damaged"):
        lsm_duck.connect(lake)


def test_a_bundle_cannot_link_to_files_outside_it(lake, tmp_path_factory):
    (lake / "lake.json").write_text(json.dumps(MANIFEST | {"kind": "bundle"}))
    outside = (lake / "_store/scores").rename(tmp_path_factory.mktemp("private") / "scores")
    (lake / "_store/scores").symlink_to(outside)
    with pytest.raises(lsm_duck.UserError, match="outside its folder"):
        lsm_duck.connect(lake)


@pytest.mark.parametrize("name", ["site=T", "Tair=2", "qle=0"])
def test_a_lake_in_a_folder_named_like_a_partition_is_refused(lake, tmp_path_factory, name):
    moved = lake.rename(tmp_path_factory.mktemp("outer") / name)
    with pytest.raises(lsm_duck.UserError, match="reads as a partition"):
        lsm_duck.connect(moved)


def test_a_lake_records_its_provenance(tmp_path, in_process):
    experiment = Experiment(tmp_path, sites=2, days=7).write()
    provenance = Lake(experiment.build("simulations")).provenance
    assert (provenance["lsm_duck"], provenance["analysis"]["bins"]) == (lsm_duck.__version__, 12)
    sizes = experiment.rows("select bytes from inputs where model = 'lsm' order by site")
    assert sizes == [
        (experiment.run_file("lsm", site).stat().st_size,) for site in experiment.sites
    ]
