import csv
import json
import re
import shutil
import subprocess
import sys

import duckdb
import fastparquet
import numpy as np
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

import lsm_duck
from lsm_duck.bundle import writing
from lsm_duck.bundle.credit import NO_LICENCE, PLUMBER2, SYNTHETIC, UNKNOWN, credits
from lsm_duck.cli import main
from lsm_duck.lake.reader import Lake
from tests.support.awkward_names import AWKWARD, SITES, rows, with_tables

WITHOUT_LSM_DUCK = "import sys; sys.modules['lsm_duck'] = None\n"


def snippets(bundle, language):
    return re.findall(rf"```{language}\n(.*?)```", (bundle / "README.md").read_text(), re.DOTALL)


def test_results_only_by_default(lake, tmp_path):
    result = CliRunner().invoke(main, ["export", str(tmp_path / "out"), "--lake", str(lake)])
    assert result.exit_code == 0, result.output
    assert "without time series" in result.output
    bundle = Lake(tmp_path / "out")
    left = {*Lake(lake).tables} - {*bundle.tables}
    assert left == {"observations", "simulations", "errors", "loss_cells"}
    assert not [path for path in bundle.folder.iterdir() if path.is_dir()]
    with pytest.raises(lsm_duck.UserError, match="left out of this bundle"):
        bundle.require("errors")


def test_every_table_is_the_lakes(lake, whole_bundle):
    assert Lake(whole_bundle).tables == Lake(lake).tables
    with lsm_duck.connect(lake) as one, lsm_duck.connect(whole_bundle) as other:
        for table in {*Lake(lake).tables} - {"inputs", "findings"}:
            query = f"from {table} order by all"
            assert one.sql(query).pl().equals(other.sql(query).pl()), table


def test_a_sites_files_stay_aligned(lake, whole_bundle):
    for dataset, model in (("observations", None), ("timesteps", None), ("simulations", AWKWARD)):
        ours, theirs = (Lake(f).site_files(dataset, SITES, model) for f in (lake, whole_bundle))
        assert list(theirs) == SITES
        for site in SITES:
            assert pq.ParquetFile(ours[site]).read().equals(pq.ParquetFile(theirs[site]).read())


def test_a_copy_gives_the_same_scores_without_lsm_duck(lake, whole_bundle, tmp_path):
    copy = shutil.copytree(whole_bundle, tmp_path / "elsewhere")
    script = """import json, duckdb, pyarrow.parquet as pq
arrow = [list(row.values()) for row in pq.read_table("scores.parquet").to_pylist()]
print(json.dumps([duckdb.sql("from 'scores.parquet'").fetchall(), arrow]))"""
    output = subprocess.check_output([sys.executable, "-c", WITHOUT_LSM_DUCK + script], cwd=copy)
    expected = [list(row) for row in rows(lake, "from scores")]
    assert expected
    assert json.loads(output) == [expected, expected]


def test_the_readmes_snippets_run(lake, whole_bundle, monkeypatch):
    python = snippets(whole_bundle, "python")
    script = WITHOUT_LSM_DUCK + "".join(python)
    output = subprocess.check_output([sys.executable, "-c", script], cwd=whole_bundle, text=True)
    assert len(python) == 3
    assert "0 is level with the best benchmark" in output

    monkeypatch.chdir(whole_bundle)
    scores, losses = (duckdb.connect().sql(q).fetchall() for q in snippets(whole_bundle, "sql"))
    assert scores == rows(lake, "from scores where filter = 'none'")
    query = "select avg(error), 100 * avg(is_loss::int) from errors where flux = 'Qle' and model"
    expected = rows(lake, f"{query} like '<b>%'")[0]
    assert next(row[1:] for row in losses if row[0] == AWKWARD) == pytest.approx(expected)


def test_files_describe_themselves(whole_bundle):
    with (whole_bundle / "data_dictionary.csv").open(encoding="utf-8-sig", newline="") as file:
        entries = list(csv.DictReader(file))
    assert not [cell for row in entries for cell in row.values() if cell[:1] in {*"=+-@"}]
    dictionary = {(row["table"], row["column"]): row for row in entries}
    assert dictionary["observations", "Tair"]["units"] == "K"
    for table, files in Lake(whole_bundle).datasets.items():
        file = pq.ParquetFile(whole_bundle / files[0])
        assert file.metadata.row_group(0).column(0).compression == "ZSTD"
        plain = json.loads(file.metadata.metadata[b"columns"])
        for field in file.schema_arrow:
            description = field.metadata[b"description"].decode()
            assert description == dictionary[table, field.name]["description"]
            assert description == plain[field.name]["description"]


def test_an_empty_folder_is_filled_and_nothing_is_overwritten(lake, tmp_path):
    inode = tmp_path.stat().st_ino
    lsm_duck.export(tmp_path, lake)
    assert tmp_path.stat().st_ino == inode
    for target in (tmp_path, tmp_path / "README.md"):
        with pytest.raises(lsm_duck.UserError, match="nothing is overwritten"):
            lsm_duck.export(target, lake, models=[AWKWARD])
    assert lsm_duck.verify(tmp_path) == len(list(tmp_path.iterdir())) - 1
    with pytest.raises(lsm_duck.UserError, match="the lake's own files"):
        lsm_duck.export(lake / "scores" / "bundle", lake)


@pytest.mark.parametrize("name", ["", "new"])
def test_an_interrupted_export_leaves_nothing(lake, tmp_path, monkeypatch, name):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(writing, "write_cells", interrupt)
    with pytest.raises(KeyboardInterrupt):
        lsm_duck.export(tmp_path / name, lake, cells=True)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("source", "licence", "file", "citation"),
    [
        (
            "OzFlux",
            "http://creativecommons.org/licenses/by/4.0/",
            "A_2012-2013_OzFlux_Met.nc",
            PLUMBER2,
        ),
        ("OzFlux", "http://creativecommons.org/licenses/by/4.0/", "A_L6.nc", UNKNOWN),
        ("FLUXNET2015", None, "A_2012-2013_FLUXNET2015_Met.nc", UNKNOWN),
        ("synthetic", "CC0", "A_2012-2013_OzFlux_Met.nc", SYNTHETIC),
    ],
)
def test_the_citation_is_that_of_the_data(source, licence, file, citation):
    site = {"site": "A", "source": source, "licence": licence}
    found = credits([site], [{"model": None, "site": "A", "file": file}])
    assert found == [(source, licence or NO_LICENCE, citation, ["A"])]


@pytest.mark.parametrize("source", ["synthetic", "OzFlux"])
def test_synthetic_towers_are_called_so(lake, tmp_path, source):
    sites = f"select * replace ('{source}' as source) from sites"
    bundle = lsm_duck.export(tmp_path / "out", with_tables(lake, tmp_path / "in", sites=sites))
    licence, readme = ((bundle / name).read_text() for name in ("DATA_LICENCE.md", "README.md"))
    assert (SYNTHETIC in licence) == ("Synthetic towers" in readme) == (source == "synthetic")
    assert "PLUMBER2" not in licence


def test_fastparquet_reads_the_same_series(whole_bundle):
    for table in ("observations", "simulations", "timesteps"):
        file = min(whole_bundle.glob(f"{table}/**/*.parquet"))
        with file.open("rb") as stream:
            theirs = fastparquet.ParquetFile(stream).to_pandas()
        ours = pq.ParquetFile(file).read()
        for name in ours.column_names:
            np.testing.assert_array_equal(theirs[name].to_numpy(), ours[name].to_numpy())
