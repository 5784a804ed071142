from dataclasses import replace

import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesRegressor, HistGradientBoostingRegressor

from giveortake.models.learners.forest import STEP
from giveortake.models.learners.trees import FEATURE, LEAF, LEFT, THRESHOLD, Trees
from giveortake.training.learners.boosting import Rows, Shape, SquaredError, boost
from giveortake.training.table.members import forest
from giveortake.training.table.sample import Sample


@pytest.fixture(scope="module")
def data():
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(700, 4)).astype(np.float32)
    # Neighbouring float32 values: the midpoint between two of them is not one itself.
    inputs[:, 0] = 1 + np.finfo(np.float32).eps * rng.integers(0, 40, 700)
    return inputs, np.sin((inputs[:, 0] - 1) * 4e6) + inputs[:, 1] * inputs[:, 2]


def boosted(inputs, target, **shape):
    rows = Rows(inputs, target, np.ones(len(target)), np.zeros(len(target)))
    return boost(rows, SquaredError(), Shape(**shape), seed=0)


def test_kernel_matches_scikit_learns_extra_trees_with_two_outputs(data):
    inputs, target = data
    grown = ExtraTreesRegressor(5, random_state=0).fit(inputs[:400], np.c_[target, target**2][:400])
    parts = [
        Trees.from_nodes(4, t.children_left, t.children_right, t.feature, t.threshold, t.value)
        for t in (tree.tree_ for tree in grown)
    ]
    np.testing.assert_allclose(
        Trees.join(parts, [0.2] * 5).predict(inputs), grown.predict(inputs), 1e-5, 1e-6
    )


def test_boosting_grows_the_trees_that_scikit_learn_grows(data):
    inputs, target = data[0].copy(), data[1] - data[1].mean()
    inputs[:, 1:] = inputs[:, 1:].round(1)  # few values, so that neither loses a split to binning
    ours = boosted(inputs, target, rounds=5, leaves=9, depth=4, rate=0.3, row_share=1, input_share=1)
    theirs = HistGradientBoostingRegressor(
        max_iter=5, max_leaf_nodes=9, max_depth=4, learning_rate=0.3, min_samples_leaf=15, l2_regularization=1
    ).fit(inputs, target)
    np.testing.assert_allclose(ours.predict(inputs)[:, 0], theirs.predict(inputs), atol=1e-4)


def test_the_compact_forest_errs_as_little_as_scikit_learns(data):
    inputs, target = data
    inputs = (inputs - inputs.mean(0)) / inputs.std(0)
    ours = forest.fit(Sample(inputs[:500], target[:500], np.ones(500), 4), 0, leaf_rows=1, count=100)
    theirs = ExtraTreesRegressor(100, max_features=3, min_samples_split=3, random_state=0)
    reference = theirs.fit(inputs[:500], target[:500]).predict(inputs[500:]) - target[500:]
    assert np.std(ours.predict(inputs[500:])[:, 0] - target[500:]) < 1.1 * np.std(reference)
    # Over a tree's own rows, the leaves' moments average to the target's.
    moments = ours.predict(inputs[:500]).mean(0)
    assert moments[:2] == pytest.approx([np.mean(target[:500]), np.mean(target[:500] ** 2)], abs=1e-3)
    broken = ours.nodes.copy()
    broken[-1, STEP] = 1
    with pytest.raises(ValueError, match="outside its arrays"):
        replace(ours, nodes=broken)


def test_the_forest_finds_the_small_difference_of_two_inputs_that_move_together():
    rng = np.random.default_rng(0)
    size, difference = rng.normal(size=(2, 1500))
    inputs = np.column_stack([size, size + 0.05 * difference]).astype(np.float32)
    ours = forest.fit(Sample(inputs[:500], difference[:500], np.ones(500), 2), 0, leaf_rows=1, count=24)
    theirs = ExtraTreesRegressor(24, random_state=0).fit(inputs[:500], difference[:500])
    answers = ours.predict(inputs[500:])
    assert (
        np.std(answers[:, 0] - difference[500:]) < np.std(theirs.predict(inputs[500:]) - difference[500:]) / 2
    )
    np.testing.assert_array_equal(ours.predict(inputs[500:501]), answers[:1])


@pytest.mark.parametrize("size", [1, 2, 7, 33, 65])
def test_a_row_gets_the_same_bits_in_any_batch(data, size):
    deep = forest.fit(Sample(*data, np.ones(700), 4), 0, leaf_rows=1, count=9)
    for trees in boosted(*data, rounds=70, leaves=30, depth=8, rate=0.1), deep:
        np.testing.assert_array_equal(
            trees.predict(data[0][5 : 5 + size]), trees.predict(data[0])[5 : 5 + size]
        )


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


def test_a_large_batch_gets_exactly_the_answers_of_its_rows_alone(data):
    inputs, target = data
    trees = boosted(inputs, target, rounds=40, leaves=20, depth=7, rate=0.2)
    # Values on a threshold, and past both ends, too.
    new = np.vstack(
        [inputs, inputs * 50, np.repeat(trees.nodes[:60, THRESHOLD, None].view(np.float32), 4, 1)]
    )
    np.testing.assert_array_equal(trees.predict(new), np.vstack([trees.predict(row[None]) for row in new]))
