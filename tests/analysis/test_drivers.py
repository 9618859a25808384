"""Derived drivers and states in a build: in pairs, cells, filters, queries and bundles."""

import json

import numpy as np
import pandas as pd
import pytest

import lsm_duck
from lsm_duck import UserError
from lsm_duck.lake.reader import Lake
from lsm_duck.query.showing import sql_behind
from lsm_duck.synthetic.files import write_netcdf
from tests.support.experiment import Experiment

pytestmark = pytest.mark.usefixtures("in_process")

WARM_WEEK = "avg(Tair) over (order by time range interval 7 days preceding)"
TABLES = "scores", "fingerprints", "states"


def with_drivers(folder, sites=3):
    experiment = Experiment(folder, sites=sites, days=21)
    for model in ("lsm", "other"):
        for index, run in enumerate(experiment.runs[model].values()):
            run["wet"] = experiment.generator.random(len(run["Qle"])).astype("f4")
            run["wet"][:5] = np.nan
            if model == "lsm" and index:
                run["SWE"] = np.arange(len(run["Qle"]), dtype="f4")
    experiment.add_model("plain", 1.0)
    experiment.write()
    for site, igbp in zip(experiment.sites, ("GRA", "ENF", "GRA"), strict=False):
        facts = {"IGBP_veg_short": igbp, "latitude": 10.0}
        write_netcdf(folder / f"met/{site}.nc", experiment.weather[site], facts)
    models = experiment.catalog["models"]
    models["lsm"] = {"path": models["lsm"], "states": {"topsoil": "wet", "secret_snow": "SWE"}}
    models["other"] = {"path": models["other"], "states": {"topsoil": "wet"}}
    return experiment


@pytest.fixture(scope="module")
def built(tmp_path_factory, in_process):
    experiment = with_drivers(tmp_path_factory.mktemp("drivers"))
    experiment.catalog["derived"] = {
        "warm_week": WARM_WEEK,
        "anomaly": "Tair - warm_week",
        "sun_rank": "rank() over (partition by hour order by SWdown desc)",
        "before": "lag(Wind) over ()",
        "per_sun": "1 / SWdown",
    }
    experiment.catalog["filters"] = {
        "dry": "TopSoil < 0.3 and hour >= 12",
        "snowy": "secret_snow > 100",
        "grass": "igbp = 'GRA' and site != 'topsoil' -- not topsoil",
        "warming": "anomaly > 0",
    }
    experiment.catalog["analysis"] |= {
        "drivers": ["Tair", "SWdown", "anomaly"],
        "pairs": [
            ["Tair", "anomaly"],
            ["hour", "RH"],
            ["SWdown", "topsoil"],
            ["hour", "secret_snow"],
        ],
    }
    experiment.build()
    return experiment


def joined(folder):
    with lsm_duck.connect(folder) as connection:
        return connection.sql(
            "from errors join observations using (site, time) join sites using (site) "
            "left join states using (model, site, time) where flux = 'Qle'"
        ).df()


def test_derived_drivers_match_pandas(built):
    for site in built.sites:
        query = f"from observations where site = '{site}'"
        rows = lsm_duck.connect(built.lake).sql(query).df().set_index("time")
        week = rows["Tair"].astype(float).rolling("7D", closed="both").mean()
        expected = {
            "warm_week": week,
            "anomaly": rows["Tair"] - week,
            "sun_rank": rows.groupby("hour")["SWdown"].rank("min", ascending=False),
            "before": pd.Series(built.weather[site]["Wind"]).shift(),
            "per_sun": 1 / rows["SWdown"].replace(0, np.nan),
        }
        for name, values in expected.items():
            np.testing.assert_allclose(rows[name], values, rtol=1e-6, atol=1e-4, err_msg=name)


def test_states_are_stored_row_for_row(built):
    site = built.sites[0]
    query = f"select topsoil from states where model = 'other' and site = '{site}' order by time"
    found = np.array(built.rows(query), dtype="f4").ravel()
    np.testing.assert_array_equal(found, built.runs["other"][site]["wet"])
    counts = "select model, count(secret_snow) // 1008 from states group by all order by all"
    assert built.rows(counts) == [("lsm", 2), ("other", 0)]


def test_each_model_is_filtered_on_its_own_states(built):
    rows = joined(built.lake)
    kept = {
        "dry": (rows["topsoil"] < 0.3) & (rows["hour"] >= 12),
        "snowy": rows["secret_snow"] > 100,
        "grass": rows["igbp"] == "GRA",
        "warming": rows["anomaly"] > 0,
    }
    for name, mask in kept.items():
        errors = rows[mask & rows["model"].isin(["lsm", "other", "plain"])]
        expected = errors.groupby(["model", "site"])["error"].mean().to_dict()
        query = (
            f"from metrics where filter = '{name}' and flux = 'Qle' and metric = 'mbe' and n > 0"
        )
        found = {(m, s): v for m, s, v in built.rows(f"select model, site, value from ({query})")}
        assert found == pytest.approx(expected, abs=1e-4)
    scored = "select list(distinct model order by model) from scores where filter = "
    assert built.rows(scored + "'snowy'") == [(["lsm"],)]
    assert built.rows(scored + "'dry'") == [(["lsm", "other"],)]


def test_fingerprints_on_drivers_outside_the_cell(built):
    rows, grid = joined(built.lake), Lake(built.lake).grid
    assert grid.axes["hour"] == (0, 25)
    assert grid.axes["topsoil"] == (rows["topsoil"].min(), rows["topsoil"].max())
    for name, (low, high) in {**grid.limits, **grid.axes}.items():
        bins = np.floor((rows[name].astype(float) - low) * 12 / (high - low))
        rows[f"{name}_bin"] = bins.clip(0, 11).fillna(-1)
    for model, pairs in {
        "lsm": grid.pairs,
        "other": grid.pairs[:3],
        "plain": grid.pairs[:2],
    }.items():
        expected = {
            (x, y, *pixel): (len(lost), lost.sum())
            for x, y in pairs
            for pixel, lost in rows[rows["model"] == model].groupby([f"{x}_bin", f"{y}_bin"])[
                "is_loss"
            ]
        }
        found = built.rows(
            "select x_variable, y_variable, coalesce(x_bin, -1), coalesce(y_bin, -1), n, losses "
            f"from fingerprints where model = '{model}' and flux = 'Qle'"
        )
        assert {row[:4]: row[4:] for row in found} == expected


def test_what_a_model_lacks_is_said(built):
    messages = dict.fromkeys(built.rows("select severity, model, message from findings"))
    lacking = "It has no state `topsoil`, and so no results for the filter `dry`."
    assert ("info", "plain", lacking) in messages
    gap = f"The state `secret_snow` has no value at {built.sites[0]}"
    assert any(row[:2] == ("warning", "lsm") and gap in row[2] for row in messages)


@pytest.mark.parametrize("model", ["lsm", "plain"])
def test_the_sql_behind_the_tables_runs(built, model):
    lake, chosen = Lake(built.lake), {"model": model, "flux": "Qle"}
    total = "select count(*), sum(losses) from "
    stored = built.rows(f"{total} fingerprints where model = '{model}' and flux = 'Qle'")
    assert built.rows(f"{total} ({sql_behind(lake, 'fingerprints', chosen)})") == stored
    assert built.rows(f"select count(*) from ({sql_behind(lake, 'scores', chosen)})") == [(3024,)]


def test_a_bundle_carries_them(built, tmp_path):
    bundle = lsm_duck.export(tmp_path / "all", built.lake, timesteps=True)
    for table in ("observations", "states"):
        query = f"from {table} order by all"
        assert lsm_duck.connect(bundle).sql(query).fetchall() == built.rows(query)
    assert WARM_WEEK in (bundle / "README.md").read_text()
    assert "states" not in Lake(lsm_duck.export(tmp_path / "results", built.lake)).tables


def test_states_are_withheld_with_their_model(built, tmp_path):
    chosen = built.sites[1:]
    bundle = lsm_duck.export(
        tmp_path / "b", built.lake, without="lsm", sites=chosen, timesteps=True
    )
    lake, connection = Lake(bundle), lsm_duck.connect(bundle)
    assert connection.sql("select distinct model from states").fetchall() == [("other",)]
    for table in lake.tables:
        assert "secret_snow" not in connection.sql(f"from {table}").pl().write_csv()
    for file in filter(lambda file: file.is_file(), bundle.rglob("*")):
        assert b"secret_snow" not in file.read_bytes(), file
    pixels = "select sum(n) from fingerprints where y_variable = 'topsoil' and flux = 'Qle'"
    assert connection.sql(pixels).fetchall() == [(2 * 1008,)]


def test_a_manifest_cannot_smuggle_sql_in_a_name(built, tmp_path):
    bundle = lsm_duck.export(tmp_path / "bundle", built.lake)
    text = (bundle / "lake.json").read_text()
    (bundle / "lake.json").write_text(text.replace('"topsoil"', json.dumps("1 + topsoil")))
    with pytest.raises(UserError, match="damaged"):
        Lake(bundle)


def test_a_change_redoes_only_what_names_it(tmp_path):
    experiment = with_drivers(tmp_path, sites=2)
    catalog, store = experiment.catalog, experiment.lake / "_store"
    catalog["empirical"] = ["1lin"]

    def redone():
        before = set(store.rglob("*.parquet"))
        experiment.build(*TABLES)
        new = (file.relative_to(store).parts for file in set(store.rglob("*.parquet")) - before)
        return {"/".join(part for part in parts[:-1] if "site=" not in part) for parts in new}

    redone()
    catalog["derived"] = {"warm": WARM_WEEK}
    assert redone() == {"observations", "findings"}
    catalog["models"]["other"]["states"]["again"] = "wet"
    assert redone() == {"states/model=other", "findings"}

    catalog["filters"] = {"wet": "again > 0.5", "hot": "warm > 295"}
    redone()
    counts = "select filter, sum(n) from metrics where model = 'other' group by all order by all"
    before = dict(experiment.rows(counts))
    catalog["models"]["other"]["states"]["again"] = {"variable": "wet", "scale": 2}
    assert {name for name in redone() if "=" in name} == {
        "states/model=other",
        "summaries/model=other",
    }
    catalog["derived"] = {"warm": f"{WARM_WEEK} + 3"}
    assert not [name for name in redone() if "simulations" in name or "fingerprint" in name]
    changed = {name for name, n in experiment.rows(counts) if n != before[name]}
    assert changed == {"wet", "hot"}


@pytest.fixture(scope="module")
def unbuilt(tmp_path_factory):
    return with_drivers(tmp_path_factory.mktemp("refused"), sites=2)


@pytest.mark.parametrize(
    ("derived", "cause"),
    [
        ({"x": "(select max(Tair) from observations)"}, "subquery"),
        ({"x": "read_text('data_catalog.yaml')"}, "cannot be used"),
        ({"x": "Tair * random()"}, r"random\(\) would differ"),
        ({"x": "epoch(now()) - epoch(time)"}, r"now\(\) would differ"),
        ({"x": "current_date - time::date"}, "would differ"),
        ({"x": "avg(Tair)"}, r"over \(\)"),
        ({"x": "site"}, "VARCHAR, not a number"),
        ({"x": "unnest([1, 2])"}, "several rows"),
        ({"x": "columns('^Q')"}, "name each column"),
        ({"x": "1) as a, (2"}, "cannot be used"),
        ({"x": "1; select 2"}, "cannot be used"),
        ({"x": "1, 2"}, "cannot be used"),
        ({"x": "Tari"}, "Tair"),
        ({"x": "y + 1", "y": "1"}, "written above"),
        ({"x": "topsoil"}, "a model's state"),
        ({"tair": "1"}, "already a column `Tair`"),
        ({"Hour": "1"}, "already a column `hour`"),
        ({"GPP": "1"}, "already a column"),
        ({"Tair_measured": "1"}, "are reserved"),
        ({"a b": "1"}, "must start with a letter"),
        ({"order": "1"}, "word of SQL"),
        ({"Topsoil": "1"}, "name of a derived driver"),
    ],
)
def test_a_wrong_derived_driver_is_refused_before_any_reading(unbuilt, monkeypatch, derived, cause):
    monkeypatch.setitem(unbuilt.catalog, "derived", derived)
    with pytest.raises(UserError, match=cause):
        unbuilt.build()
    assert not list(unbuilt.lake.rglob("*.parquet"))


def test_a_state_is_no_driver_of_the_cells(unbuilt, monkeypatch):
    monkeypatch.setitem(unbuilt.catalog, "analysis", {"drivers": ["Tair", "topsoil"]})
    with pytest.raises(UserError, match="all models share the cells"):
        unbuilt.build()


def test_mistakes_that_only_the_data_show(tmp_path):
    experiment = with_drivers(tmp_path, sites=2)
    experiment.catalog["derived"] = {"x": "site::integer"}
    with pytest.raises(UserError, match=r"`derived\.x` cannot be used: at SY-.*Conversion"):
        experiment.build("states")
    experiment.catalog["derived"] = {"x": "rain_30d"}
    states = experiment.catalog["models"]["other"]["states"]
    states["topsoil"] = "wett"
    with pytest.raises(UserError, match=r"no file has `wett`\. Did you mean `wet`"):
        experiment.build("states")
    states["topsoil"] = {"variable": "wet", "scale": 1e9}
    experiment.catalog["filters"] = {"wet": "topsoil < 0"}
    experiment.build("findings")
    warnings = str(experiment.rows("select message from findings where severity = 'warning'"))
    for words in ("`x` has no value", "always above that of lsm", "no timestep. topsoil runs from"):
        assert words in warnings


def test_at_a_daily_step_states_are_daily_means(tmp_path):
    experiment = with_drivers(tmp_path, sites=2)
    experiment.catalog["observations"]["step"] = "1d"
    experiment.catalog["derived"] = {"yesterday": "lag(Tair) over ()"}
    experiment.build("states")
    site = experiment.sites[0]
    found = experiment.rows(
        "select topsoil, yesterday from states join observations using (site, time) "
        f"where model = 'lsm' and site = '{site}' order by time"
    )
    topsoil, yesterday = np.array(found, dtype=float).T
    wet, tair = experiment.runs["lsm"][site]["wet"], experiment.weather[site]["Tair"]
    np.testing.assert_allclose(topsoil, wet.reshape(-1, 48).mean(1), rtol=1e-5)
    np.testing.assert_allclose(yesterday[1:], tair.reshape(-1, 48).mean(1)[:-1], rtol=1e-5)
