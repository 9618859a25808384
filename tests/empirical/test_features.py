import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from lsm_duck.core.empirical_models import Feature, parse_features
from lsm_duck.core.variables import DAY
from lsm_duck.empirical.features import feature_rows

NAN = np.nan


def derive(name, step=1800, **series):
    arrays = {variable: np.array(values, "f4") for variable, values in series.items()}
    return feature_rows(parse_features(name), arrays, step)[0]


@pytest.mark.parametrize(
    ("name", "step", "expected"),
    [
        ("lT1h", 1800, [NAN, NAN, 1.5, 3, 6]),
        ("lT1hM", 1800, [NAN, NAN, -2.5, -5, -10]),
        ("lT1h", 3600, [NAN, 1, 2, 4, 8]),
        ("lT30min", 3600, [NAN, 1, 2, 4, 8]),
        ("lT90min", 3600, [NAN, NAN, 5 / 3, 10 / 3, 20 / 3]),
        ("lT1d", 3600, [NAN] * 5),
    ],
)
def test_a_window_is_in_time_and_leaves_out_the_present(name, step, expected):
    assert_allclose(derive(name, step, Tair=[1, 2, 4, 8, 16]), expected)


def test_a_window_may_end_in_the_past():
    [row] = feature_rows([Feature("Tair", "mean", 3 * DAY, DAY)], {"Tair": np.arange(6.0)}, DAY)
    assert_allclose(row, [NAN, NAN, NAN, 0.5, 1.5, 2.5])


@pytest.mark.parametrize("seed", range(5))
def test_windows_with_gaps_agree_with_pandas(seed):
    rng = np.random.default_rng(seed)
    values = np.where(rng.random(500) < 0.08, NAN, rng.normal(290, 5, 500)).astype("f4")
    expected = pd.Series(values).rolling(20, min_periods=18).mean().shift(1).to_numpy(copy=True)
    expected[:20] = NAN
    assert np.isnan(expected[20:]).any()
    assert_allclose(derive("lT10h", Tair=values), expected, rtol=1e-9)


def test_dawn_is_the_first_step_above_five():
    light = [50, 0, 5, 6, 300, NAN, 200, 0, 0, 9, 40]
    expected = [NAN, NAN, NAN, 0, 1, 2, 3, 4, 5, 0, 1]
    assert_allclose(derive("dT", SWdown=light, Tair=range(11)), expected)


def test_without_a_dawn_there_is_no_change_since_it():
    assert np.isnan(derive("dT", SWdown=[0, 0, 0], Tair=[1, 2, 3])).all()
