import numpy as np
import pytest
from scipy.optimize import approx_fprime
from sklearn.gaussian_process import GaussianProcessRegressor, kernels

from giveortake.models.learners.networks import Networks, weight_count
from giveortake.training.learners.networks import backward, fit_network, forward, gradient, jacobian
from giveortake.training.table.members import gaussian_process, networks
from giveortake.training.table.sample import DIRECTIONS, Sample

SHAPES = [([3, 5, 1], 0), ([3, 4, 1], 3), ([3, 6, 4, 1], 3)]


def random_network(sizes, skips):
    rng = np.random.default_rng(0)
    theta = rng.normal(size=weight_count(sizes) + skips).astype(np.float32)
    return theta, rng.normal(size=(20, 3)).astype(np.float32)


@pytest.mark.parametrize(("sizes", "skips"), SHAPES)
def test_jacobian_matches_finite_differences(sizes, skips):
    theta, inputs = random_network(sizes, skips)
    _, fed = forward(theta, sizes, inputs)
    slopes = backward(theta, sizes, fed, np.ones(20, np.float32))
    expected = approx_fprime(
        theta.astype(float), lambda weights: forward(weights, sizes, inputs.astype(float))[0]
    )
    np.testing.assert_allclose(jacobian(fed, slopes, len(theta)), expected, atol=2e-5)
    np.testing.assert_allclose(gradient(fed, slopes, len(theta)), expected.sum(0), atol=2e-4)


@pytest.mark.parametrize(("sizes", "skips"), SHAPES)
def test_kernel_matches_plain_numpy(sizes, skips):
    theta, inputs = random_network(sizes, skips)
    inputs[0] *= 100  # saturates every node
    split = weight_count(sizes)
    served = Networks(np.array(sizes), theta[None, :split], theta[None, split:]).predict(inputs)
    np.testing.assert_allclose(
        served[:, 0], forward(theta.astype(float), sizes, inputs)[0], rtol=1e-5, atol=1e-5
    )


def test_the_evidence_rule_keeps_a_large_network_from_fitting_noise():
    rng = np.random.default_rng(0)
    inputs = rng.uniform(-2, 2, (2100, 2)).astype(np.float32)
    clean = np.sin(2 * inputs[:, 0])
    noisy = clean[:100] + rng.normal(0, 0.3, 100)

    def error(decay):
        network = fit_network(inputs[:100], noisy, hidden=15, seed=0, decay=decay)
        return np.std(network.predict(inputs[100:])[:, 0] - clean[100:])

    assert error(None) < 0.15 < 0.3 < error(1e-6)


def test_a_wide_table_is_fitted_through_few_directions_and_served_on_all_inputs():
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(1500, 80)).astype(np.float32)
    target = inputs.sum(1, dtype=float) / 9
    sample = Sample(inputs[:1000], target[:1000], np.ones(1000), 80)
    fitted = networks.fit(sample, 0, hidden=(3,), iterations=15, rows=1000, count=1)
    assert sample.projection.shape == (80, DIRECTIONS)
    assert np.std(fitted.predict(inputs[1000:])[:, 0] - target[1000:]) < 0.01


def test_process_likelihood_and_its_gradient_match_scikit_learn():
    rng = np.random.default_rng(0)
    points, y, logs = rng.normal(size=(30, 2)), rng.normal(size=30), np.array([0.3, -0.5, 0.2, -1.0])
    shape = kernels.Matern(np.sqrt(3) / np.exp(logs[:2]), nu=1.5)
    covariance = shape * kernels.ConstantKernel(np.exp(logs[2])) + kernels.WhiteKernel(np.exp(logs[3]))
    reference = GaussianProcessRegressor(covariance, optimizer=None).fit(points, y)
    likelihood, slope = reference.log_marginal_likelihood(covariance.theta, eval_gradient=True)
    value, ours = gaussian_process.negative_log_likelihood(logs, points, y, np.ones(30))
    assert value + 15 * np.log(2 * np.pi) == pytest.approx(-likelihood)
    np.testing.assert_allclose(ours, slope * [1, 1, -1, -1], rtol=1e-5)
