import getpass
import json
import re

import pyarrow.parquet as pq
import pytest
from polars.testing import assert_frame_equal

import lsm_duck
from lsm_duck.bundle import privacy, shipment
from lsm_duck.bundle.privacy import Redactor
from lsm_duck.lake.reader import Lake
from tests.support.awkward_names import AWKWARD, NOISE, SECRET, SITES, build, rows, with_tables


def all_text(bundle):
    """Every name, document, metadata entry and text value."""
    parts = []
    for path in bundle.rglob("*.*"):
        parts.append(str(path.relative_to(bundle)))
        if path.suffix != ".parquet":
            parts.append(path.read_text())
            continue
        file = pq.ParquetFile(path)
        parts += [str(file.metadata.metadata), file.metadata.created_by]
        parts += [str(c.unique().to_pylist()) for c in file.read().columns if c.type == "string"]
    return "\n".join(parts)


def assert_same(bundle, lake, tables, where=""):
    with lsm_duck.connect(bundle) as one, lsm_duck.connect(lake) as other:
        for table in tables:
            ours = one.sql(f"from {table} order by all").pl()
            theirs = other.sql(f"from {table} {where} order by all").pl()
            # The synthetic models have no weak spot.
            assert len(ours) or table.startswith("condition"), table
            assert_frame_equal(ours, theirs, rel_tol=1e-9, abs_tol=1e-9)


def test_no_path_or_user_name_goes_out(whole_bundle):
    text = all_text(whole_bundle)
    assert "private_folder" not in text
    assert f"pytest-of-{getpass.getuser()}" not in text
    provenance = Lake(whole_bundle).provenance
    assert "origin" not in provenance
    assert provenance["filters"] == {"warm": "Tair > 290 and site != '[withheld]'"}


def test_a_model_left_out_is_as_if_it_was_never_there(lake, tmp_path, tmp_path_factory):
    kept = [AWKWARD, "Zebra-2"]
    bundle = lsm_duck.export(tmp_path, lake, models=kept, timesteps=True, cells=True)
    text = all_text(bundle)
    assert "Zebra-2" in text
    assert not re.search(f"{SECRET}(?!-2)|mean of models'", text, re.IGNORECASE)

    never = build(tmp_path_factory.getbasetemp(), models={*NOISE} - {SECRET})
    assert Lake(bundle).roles == Lake(never).roles
    assert_same(bundle, never, {*Lake(never).tables} - {"inputs", "ranks", "metric_ranks"})
    where = "where evaluated is distinct from 'mean of models'"
    assert_same(bundle, never, ["ranks", "metric_ranks"], where)


def test_chosen_sites_give_the_results_of_those_sites(lake, tmp_path, tmp_path_factory):
    gone, *sites = sorted(SITES, key=lambda site: site != "SY-Boreal")
    bundle = lsm_duck.export(tmp_path, lake, sites=sites, timesteps=True, cells=True)
    assert gone not in all_text(bundle)
    assert Lake(bundle).provenance["bundle"]["left_out"].keys() == {"controls", "loss_cells"}

    alone = build(tmp_path_factory.getbasetemp(), sites=sites)
    by_filter = {"scores", "score_intervals", "metrics"}
    assert_same(bundle, alone, {*Lake(bundle).tables} - by_filter - {"inputs", "findings"})
    assert_same(bundle, alone, ["scores", "score_intervals"], "where filter = 'none'")
    assert_same(bundle, alone, ["metrics"], "where filter not like 'lrf%'")
    assert rows(bundle, "select message from findings where message like '%No file%'") == [
        ("Before sites were chosen: No file for 1 of 6 sites: [withheld].",)
    ]


def test_with_few_sites_weeks_are_resampled_as_in_a_build(lake, tmp_path, tmp_path_factory):
    few = lsm_duck.export(tmp_path, lake, sites=SITES[:2])
    assert rows(few, "select distinct resampled from head_to_head") == [("weeks",)]
    alone = build(tmp_path_factory.getbasetemp(), sites=SITES[:2])
    assert_same(few, alone, ["head_to_head", "fingerprint_intervals"])
    assert_same(few, alone, ["score_intervals"], "where filter = 'none'")


def test_pooled_tables_stay_behind_without_the_series_to_pool(lake, tmp_path):
    first = lsm_duck.export(tmp_path / "first", lake)
    second = Lake(lsm_duck.export(tmp_path / "second", first, sites=SITES[:5]))
    by_site = {"sites", "data_quality", "inputs", "findings", "metrics", "site_scores"}
    by_site |= {"error_budget", "daily_peaks"}
    assert {*second.tables} == {"models", "score_terms", *by_site}


def test_a_benchmark_takes_inmv_and_ranks_with_it(lake, tmp_path):
    bundle = Lake(lsm_duck.export(tmp_path, lake, without=["coarse"]))
    assert bundle.provenance["bundle"]["left_out"].keys() == {
        *("benchmark_scores", "score_terms"),
        *("scores", "site_scores", "controls", "score_intervals", "head_to_head"),
        *("ranks", "metric_ranks"),
    }
    assert bundle.roles["benchmarks"] == rows(tmp_path, "from models where benchmark") == []
    assert "coarse" not in all_text(tmp_path)


def test_a_best_model_takes_all_losses_with_it(lake, tmp_path):
    bundle = Lake(lsm_duck.export(tmp_path, lake, without="keen", timesteps=True, cells=True))
    assert not [name for name in bundle.tables if re.search("finger|loss|edges|simil|rank", name)]
    assert "keen" not in all_text(tmp_path)
    assert rows(tmp_path, "select count(*) > 0, count(is_loss) from errors") == [(True, 0)]
    for table in ("metrics", "scores", "controls", "score_intervals"):
        assert not rows(tmp_path, f"from {table} where filter like 'lrf%'")


def test_haughtons_tables_follow_the_sites_and_not_the_evaluated_models(lake, tmp_path):
    source = with_tables(
        lake,
        tmp_path / "source",
        correlations="select 'S' x, 'T' y, 1 x_position, 2 y_position, 0.5 correlation, 9 n",
        flux_distributions="select site, 'Qle' flux, 1 as value, 1 density, 1 site_mean from sites",
    )
    one_model = lsm_duck.export(tmp_path / "model", source, models=AWKWARD)
    assert rows(one_model, "from correlations") == [("S", "T", 1, 2, 0.5, 9)]
    one_site = lsm_duck.export(tmp_path / "site", source, sites="SY-Oak")
    assert "correlations" not in Lake(one_site).tables
    assert rows(one_site, "select site from flux_distributions") == [("SY-Oak",)]


def test_a_table_without_a_rule_goes_out_only_with_everything(lake, tmp_path, monkeypatch):
    monkeypatch.delitem(shipment.RESTS_ON, "edges")
    assert "edges" in Lake(lsm_duck.export(tmp_path / "all", lake)).tables
    assert "edges" not in Lake(lsm_duck.export(tmp_path / "one", lake, models=AWKWARD)).tables


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        ({"without": ["zebar"]}, "no model `zebar`. Did you mean .*Zebra"),
        ({"sites": ["SY-Oka"]}, "no site `SY-Oka`. Did you mean `SY-Oak"),
        ({"models": [SECRET], "without": [SECRET]}, "both chosen and left out"),
    ],
)
def test_a_wrong_name_is_refused(lake, tmp_path, choice, message):
    with pytest.raises(lsm_duck.UserError, match=message):
        lsm_duck.export(tmp_path / "out", lake, **choice)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("see /home/pat/runs/a.nc now", "see [withheld] now"),
        ("see `~/a.nc` and ../runs/a.nc", "see `[withheld]` and [withheld]"),
        (r"C:\Users\pat\a.nc or file:///data/terms.txt", "[withheld] or [withheld]"),
        ("run_pat_1.nc has a patch", "run_[withheld]_1.nc has a patch"),
        ("cable_v2.nc, CABLE-POP.nc", "[withheld]_v2.nc, CABLE-POP.nc"),
        (
            "CABLEv2_a.csv, myCable.nc, CABLE-POPv2",
            "[withheld]v2_a.csv, my[withheld].nc, CABLE-POPv2",
        ),
        ("It is applicable.", None),
        ("kg/m2/s, g C /m2, https://example.org/by/4.0/", None),
    ],
)
def test_redaction(monkeypatch, text, expected):
    monkeypatch.setattr(privacy, "_user_names", lambda: {"pat"})
    assert Redactor(["CABLE-POP"], ["CABLE"]).text(text) == (expected or text)


def test_a_condition_keeps_its_meaning():
    condition = "Qle/Qh/2 > 1 /* mine */ and site != 'a -- b' -- /home/pat"
    assert Redactor([]).condition(condition) == "Qle/Qh/2 > 1 and site != 'a -- b'"


def test_unknown_provenance_stays_behind(whole_bundle):
    lake = Lake(whole_bundle)
    lake.provenance["host"] = "cluster"
    assert "cluster" not in json.dumps(privacy.public_provenance(lake, Redactor([])))
