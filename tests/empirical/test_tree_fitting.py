import lightgbm
import numpy as np
import pytest
from numpy.testing import assert_allclose

from lsm_duck.empirical.tree_fitting import read_ensemble
from lsm_duck.empirical.trees import BOOSTING, FOREST


@pytest.mark.parametrize("settings", [BOOSTING, FOREST | {"bagging_fraction": 0.5}])
@pytest.mark.parametrize("signal", [0, 1])
def test_predictions_are_lightgbms_own(settings, signal):
    """Also without a single split, with gaps in training, and right beside each threshold."""
    generator = np.random.default_rng(0)
    inputs = generator.normal(size=(2500, 4)).astype("f4")
    inputs[:, 1] = inputs[:, 1].clip(0)
    target = 7 + signal * (np.sin(3 * inputs[:, 0]) + inputs[:, 1] * inputs[:, 2])
    inputs[:500, 2], target[:500] = np.nan, target[:500] + 3 * signal
    settings = settings | {"verbose": -1, "num_threads": 1}
    booster = lightgbm.train(settings, lightgbm.Dataset(inputs, target, params=settings))
    ensemble = read_ensemble(booster.model_to_string())

    edges = ensemble.threshold[abs(ensemble.threshold) > 1e-30]
    values = np.concatenate([edges, np.nextafter(edges, np.float32(9)), inputs[:, 1]])
    unseen = generator.choice(values, (2500, 4))
    assert_allclose(ensemble.predict(unseen.T.copy()), booster.predict(unseen), rtol=1e-12)
