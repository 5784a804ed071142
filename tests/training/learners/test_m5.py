import numpy as np
import pytest
from sklearn.datasets import make_friedman1
from sklearn.tree import DecisionTreeRegressor

from giveortake.training.learners.bins import bin_inputs
from giveortake.training.learners.m5 import fit_m5
from giveortake.training.learners.m5_leaves import _cross_products, _regress, smooth
from giveortake.training.learners.m5_splits import END, FEATURE, LEFT, START, grow


def uniform(rows, inputs, seed=0):
    return np.random.default_rng(seed).uniform(-1, 1, (rows, inputs)).astype(np.float32)


def noise(rows, size):
    return np.random.default_rng(99).normal(0, size, rows)


def rmse(tree, inputs, truth):
    return np.sqrt(np.mean((tree.predict(inputs)[:, 0] - truth) ** 2))


def test_a_plane_is_pruned_to_one_leaf_with_its_slopes():
    inputs = uniform(2000, 4)
    tree = fit_m5(inputs, 5 + inputs @ np.array([3.0, -2, 0, 0]))
    np.testing.assert_allclose(tree.slopes, [[3, -2, 0, 0]], atol=1e-4)
    np.testing.assert_allclose(tree.values, [[5]], atol=1e-4)
    assert not tree.slopes[0, 2:].any()


def test_two_planes_are_learned_far_below_the_noise():
    def truth(x):
        return np.where(x[:, 0] > 0, 4 + x[:, 1], -2.0 * x[:, 2])

    inputs, fresh = uniform(4000, 3).round(2), uniform(1000, 3, seed=1).round(2)
    tree = fit_m5(inputs, truth(inputs) + noise(4000, 0.3))
    assert rmse(tree, fresh, truth(fresh)) < 0.1


def test_linear_leaves_beat_constant_ones_on_friedman():
    inputs, target = make_friedman1(3000, noise=1, random_state=0)
    inputs = inputs.astype(np.float32)
    plain = DecisionTreeRegressor(min_samples_leaf=10, random_state=0).fit(inputs[:2000], target[:2000])
    plain_rmse = np.sqrt(np.mean((plain.predict(inputs[2000:]) - target[2000:]) ** 2))
    assert rmse(fit_m5(inputs[:2000], target[:2000]), inputs[2000:], target[2000:]) < 0.9 * plain_rmse


@pytest.mark.parametrize("seed", range(5))
def test_the_split_is_the_best_of_an_exhaustive_search(seed):
    rng = np.random.default_rng(seed)
    inputs, target, weights = uniform(100, 3, seed), rng.normal(size=100), rng.uniform(0.2, 2, 100)

    def spread(side):
        variance = np.cov(target[side], aweights=weights[side], bias=True)
        return weights[side].sum() * variance**0.25

    ordered = np.sort(inputs, axis=0).astype(float)
    splits = [(i, (ordered[k - 1, i] + ordered[k, i]) / 2) for i in range(3) for k in range(20, 81)]
    best = min(splits, key=lambda s: spread(inputs[:, s[0]] <= s[1]) + spread(inputs[:, s[0]] > s[1]))
    nodes, thresholds, _ = grow(inputs, bin_inputs(inputs).codes, target, weights, 2, 1)
    assert (nodes[0, FEATURE], thresholds[0]) == best


def test_leaves_respect_their_least_size_and_the_depth():
    inputs = uniform(3000, 2)
    target = np.sin(9.0 * inputs).sum(axis=1, dtype=float)
    nodes, _, order = grow(inputs, bin_inputs(inputs).codes, target, np.ones(3000), 37, 64)
    assert 37 <= (nodes[:, END] - nodes[:, START]).min() < 74
    assert sorted(order) == list(range(3000))
    assert fit_m5(inputs, target, max_depth=3).roots[0, 1] == 3


def test_a_node_drops_its_idle_terms_and_fits_the_rest_by_least_squares():
    inputs, weights = uniform(600, 6), np.linspace(0.5, 1.5, 600)
    target = inputs[:, 1] - 2 * inputs[:, 4] + noise(600, 0.5)
    products = _cross_products(np.arange(600), np.arange(6), inputs, target, weights, np.empty(4096))
    model = np.zeros(7)
    error, parameters = _regress(products, np.arange(6), 600, np.zeros(6), 0.0, model)
    kept = np.flatnonzero(model[:6])
    design = np.column_stack([inputs[:, kept].astype(float) - inputs[0, kept], np.ones(600)])
    expected, residual, *_ = np.linalg.lstsq(design * np.sqrt(weights)[:, None], target * np.sqrt(weights))
    assert {1, 4} <= set(kept) and parameters == len(kept) + 1 <= 5
    np.testing.assert_allclose([*model[kept], model[-1], error], [*expected, *residual])


def test_smoothing_is_quinlans_blend_from_leaf_to_root():
    nodes = np.zeros((5, 5), np.int64)
    nodes[:, END], nodes[:, LEFT] = [50, 30, 20, 10, 20], [1, 3, -1, -1, -1]
    models = np.random.default_rng(0).normal(size=(5, 3))
    expected = (30 * (10 * models[3] + 15 * models[1]) / 25 + 15 * models[0]) / 45
    smooth(nodes, models)
    np.testing.assert_allclose(models[3], expected)


def test_weights_pull_the_fit_and_a_zero_weight_removes_a_row():
    inputs = np.repeat(uniform(300, 1), 3, axis=0)
    target = inputs[:, 0] + np.tile([0, 1, 1e6], 300)
    tree = fit_m5(inputs, target, np.tile([3.0, 1, 0], 300))
    assert rmse(tree, inputs, inputs[:, 0] + 0.25) < 0.03


def test_near_copies_of_an_input_do_not_run_wild_when_they_part():
    base = uniform(400, 1)
    inputs = np.hstack([base, base, base + 1e-4 * uniform(400, 5, seed=1)])
    tree = fit_m5(inputs, base[:, 0] + noise(400, 0.5))
    assert np.abs(tree.predict(uniform(1000, 7, seed=2))).max() < 3


def test_units_do_not_change_the_fit():
    inputs = uniform(500, 3)
    target = np.abs(inputs[:, 0]) + inputs[:, 1] + noise(500, 0.1)
    rescaled = inputs * np.float32([1024, 2**-20, 1])
    expected = fit_m5(inputs, target).predict(inputs)
    np.testing.assert_allclose(fit_m5(rescaled, target * 1e9).predict(rescaled) / 1e9, expected, atol=1e-5)


@pytest.mark.parametrize("rows", [1, 2, 9, 300])
def test_constant_targets_and_inputs_give_the_mean(rows):
    assert rmse(fit_m5(uniform(rows, 2), np.full(rows, 7.0)), uniform(5, 2), 7) == 0
    flat = np.ones((rows, 2), np.float32)
    assert rmse(fit_m5(flat, np.arange(rows, dtype=float)), uniform(5, 2), (rows - 1) / 2) < 1e-4
