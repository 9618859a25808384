"""The search's tree, against scikit-learn's, on synthetic bins."""

import numpy as np
import pytest
from sklearn.tree import DecisionTreeRegressor

from lsm_duck.analysis.conditions.tree import Tree

ROWS, DEPTH, LEAST_SHARE = 3000, 4, 0.02


def our_splits(tree, rows, depth):
    if depth and (split := tree.split(rows)):
        yield split.driver, split.cut, len(rows)
        for side in split.sides:
            yield from our_splits(tree, side, depth - 1)


@pytest.mark.parametrize("seed", range(10))
def test_the_splits_are_scikit_learns(seed):
    generator = np.random.default_rng(seed)
    # Some drivers leave bins empty, and the last is constant.
    bins = np.stack([generator.integers(0, 20, ROWS) * gap for gap in (1, 1, 2, 5, 0)])
    step = (bins[0] > 12) & (bins[3] < 40)
    targets = generator.normal(size=(1 + seed % 2, ROWS)) + step + bins[2] / 40
    weight = generator.uniform(0.1, 3, ROWS)
    theirs = DecisionTreeRegressor(max_depth=DEPTH, min_samples_leaf=LEAST_SHARE)
    nodes = theirs.fit(bins.T, targets.T, weight).tree_
    splits = zip(nodes.feature, nodes.threshold, nodes.n_node_samples, strict=True)
    expected = [(driver, int(edge) + 1, n) for driver, edge, n in splits if driver >= 0]

    ours = Tree(bins.astype(np.uint8), targets, weight, LEAST_SHARE)
    assert len(expected) > 5
    assert list(our_splits(ours, np.arange(ROWS), DEPTH)) == expected


def test_there_is_no_split_that_would_leave_a_side_too_small():
    bins = np.array([[0] * 99 + [1]], np.uint8)
    assert Tree(bins, bins * 1.0, np.ones(100), 0.02).split(np.arange(100)) is None
    assert Tree(bins, bins * 1.0, np.ones(100), 0.01).split(np.arange(100)).cut == 1


@pytest.mark.parametrize("seed", range(10))
def test_of_drivers_that_part_the_timesteps_alike_the_first_is_taken(seed):
    generator = np.random.default_rng(seed)
    fine = generator.integers(0, 100, ROWS)
    targets = (fine >= 60) + generator.normal(0, 0.01, (1, ROWS))
    weight = generator.uniform(0.1, 3, ROWS)
    for drivers in ([fine, fine >= 60], [fine >= 60, fine]):
        tree = Tree(np.array(drivers, np.uint8), targets, weight, LEAST_SHARE)
        assert tree.split(np.arange(ROWS)).driver == 0


def test_timesteps_without_weight_decide_nothing():
    generator = np.random.default_rng(0)
    bins = generator.integers(0, 20, (2, ROWS)).astype(np.uint8)
    targets = (bins[1] >= 7) + generator.normal(0, 0.01, (1, ROWS))
    weight = np.where(bins[0] >= 10, 1e-30, 1.0)
    assert Tree(bins, targets, weight, LEAST_SHARE).split(np.arange(ROWS))[:2] == (1, 7)
