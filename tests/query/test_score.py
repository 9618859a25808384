"""`score` gives a run in memory what the build gives it in a file."""

import re
from datetime import timedelta, timezone
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xarray as xr

import lsm_duck
from tests.support.experiment import Experiment

DOCS = Path(lsm_duck.__file__).parent.parent / "docs"


@pytest.fixture(scope="module", params=[{}, {"timesteps": "measured", "as_published": True}])
def built(request, tmp_path_factory, in_process):
    experiment = Experiment(tmp_path_factory.mktemp("score"), sites=2)
    experiment.catalog["analysis"] |= request.param
    site = experiment.sites[0]
    experiment.runs["other"][site]["Qh"][:300] = np.nan
    del experiment.runs["other"][site]["NEE"]
    experiment.write().build("scores", "site_scores", "errors")
    return experiment


def dataset(built, model="lsm"):
    return xr.load_dataset(built.run_file(model, built.sites[0]))


def frame(built, model="lsm"):
    return dataset(built, model).squeeze(drop=True).to_dataframe()


def score(built, run, **options):
    found = lsm_duck.score(run, built.sites[0], built.lake, **options)
    assert found.columns == ["flux", "metric", "value"]
    return {(flux, metric): value for flux, metric, value in found.rows()}


def by_the_build(built, model):
    own = f"model = '{model}' and site = '{built.sites[0]}'"
    rows = built.rows(
        f"select flux, metric, value from metrics where {own} and filter = 'none' "
        f"union all select flux, 'inmv', inmv from site_scores where {own} "
        f"union all select flux, 'loss_ratio', 100 * avg(is_loss::int) from errors where {own} "
        "group by flux"
    )
    return {(flux, metric): value for flux, metric, value in rows}


KINDS = {
    "xarray": dataset,
    "undecoded": lambda b, m: xr.load_dataset(b.run_file(m, b.sites[0]), decode_cf=False),
    "cftime": lambda b, m: dataset(b, m).convert_calendar("standard", use_cftime=True),
    "pandas": frame,
    "unnamed index": lambda b, m: frame(b, m).rename_axis(None),
    "column and index": lambda b, m: frame(b, m).reset_index().set_index("time", drop=False),
    "polars": lambda b, m: pl.from_pandas(frame(b, m).reset_index()),
    "arrays": lambda b, m: {k: v.to_numpy() for k, v in frame(b, m).reset_index().items()},
}
NINE_AND_A_HALF = timezone(timedelta(hours=9.5))
UNTIDY = {
    "mixed column": lambda run: run.assign(note=[1, "a"] * (len(run) // 2)),
    "its date beside it": lambda run: run.rename_axis(None).assign(date=run.index.date),
    "periods": lambda run: run.to_period("30min"),
    "half-hour zone": lambda run: run.tz_localize(NINE_AND_A_HALF),
    "zoned dataset": lambda run: run.tz_localize("UTC").to_xarray(),
    "index in a dict": lambda run: {"time": run.index.tz_localize(NINE_AND_A_HALF), **run},
    "data arrays": lambda run: {name: run.to_xarray()[name] for name in ("time", *run)},
    "seconds": lambda run: {"time": run.index.to_numpy("M8[s]"), **run},
    "spare dimensions": lambda run: (
        {"time": run.index} | {name: own.to_numpy()[:, None, None] for name, own in run.items()}
    ),
}


@pytest.mark.parametrize("kind", UNTIDY)
def test_an_untidy_run_scores_as_the_plain_frame(built, kind):
    run = frame(built)
    assert score(built, UNTIDY[kind](run), NEE={"units": "umol/m2/s"}) == score(built, run)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("model", ["lsm", "other"])
@pytest.mark.parametrize("check", [True, False])
def test_it_equals_the_build(built, kind, model, check):
    found = score(built, KINDS[kind](built, model), check=check)
    coverage = {flux: found.pop((flux, "coverage_pct")) for flux in {flux for flux, _ in found}}
    assert found == pytest.approx(by_the_build(built, model), rel=1e-9)
    assert coverage["Qh"] == pytest.approx(100 * (1 - 300 / 1344 * (model == "other")))


def test_it_writes_nothing_and_leaves_the_run_alone(built):
    def listing():
        return {path: path.stat().st_mtime_ns for path in built.folder.rglob("*")}

    run, before = frame(built), listing()
    run.iloc[5:9, 0] = -9999
    with pytest.warns(UserWarning, match="-9999"):
        score(built, run)
    assert listing() == before
    assert (run.iloc[5:9, 0] == -9999).all()


def test_the_guards_stop_it_unless_they_are_answered_or_off(built):
    run = frame(built).assign(Qh=lambda run: -run.Qh)
    with pytest.raises(lsm_duck.UserError, match="Qh looks sign-flipped"):
        score(built, run)
    assert score(built, run, Qh={"sign": -1}) == score(built, frame(built))
    assert score(built, run, check=False) == score(built, run, confirm=["Qh sign"])


@pytest.mark.parametrize(
    ("run", "options", "words"),
    [
        (np.zeros(3), {}, "this is a ndarray"),
        (pd.Series([1.0]), {}, "this is a Series"),
        ({"Qle": [1.0, 2.0]}, {}, "no time column"),
        ({"Qle": [1.0], "time": [1, 2]}, {}, "cannot be read as a table"),
        ({}, {"stmp": "end"}, "Did you mean `stamp`"),
        ({}, {"site": "nowhere"}, "no site `nowhere`"),
        ({}, {"site": None}, "has 2 sites"),
    ],
)
def test_mistakes_get_a_message(built, run, options, words):
    with pytest.raises(lsm_duck.UserError, match=words):
        lsm_duck.score(run, **{"site": built.sites[0], "lake": built.lake} | options)


def test_a_new_build_is_seen_and_a_lake_without_roles_gives_the_metrics(tmp_path, in_process):
    experiment = Experiment(tmp_path, sites=1, days=14).write()
    experiment.build("scores")
    run = frame(experiment)
    assert ("Qle", "inmv") in score(experiment, run)
    experiment.catalog |= {"benchmarks": [], "best": []}
    experiment.build()
    metrics = set(lsm_duck.score(run, catalog=experiment.path)["metric"])
    assert "nme" in metrics
    assert not metrics & {"inmv", "loss_ratio"}


def test_the_manuals_calibration_improves_the_toy_model(built, monkeypatch):
    monkeypatch.chdir(built.folder)
    _, code, _ = re.findall(r"```python\n(.*?)```", (DOCS / "python.md").read_text(), re.DOTALL)
    names = {}
    exec(code, names)
    assert names["fit"].success
    assert names["fit"].fun < 0.9 * names["first"]
