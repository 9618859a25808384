"""The summary's ranking of synthetic models: its figures, its words and its width."""

import json
import shutil

import netCDF4
import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lsm_duck
from lsm_duck.cli import standings
from lsm_duck.cli.summary import summarise
from lsm_duck.core.text import counted, fit_table, number, percent
from lsm_duck.lake.reader import Lake
from tests.cli.test_summary import rows_of
from tests.support.experiment import Experiment

LONG = "a-branch-with-a-new-stomatal-scheme-and-deeper-roots-second-try"


@pytest.fixture(scope="module")
def experiment(tmp_path_factory, in_process):
    """`spoilt` is a good model but for a bias in Qh."""
    experiment = Experiment(tmp_path_factory.mktemp("standings"), sites=6, days=28)
    experiment.add_model("spoilt", 1.1)
    experiment.add_model(LONG, 3.0)
    for site in experiment.sites:
        experiment.runs["spoilt"][site]["Qh"] += 4
    experiment.write()
    with netCDF4.Dataset(experiment.folder / f"flux/{experiment.sites[0]}.nc", "a") as file:
        flags = file.createVariable("Qh_qc", "f4", file["Qh"].dimensions)
        flags[:] = (np.arange(flags.size) % 4 > 0).reshape(flags.shape)
    experiment.catalog["analysis"] |= {"resamples": 400}
    experiment.build("scores", "score_intervals", "head_to_head")
    return experiment


def test_the_models_are_ranked_with_verdicts_and_shares_won(experiment):
    rows = rows_of(experiment.lake, "Qle")
    assert rows[1] == "model iNMV 95 % interval coverage vs rough won vs fair won vs fine won"
    where = "where flux = 'Qle' and model = 'other'"
    [(inmv, low, high)] = experiment.rows(
        f"select inmv, inmv_low, inmv_high from scores natural join score_intervals {where} "
        "and filter = 'none'"
    )
    shares = dict(experiment.rows(f"select benchmark, won_pct from head_to_head {where}"))
    verdicts = " ".join(f"beats {shares[name]:.0f} %" for name in ("rough", "fair", "fine"))
    assert rows[2] == f"1 other {inmv:z.2f} {low:z.2f} to {high:z.2f} 100 % {verdicts}"
    assert [row.split()[:2] for row in rows[3:6]] == [["2", "spoilt"], ["3", "lsm"], ["4", LONG]]
    assert rows[6].count("loses") == 3
    assert max(map(len, summarise(Lake(experiment.lake)).splitlines())) <= 100


def test_the_share_that_was_gap_filled(experiment):
    # Three values in four, at one site of six.
    assert "12 % of the towers' values are flagged" in rows_of(experiment.lake, "Qh")[0]
    assert "No value is flagged" in rows_of(experiment.lake, "Qle")[0]


def test_a_bundle_of_results_names_the_terms_behind_a_mixed_verdict(experiment, tmp_path):
    [(site, term)] = experiment.rows(
        "select arg_max(site, term), max(term) from score_terms "
        "where model = 'spoilt' and flux = 'Qh'"
    )
    for lake in (experiment.lake, lsm_duck.export(tmp_path, experiment.lake)):
        notes = " ".join(rows_of(lake, "Qh")).split(" - ")[1]
        assert notes.startswith("spoilt has mixed results against rough: it is better in")
        assert f"They are {term:.1f} for bias at {site}" in notes


def test_many_models_show_the_best_and_the_worst(experiment, monkeypatch):
    monkeypatch.setattr(standings, "MOST_SHOWN", 2)
    rows = rows_of(experiment.lake, "Qle")
    assert (rows[2].split()[:2], *rows[3:5]) == (["1", "other"], "(2 more)", f"4 {LONG}")


def test_a_lake_without_the_newer_columns_and_tables_keeps_its_verdicts(experiment, tmp_path):
    lake = shutil.copytree(experiment.lake, tmp_path / "lake")
    manifest = json.loads((lake / "lake.json").read_text())
    del manifest["datasets"]["benchmark_scores"], manifest["datasets"]["score_terms"]
    (lake / "lake.json").write_text(json.dumps(manifest))
    for table in ("scores", "head_to_head"):
        file = lake / manifest["datasets"][table][0]
        pl.read_parquet(file).select(pl.exclude("^won_.*$", "coverage_pct")).write_parquet(file)
    rows = rows_of(lake, "Qle")
    assert rows[1].endswith("coverage vs rough vs fair vs fine")
    assert rows[2].endswith("100 % beats beats beats")
    assert rows[7].startswith("(fine) ")


@pytest.mark.parametrize(
    ("share", "digits", "words"),
    [
        (100, 1, "100 %"),
        (100 - 1e-13, 0, "100 %"),
        (99.999, 0, "99.99 %"),
        (99.96, 1, "99.96 %"),
        (99.6, 0, "99.6 %"),
        (31.4, 0, "31 %"),
        (50, 1, "50.0 %"),
        (0.04, 0, "0.04 %"),
        (0.001, 1, "0.01 %"),
        (0, 0, "0 %"),
    ],
)
def test_a_part_is_not_rounded_to_all_or_none(share, digits, words):
    assert percent(share, digits) == words


@settings(derandomize=True, max_examples=60)
@given(*[st.lists(st.integers(1, most), min_size=1, max_size=9) for most in (130, 40)])
def test_a_table_fits_and_loses_nothing(name_widths, cell_widths):
    header = ["", "name", *("h" * width for width in cell_widths)]
    rows = [["1", "x" * name, *("y" * width for width in cell_widths)] for name in name_widths]
    table = fit_table(header, rows, left=2)
    assert max(map(len, table.splitlines())) <= 100
    assert table.count("y") == len(rows) * sum(cell_widths)
    assert table.count("x") == sum(name_widths) * table.count("name")


def test_counts_agree_with_their_nouns_and_a_wild_number_stays_short():
    assert [counted(n, "site") for n in (0, 1, 1200)] == ["0 sites", "1 site", "1,200 sites"]
    assert [number(x) for x in (-4588.126, -0.001, 3.14e30)] == ["-4,588.13", "0.00", "3.1e+30"]
