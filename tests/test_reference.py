"""Ten real towers with stand-in models, against results from an independent implementation."""

import subprocess

import polars as pl
import pytest

import lsm_duck
from benchmarks.agreement import disagreements
from tests.support.experiment import COMMAND


@pytest.fixture(scope="module")
def lake(shared, tmp_path_factory):
    lake = tmp_path_factory.mktemp("reference") / "lake"
    catalog = shared / "reference/data_catalog.yaml"
    subprocess.run([*COMMAND, "build", "--catalog", catalog, "--lake", lake], check=True)
    return lake


def test_every_expected_result_is_matched(lake, shared):
    assert disagreements(lake, shared / "reference/expected") == {}


def test_the_comparison_notices_a_wrong_value(lake, shared, tmp_path):
    for file in (shared / "reference/expected").glob("*.csv"):
        rows = pl.read_csv(file, infer_schema=False)
        rows[0, "value" if "value" in rows.columns else rows.columns[-1]] = "7"
        rows.write_csv(tmp_path / file.name)
    assert disagreements(lake, tmp_path) == dict.fromkeys(
        ["cells", "fingerprints", "metrics", "scores"], 1
    )


def test_errors_and_cells_give_the_expected_losses(lake, shared):
    expected = pl.read_csv(shared / "reference/expected/cells.csv").sort("model", "flux").rows()
    found = lsm_duck.connect(lake).sql(
        "select model, flux, count(distinct cell), count(*), count_if(is_loss) from errors "
        "where is_loss is not null group by all order by all"
    )
    assert found.fetchall() == expected


def test_the_ozflux_repair_is_a_finding(lake):
    query = "select site from findings where variable = 'VPD' and message like '%kPa%' order by 1"
    assert lsm_duck.connect(lake).sql(query).fetchall() == [("AU-Emr",), ("AU-Lit",)]
