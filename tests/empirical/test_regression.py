import numpy as np
import pytest
from numpy.testing import assert_allclose

from lsm_duck.empirical.clusters import nearest
from tests.support.training import assert_equals_a_refit, nme, synthetic_towers, train_one


@pytest.mark.parametrize("forcing", ["all", "measured"])
def test_a_linear_model_equals_a_refit_for_each_site(tmp_path, forcing):
    assert_equals_a_refit(tmp_path, synthetic_towers(), forcing)


def test_clusters_follow_a_curve_that_a_line_cannot(tmp_path):
    towers = synthetic_towers()
    line, clustered = (train_one(tmp_path, name, towers)[1] for name in ("S_lin", "S_km9"))
    observed = towers["S0"]["NEE"]
    assert nme(clustered["S0"]["NEE"], observed) < 0.7 * nme(line["S0"]["NEE"], observed)


def test_the_nearest_centre():
    rng = np.random.default_rng(0)
    centres, points = rng.normal(size=(300, 4)), rng.normal(size=(1000, 4))
    expected = np.linalg.norm(points[:, None] - centres, axis=2).argmin(axis=1)
    assert (nearest(centres, np.vstack([np.ones(1000), points.T])) == expected).all()


@pytest.mark.parametrize("name", ["STHR_km27", "STHWR_lR1h_km729", "STH_km10000"])
def test_thin_clusters_and_a_cloudburst_stay_sensible(tmp_path, name):
    towers = synthetic_towers(3, days=10)
    for tower in towers.values():
        tower["Qle"] += 1e5 * tower["Precip"]
    towers["S0"]["Precip"][300] = 0.05
    _, predicted = train_one(tmp_path, name, towers)
    assert abs(predicted["S0"]["Qle"]).max() < 600
    assert nme(predicted["S1"]["Qh"], towers["S1"]["Qh"]) < 0.3


def test_a_constant_input_changes_nothing(tmp_path):
    towers = synthetic_towers()
    for tower in towers.values():
        tower["Precip"][:] = 0
    plain, with_rain = (train_one(tmp_path, name, towers)[1] for name in ("S_lin", "SR_lin"))
    assert_allclose(with_rain["S1"]["Qle"], plain["S1"]["Qle"], rtol=1e-6)
