"""A whole build on synthetic towers with every kind of gap, against the NumPy oracle."""

import numpy as np
import pytest
from scipy.stats import rankdata, sem, t

from tests.support.experiment import Experiment
from tests.support.oracle import Oracle

FLUXES = ["Qle", "NEE"]


@pytest.fixture(scope="module", params=[0, 1])
def built(request, tmp_path_factory, in_process):
    experiment = Experiment(tmp_path_factory.mktemp("gaps"), sites=6, days=42, seed=request.param)
    first, second, third, fourth, *_ = experiment.sites
    experiment.weather[first]["Wind"][100:300] = np.nan
    experiment.weather[second]["LAI"][:] = np.nan
    experiment.observed[first]["Qle"][250:400] = np.nan
    experiment.runs["lsm"][second]["Qle"][:700] = np.nan
    experiment.runs["good"][third]["Qle"][500:900] = np.nan
    experiment.runs["fair"][third]["NEE"][::3] = np.nan
    experiment.runs["other"][first]["Qle"][17] = -4e6
    del experiment.runs["lsm"][fourth], experiment.runs["other"][third]["NEE"]
    del experiment.runs["rough"][second]["NEE"]
    experiment.catalog["filters"] = {"warm": "Tair > 295 and VPD > 5 -- a remark"}
    experiment.catalog["analysis"] |= {"seed": request.param, "resamples": 400}
    with pytest.MonkeyPatch.context() as patch:
        # Several parts of cells, and on the second seed several batches of models and fluxes.
        patch.setattr("lsm_duck.analysis.passes.JOB_ROWS", 5000)
        patch.setattr("lsm_duck.analysis.passes.JOB_COLUMNS", [36, 1][request.param])
        patch.setattr("lsm_duck.analysis.results.TABLE_COLUMNS", [12, 1][request.param])
        experiment.write().build()
    return experiment


@pytest.mark.parametrize("flux", FLUXES)
def test_scores_and_controls(built, flux):
    oracle = Oracle(built, flux)
    columns = "inmv, inmv_median, removed_pct, improvement_pct"
    found = built.rows(
        f"select model, filter, null, {columns} from scores where flux = '{flux}' union all "
        f"select model, filter, control, {columns} from controls where flux = '{flux}'"
    )
    # Four empirical models; two evaluated ones with 7 filters, 6 like for like and 4 more controls.
    assert len(found) == 4 + 2 * (7 + 6 + 4)
    for model, name, control, *values in found:
        expected, unfiltered = oracle.score(model, name, control), oracle.score(model, "none")[0]
        improvement = 100 * (unfiltered - expected[0]) / abs(unfiltered)
        assert values == pytest.approx([*expected, improvement], rel=1e-6, abs=1e-6)


@pytest.mark.parametrize("flux", FLUXES)
def test_cells_and_lone_timesteps(built, flux):
    oracle, where = Oracle(built, flux), f"where model = 'lsm' and flux = '{flux}'"
    n, lost = (np.bincount(oracle.cell, flags) for flags in oracle.losses("lsm"))
    expected = sorted(zip(n[n > 0], lost[n > 0], strict=True))
    assert built.rows(f"select n, losses from loss_cells {where} order by all") == expected
    by_cell = f"select count(is_loss) n, count_if(is_loss) from errors {where} group by cell"
    assert built.rows(f"from ({by_cell}) where n > 0 order by all") == expected
    alone = built.rows(f"select distinct alone_pct from controls {where} and filter = 'lrf95'")
    assert alone == [(pytest.approx(100 * (n == 1).sum() / n.sum()),)]


@pytest.mark.parametrize("driver", ["Wind", "LAI", "VPD"])
def test_fingerprints_pool_timesteps(built, driver):
    oracle = Oracle(built, "Qle")
    judged, lost = oracle.losses("lsm")
    error = oracle.series("lsm") - oracle.observed
    found = built.rows(
        "select x_bin, coalesce(y_bin, -1), x_low, n, losses, loss_ratio, mean_error, n_sites "
        f"from fingerprints where model = 'lsm' and flux = 'Qle' and y_variable = '{driver}'"
    )
    assert sum(row[3] for row in found) == judged.sum()
    for x, y, *values in found:
        here = judged & (oracle.bins["Tair"] == x) & (oracle.bins[driver] == y)
        counts = [here.sum(), lost[here].sum(), 100 * lost[here].mean()]
        sites = len(set(oracle.site[here]))
        assert values == pytest.approx([220 + x * 105 / 12, *counts, error[here].mean(), sites])


def test_ranks_follow_from_the_metrics(built):
    models = ["fair", "fine", "good", "lsm", "rough"]
    by_site = built.rows(
        "select list(if(metric in ('corr', 'overlap'), -value, abs(value)) order by model) "
        "from metrics where flux = 'Qh' and filter = 'none' and model != 'other' "
        "group by site, metric having count(value) = 5"
    )
    assert len(by_site) == 5 * 10
    expected = np.mean([rankdata(values, "max") for (values,) in by_site], axis=0)
    found = built.rows(
        "select model, mean_rank from ranks "
        "where evaluated = 'lsm' and flux = 'Qh' and metric_group = 'all' order by model"
    )
    assert dict(found) == pytest.approx(dict(zip(models, expected, strict=True)))


def test_the_mean_of_models_is_ranked_as_one_more(built):
    contests = built.rows(
        "select evaluated, count(distinct model) from ranks group by all order by all"
    )
    assert contests == [("lsm", 5), ("mean of models", 5), ("other", 5), (None, 4)]
    # Averaging noise of sizes 1.3 and 1.0 gives 0.82: worse than 0.7, far better than 1.2.
    rank = built.rows(
        "select mean_rank from metric_ranks where model = 'mean of models' "
        "and flux = 'Qh' and metric = 'rmse'"
    )
    assert 2 <= rank[0][0] <= 3


def test_intervals_hold_their_estimates_and_narrow_ones_are_not_invented(built):
    assert built.rows(
        "select count(*), bool_and(inmv between inmv_low and inmv_high and inmv_low < inmv_high), "
        "min(resampled) from scores join score_intervals using (model, flux, filter)"
    ) == [(2 * 3 * 7, True, "sites")]
    assert built.rows(
        "select bool_and((loss_ratio_low is null) = (n_sites = 1)), "
        "bool_and(loss_ratio between loss_ratio_low - 1e-9 and loss_ratio_high + 1e-9), "
        "count(*) = (select count(*) from fingerprints) "
        "from fingerprints a join fingerprint_intervals b "
        "on (a.model, a.flux, a.y_variable, a.x_bin, coalesce(a.y_bin, -1)) "
        "= (b.model, b.flux, b.y_variable, b.x_bin, coalesce(b.y_bin, -1))"
    ) == [(True, True, True)]


def test_head_to_head_is_the_difference_in_inmv(built):
    oracle = Oracle(built, "Qh")
    found = built.rows(
        "select benchmark, difference, difference_low, difference_high, verdict "
        "from head_to_head where model = 'other' and flux = 'Qh' order by benchmark"
    )
    assert [row[0] for row in found] == ["fair", "fine", "rough"]
    for benchmark, difference, low, high, verdict in found:
        expected = oracle.score("other", "none")[0] - oracle.score(benchmark, "none")[0]
        assert low < difference == pytest.approx(expected)
        assert verdict != "unclear" or low <= 0 <= high
    assert found[-1][-1] == "beats"


@pytest.mark.parametrize("flux", FLUXES)
@pytest.mark.parametrize("model", ["lsm", "other"])
def test_the_share_won_and_the_terms(built, model, flux):
    own, scale, _ = Oracle(built, flux).contests(model)
    where = f"where model = '{model}' and flux = '{flux}'"
    for benchmark, theirs in zip(built.catalog["benchmarks"], scale, strict=True):
        by_site = 100 * np.mean((own < theirs) + (own == theirs) / 2, axis=1)
        query = f"select won_low, won_pct, won_high from head_to_head {where}"
        [(low, share, high)] = built.rows(f"{query} and benchmark = '{benchmark}'")
        assert share == pytest.approx(by_site.mean())
        assert 0 <= low <= share + 1e-9 and share - 1e-9 <= high <= 100
        # Whole sites are resampled, so it is about as wide as Student's interval for their mean.
        width = 2 * t.ppf(0.975, len(by_site) - 1) * sem(by_site)
        assert width / 3 - 1e-9 <= high - low <= width * 1.5 + 1e-9
    terms, spans = zip(*built.rows(f"select term, span from score_terms {where}"), strict=True)
    span = np.ptp(scale, axis=0)
    assert sorted(spans) == pytest.approx(sorted(span.flat), rel=1e-4, abs=1e-6)
    assert sorted(terms) == pytest.approx(sorted(((own - scale.min(0)) / span).flat), rel=1e-4)


def test_a_benchmark_without_a_site_is_a_warning(built):
    warnings = built.rows(
        "select model, variable from findings where message like '%no model gets%'"
    )
    assert warnings == [("rough", "NEE")]
