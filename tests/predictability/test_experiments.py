import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from numpy.testing import assert_allclose

import lsm_duck
from lsm_duck.cli import main
from lsm_duck.core.empirical_models import HAUGHTON_ENSEMBLE
from lsm_duck.core.variables import DEFAULT_FLUXES, FORCING
from lsm_duck.empirical.experiments.designs import CANDIDATES, LAGS, PLUMBER
from lsm_duck.empirical.experiments.greedy import choose
from tests.support.dialects import write
from tests.support.training import synthetic_tower

DAYS = 40
pytestmark = pytest.mark.usefixtures("in_process")


def write_experiment(folder, sites=3):
    """Synthetic towers without LWdown, too short for the longest lags."""
    for index in range(sites):
        tower = synthetic_tower(index, DAYS)
        names = [name for name in (*FORCING, *DEFAULT_FLUXES) if name not in ("LWdown", "VPD")]
        columns = {name: tower[name] for name in names}
        write(folder / f"towers/S{index}.nc", columns, time=np.arange(DAYS * 48) * 1800.0)
    catalog = folder / "data_catalog.yaml"
    catalog.write_text(
        "observations:\n  met: towers/{site}.nc\n  flux: towers/{site}.nc\n"
        f"benchmarks: []\nbest: []\nempirical: {list(HAUGHTON_ENSEMBLE)}\n"
    )
    return catalog


def invoke(catalog, *experiments):
    return CliRunner().invoke(main, ["predictability", *experiments, "--catalog", str(catalog)])


@pytest.fixture(scope="module")
def study(tmp_path_factory, in_process):
    catalog = write_experiment(tmp_path_factory.mktemp("study"))
    result = invoke(catalog)
    assert result.exit_code == 0, result.output
    with lsm_duck.connect(catalog=catalog) as connection:
        assert "simulations" not in connection.sql("show tables").df()["name"].tolist()
    connection = lsm_duck.connect(lsm_duck.build(catalog, tables=["metrics"], progress=False))
    return catalog, result.stdout, lambda query: connection.sql(query).df()


def check_the_ensemble_against_the_builds_own_metrics(read):
    metrics = read("from metrics")
    signs = metrics["metric"].isin(["corr", "overlap"]).map({True: -1, False: 1})
    metrics["size"] = metrics["value"].where(metrics["metric"] != "mbe", metrics["value"].abs())
    races = [metrics[key] for key in ("site", "flux", "metric")]
    metrics["rank"] = (signs * metrics["size"]).groupby(races).rank(method="max")
    keys = ["model", "flux", "metric"]
    expected = metrics.groupby(keys)[["size", "rank"]].mean()
    found = read("from ensemble_metrics").set_index(keys).sort_index()
    assert_allclose(found[["mean_value", "mean_rank"]], expected, rtol=1e-9)

    extremes = metrics[metrics["metric"].isin(["p5_diff", "p95_diff"])]
    ranks = read("from ensemble_ranks where metric_group = 'extremes' order by model, flux")
    assert_allclose(ranks["mean_rank"], extremes.groupby(keys[:2])["rank"].mean())

    nme = found.query("flux == 'Qle' and metric == 'nme'").droplevel(keys[1:])
    assert nme.loc["STH_km27", "relative"] == 0
    assert nme.loc[nme["mean_value"].idxmin(), "relative"] == 1


def check_the_sweeps(read, summary):
    clusters = read("select distinct position, clusters from cluster_sweep order by position")
    assert clusters["clusters"].dropna().tolist() == [27, 243, 729, 2187]
    # The synthetic Qle depends on the wind.
    wind = read("from variable_sweep where variable = 'W' and flux = 'Qle'")
    assert not wind.query("metric_group == 'all'").nsmallest(1, "mean_rank")["baseline"].item()
    lags = read("from lag_sweep where variable = 'T' and flux = 'Qh' and metric_group = 'all'")
    assert tuple(lags["lag"].dropna()) == LAGS
    assert lags[lags["mean_rank"].isna()]["lag_hours"].tolist() == [60 * 24, 90 * 24, 180 * 24]
    assert lags["mean_rank"].mean() == pytest.approx((14 + 1) / 2)
    assert "Not trained: STHL_km243, STHL_km27: it needs LWdown" in summary


def check_what_was_observed(read):
    observations = read("from observations order by site, time")
    lagged = observations.groupby("site")["Tair"].transform(lambda t: t.rolling(12).mean().shift())
    columns = {"Qle": "Qle", "NEE": "NEE", "SWdown": "S", "Wind": "W", "lT6h": "lT6h"}
    expected = observations.assign(lT6h=lagged)[list(columns)].rename(columns=columns).corr()
    found = read("from correlations").pivot(index="x", columns="y", values="correlation")
    assert_allclose(found.loc[expected.index, expected.columns], expected, atol=1e-7)
    assert found["L"].isna().all()

    bins = read("from flux_distributions where site = 'S1' and flux = 'Qh' order by value")
    assert bins["density"].sum() * np.diff(bins["value"])[0] == pytest.approx(0.9, abs=0.002)
    assert_allclose(bins["site_mean"], observations.query("site == 'S1'")["Qh"].mean(), rtol=1e-5)


def check_the_greedy_ensemble(read):
    members = read("from greedy_ensemble where flux = 'Qle' order by position")
    assert tuple(members["model"][:3]) == PLUMBER
    assert len(set(members["model"][3:]) & set(CANDIDATES)) == 7
    assert "W" in members[members["reason"].str.contains("Qle")]["model"].item()
    series = read("from simulations order by site, time").groupby("model")
    observed = read("from observations order by site, time")
    errors = [
        pd.DataFrame(
            series.get_group(model)[list(DEFAULT_FLUXES)].to_numpy()
            - observed[list(DEFAULT_FLUXES)]
        )
        for model in PLUMBER[:2]
    ]
    assert members["error_correlation"][1] == pytest.approx(errors[0].corrwith(errors[1]).mean())


def test_the_whole_study(study):
    """One test, so that parallel test runs do not each repeat hundreds of models."""
    catalog, summary, read = study
    check_the_ensemble_against_the_builds_own_metrics(read)
    check_the_sweeps(read, summary)
    check_what_was_observed(read)
    check_the_greedy_ensemble(read)
    again = invoke(catalog)
    assert again.stdout == summary
    assert "Trying models" not in again.stderr


def test_one_site_gives_correlations_and_a_reason(tmp_path):
    catalog = write_experiment(tmp_path, sites=1)
    assert "at least 2 different sites" in invoke(catalog, "clusters").stderr
    lake = lsm_duck.predictability(catalog, experiments="correlations", progress=False)
    query = "select distinct n from correlations where x = 'S' and y = 'Qle'"
    assert lsm_duck.connect(lake).sql(query).fetchall() == [(DAYS * 48,)]


def test_an_unknown_experiment_is_refused(tmp_path):
    result = invoke(tmp_path / "data_catalog.yaml", "lag")
    assert result.exit_code == 1
    assert "Did you mean `lags`?" in result.stderr


def test_the_greedy_choice_averages_over_all_members():
    correlations = np.array(
        [[1, 0.9, 0.2, 0.5], [0.9, 1, 0.1, 0.8], [0.2, 0.1, 1, 0.7], [0.5, 0.8, 0.7, 1]]
    )
    assert choose(correlations, [0], 3) == [0, 2, 1]
    assert choose(correlations, [0], 9) == [0, 2, 1, 3]
