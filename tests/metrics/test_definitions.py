import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from benchmarks.baseline import METRICS as PLUMBER2
from benchmarks.baseline import metric_suite
from lsm_duck import UserError
from lsm_duck import metrics as public
from lsm_duck.metrics.definitions import METRICS, badness, metric_values
from lsm_duck.metrics.distributions import SortedSeries
from lsm_duck.metrics.resampling import week_weights
from lsm_duck.metrics.summariser import Summariser
from lsm_duck.metrics.summary import summary_frame


def values_of(summary):
    return dict(metric_values(summary_frame({}, [summary]), []).select("metric", "value").rows())


def metrics(observed, simulated):
    return values_of(*Summariser(np.asarray(observed, "f4")).summarise(np.asarray(simulated, "f4")))


def with_nans(summary):
    return {name: np.nan if value is None else value for name, value in values_of(summary).items()}


def by_scipy(observed, simulated):
    o, m = observed.astype("f8"), simulated.astype("f8")
    return dict(zip(PLUMBER2, metric_suite(observed, simulated), strict=True)) | {
        "skew_diff": abs(stats.skew(m) - stats.skew(o)),
        "kurt_diff": abs(stats.kurtosis(m) - stats.kurtosis(o)),
        "rmse": np.sqrt(np.mean((m - o) ** 2)),
    }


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
    assert metrics(observed, simulated) == pytest.approx(by_scipy(observed, simulated), rel=1e-6)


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


def test_sorting_keeps_every_timestep_of_odd_values():
    odd = [-np.inf, -1e30, -2.5, -0.0, 0.0, 1e-40, 3.0, np.inf, np.nan, -np.nan]
    values = np.random.default_rng(0).choice(odd, 400).astype("f4")
    present = ~np.isnan(values)
    (found, order), [alone] = SortedSeries(values).sorted(), SortedSeries(values).samples([present])
    assert found.tolist() == alone.tolist() == sorted(values[present].tolist())
    assert sorted(order) == np.flatnonzero(present).tolist()


@st.composite
def awkward_pairs(draw):
    """With gaps, many equal values, an offset that dwarfs the spread, or a wild value."""
    seed, n = draw(st.integers(0, 999)), draw(st.sampled_from([40, 700, 6000]))
    generator, pair = np.random.default_rng(seed), np.array(skewed_pair(seed, n))
    for series in pair:
        if draw(st.booleans()):
            series[:] = series.clip(0).round()
        series += draw(st.sampled_from([0, 1e5]))
        series[generator.random(n) < draw(st.sampled_from([0, 0.2]))] = np.nan
    pair[1, draw(st.sampled_from([0, 17]))] = draw(st.sampled_from([5, -1e6, 1e30]))
    return *pair, generator


PROPERTY = settings(max_examples=25, derandomize=True, deadline=None, database=None)


@PROPERTY
@given(awkward_pairs())
def test_filters_together_equal_each_on_its_own_timesteps(case):
    observed, simulated, generator = case
    keeps = generator.random((10, len(observed))) < np.linspace(0.5, 1, 10)[:, None]
    for keep, summary in zip(keeps, Summariser(observed).summarise(simulated, keeps), strict=True):
        keep &= ~np.isnan(observed + simulated)
        expected = by_scipy(observed[keep], simulated[keep])
        assert with_nans(summary) == pytest.approx(expected, rel=1e-6, abs=1e-6, nan_ok=True)
        # To the last digit, or a model and its copy would not tie.
        [alone] = Summariser(observed).summarise(np.where(keep, simulated, np.nan))
        assert values_of(alone) == values_of(summary)


@PROPERTY
@given(awkward_pairs())
def test_a_resample_equals_its_weeks_laid_end_to_end(case):
    observed, simulated, generator = case
    steps = np.arange(len(observed))
    weeks, weights = week_weights(steps * 7 // len(steps), 0, "A", range(45))
    keep = generator.random(len(steps)) < 0.8
    summaries = Summariser(observed).summarise_resamples(simulated, keep, weeks, weights)
    for summary, drawn in zip(summaries[::11], weights[::11].astype(int), strict=True):
        rows = np.repeat(steps, drawn[weeks] * (keep & ~np.isnan(observed + simulated)))
        found, expected = with_nans(summary), by_scipy(observed[rows], simulated[rows])
        assert found.pop("overlap") == pytest.approx(expected.pop("overlap"), abs=0.02, nan_ok=True)
        assert found.pop("nme") == pytest.approx(expected.pop("nme"), rel=1e-4)
        assert found == pytest.approx(expected, rel=1e-6, abs=1e-6)


@pytest.mark.parametrize("name", METRICS)
def test_each_metric_is_a_documented_function_of_two_arrays(name):
    function, (observed, simulated) = getattr(public, name), skewed_pair(3)
    assert function(observed, simulated) == metrics(observed, simulated)[name]
    assert np.isnan([function([], []), function([1, np.nan], [2, 3])]).all()
    assert "Source:" in function.__doc__
    assert "left out of both" in function.__doc__


def test_masked_values_and_nulls_are_missing_and_doubles_stay_doubles():
    observed = np.ma.masked_equal([1, -9999, 3, 5], -9999)
    assert public.mbe(observed, pl.Series([2, 0, 5, None])) == 1.5
    assert public.rmse([1, 1], [1 + 1e-9] * 2) == pytest.approx(1e-9, rel=1e-6)


@pytest.mark.parametrize(
    ("simulated", "cause"), [([1, 2, 3], "has 3"), ([[1], [2]], "shape"), ([1, np.inf], "infinite")]
)
def test_arrays_that_cannot_be_paired_are_refused(simulated, cause):
    with pytest.raises(UserError, match=cause):
        public.nme([1, 2], simulated)
