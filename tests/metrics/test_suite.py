import numpy as np
import polars as pl
import pytest
from scipy import stats

from benchmarks.baseline import METRICS as PLUMBER2
from benchmarks.baseline import metric_suite
from lsm_duck.metrics.samples import Series
from lsm_duck.metrics.statistics import statistics_frame, statistics_of
from lsm_duck.metrics.suite import badness, metric_values


def metrics(observed, simulated):
    statistics = statistics_of(np.asarray(observed, "f4"), np.asarray(simulated, "f4"))
    values = metric_values(statistics_frame({}, [statistics]), [])
    return dict(values.select("metric", "value").rows())


def skewed_pair(seed, n=3000):
    generator = np.random.default_rng(seed)
    observed = generator.gamma(generator.uniform(0.5, 4), 40, n) - 30
    simulated = generator.uniform(0.3, 2) * observed + generator.normal(5, 25, n)
    return observed.astype("f4"), simulated.astype("f4")


def test_values_by_hand():
    # Errors 1, 0, 2, 5. Deviations: observed -3, -1, 1, 3; simulated -4, -3, 1, 6.
    assert metrics([1, 3, 5, 7], [2, 3, 7, 12]) == pytest.approx(
        {
            "mbe": 2,
            "sd_diff": (62 / 20) ** 0.5 - 1,
            "corr": 34 / (62 * 20) ** 0.5,
            "nme": 8 / 8,
            "p5_diff": 2.15 - 1.3,
            "p95_diff": 11.25 - 6.7,
            "overlap": None,
            "skew_diff": (126 / 4) / (62 / 4) ** 1.5,
            "kurt_diff": (1634 / 4) / (62 / 4) ** 2 - (164 / 4) / 5**2,
            "rmse": (30 / 4) ** 0.5,
        }
    )


@pytest.mark.parametrize("seed", range(12))
def test_agrees_with_numpy_and_scipy(seed):
    observed, simulated = skewed_pair(seed)
    if seed % 3 == 0:
        simulated = simulated.clip(np.quantile(simulated, 0.8)).astype("f4")  # An IQR of 0.
    if seed % 4 == 0:
        simulated *= 30  # Far beyond the overlap's grid.
    o, m = observed.astype("f8"), simulated.astype("f8")
    expected = dict(zip(PLUMBER2, metric_suite(observed, simulated), strict=True)) | {
        "skew_diff": abs(stats.skew(m) - stats.skew(o)),
        "kurt_diff": abs(stats.kurtosis(m) - stats.kurtosis(o)),
        "rmse": np.sqrt(np.mean((m - o) ** 2)),
    }
    assert metrics(observed, simulated) == pytest.approx(expected, rel=1e-6)


def test_only_timesteps_with_both_values_count():
    assert metrics([1, np.nan, 3, 5, 7, 9], [2, 4, 3, 7, 12, np.nan]) == metrics(
        [1, 3, 5, 7], [2, 3, 7, 12]
    )


def test_one_timestep_gives_no_row():
    assert metrics([1, 2], [3, np.nan]) == {}


def test_overlap_needs_a_thousand_timesteps():
    observed, _ = skewed_pair(0, 1000)
    assert metrics(observed, observed)["overlap"] == pytest.approx(100, abs=5)
    assert metrics(observed[1:], observed[1:])["overlap"] is None


def test_a_constant_model_has_no_correlation():
    found = metrics(skewed_pair(1)[0], np.full(3000, 0.1))
    assert [name for name, value in found.items() if value is None] == [
        "corr",
        "skew_diff",
        "kurt_diff",
    ]
    assert found["sd_diff"] == 1


def test_constant_observations_leave_only_differences():
    found = metrics(np.full(3000, 0.1), skewed_pair(1)[1])
    assert [name for name, value in found.items() if value is not None] == [
        "mbe",
        "p5_diff",
        "p95_diff",
        "rmse",
    ]


@pytest.mark.parametrize("wild", [-1e5, 1e5, -3.8e6, 1e12, -1e30, 3e38])
@pytest.mark.parametrize("seed", range(3))
def test_a_wild_value_never_improves_a_metric_materially(seed, wild):
    observed, simulated = skewed_pair(seed)
    simulated = simulated * 0.6 + 40
    spoilt = simulated.copy()
    spoilt[seed] = wild
    before, after = (
        pl.DataFrame(list(metrics(observed, model).items()), ["metric", "value"], orient="row")
        .select(badness())
        .to_series()
        for model in (simulated, spoilt)
    )
    assert after.null_count() == 0
    # A wild value of the right sign can cancel a bias, so the bias is left to the others.
    assert ((after - before) / before.abs())[1:].min() > -0.05


@pytest.mark.parametrize("seed", range(5))
def test_picking_from_one_order_equals_sorting_each_sample(seed):
    generator = np.random.default_rng(seed)
    values = generator.choice([-1e30, -2.5, -0.0, 0.0, 1e-40, 3.0, np.nan, -np.nan], 400).astype(
        "f4"
    )
    keep = (generator.random(400) < 0.6) & ~np.isnan(values)
    for many in (True, False):
        sample = Series(values, many_samples=many).sample(keep)
        assert sample.ordered.tolist() == sorted(values[keep].tolist())
        assert sample.centred.tolist() == (values[keep].astype("f8") - sample.mean).tolist()
