from dataclasses import replace

import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesRegressor, HistGradientBoostingRegressor

from giveortake.models.learners.trees import FEATURE, LEAF, LEFT, Trees
from giveortake.training.table.members import boosting, forest


@pytest.fixture(scope="module")
def data():
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(700, 4)).astype(np.float32)
    # Neighbouring float32 values: the midpoint between two of them is not one itself.
    inputs[:, 0] = 1 + np.finfo(np.float32).eps * rng.integers(0, 40, 700)
    return inputs, np.sin((inputs[:, 0] - 1) * 4e6) + inputs[:, 1] * inputs[:, 2]


def test_kernel_matches_boosted_trees(data):
    booster = HistGradientBoostingRegressor(max_iter=30, min_samples_leaf=3).fit(*data)
    ours = boosting.flatten(booster, 4).predict(data[0])
    np.testing.assert_allclose(ours[:, 0], booster.predict(data[0]), atol=1e-6)


def test_kernel_matches_extra_trees_with_two_outputs(data):
    inputs, target = data
    grown = ExtraTreesRegressor(5, random_state=0).fit(inputs[:400], np.c_[target, target**2][:400])
    trees = Trees.join([forest.flatten(tree.tree_, 4, tree.tree_.value) for tree in grown], [0.2] * 5)
    np.testing.assert_allclose(trees.predict(inputs), grown.predict(inputs), rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize("size", [1, 2, 7, 33, 65])
def test_a_row_gets_the_same_bits_in_any_batch(data, size):
    trees = boosting.flatten(HistGradientBoostingRegressor(max_iter=70).fit(*data), 4)
    np.testing.assert_array_equal(trees.predict(data[0][5 : 5 + size]), trees.predict(data[0])[5 : 5 + size])


def stump():
    slopes = [[0, 0], [1, 0], [0, -1]]
    return Trees.from_nodes(2, [1, -1, -1], [2, -1, -1], [1, 0, 0], [0.5, 0, 0], [0, 10, 20], slopes)


def test_linear_leaves_add_their_model_and_a_tie_goes_left():
    rows = np.array([[3, 0.5], [3, 2]], np.float32)
    assert stump().predict(rows)[:, 0].tolist() == [13, 18]
    wide = np.array([[0.5, 9, 3], [2, 9, 3]], np.float32)
    assert stump().widened(np.array([2, 0]), 3).predict(wide)[:, 0].tolist() == [13, 18]


@pytest.mark.parametrize("column", [FEATURE, LEFT, LEAF])
def test_an_index_outside_the_arrays_is_refused(column):
    nodes = stump().nodes.copy()
    nodes[0, column] = 2
    with pytest.raises(ValueError, match="outside its arrays"):
        replace(stump(), nodes=nodes)
