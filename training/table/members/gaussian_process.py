"""A Gaussian process with a length scale per direction, set by the marginal likelihood."""

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import minimize
from scipy.spatial.distance import cdist

from giveortake.models.arrays import Floats
from giveortake.models.learners.gaussian_process import GaussianProcess
from giveortake.training.table.members.contract import Fit, Pilot
from giveortake.training.table.sample import Sample

# Fitting costs rows^3, and scoring a row costs rows.
MOST_ROWS, TUNING_ROWS = 2500, 500
EVALUATIONS = 25


def plan(pilot: Pilot) -> Fit | None:
    return None if pilot.fast or pilot.rows > MOST_ROWS else fit


def fit(sample: Sample, seed: int) -> GaussianProcess:
    points, noise_factors = sample.inputs @ sample.projection, 1 / np.maximum(sample.weights, 1e-6)
    axes = points.shape[1]
    # Logarithms of: the inverse length scales, the signal's variance, the noise's variance.
    prior = np.array([-0.5 * np.log(axes)] * axes + [0, -2.5])
    prior_spread = np.array([1.5] * axes + [2, 4])

    def objective(logs: Floats) -> tuple[float, Floats]:
        part = slice(TUNING_ROWS)
        value, slope = negative_log_likelihood(logs, points[part], sample.target[part], noise_factors[part])
        distance = (logs - prior) / prior_spread
        return value + distance @ distance / 2, slope + distance / prior_spread

    bounds = [(-7, 3.5)] * axes + [(-4, 6), (-11, 1)]
    logs = minimize(objective, prior, jac=True, bounds=bounds, options={"maxfun": EVALUATIONS}).x
    stretch, (signal, noise) = np.exp(logs[:axes]), np.exp(logs[axes:])
    distances = cdist(points * stretch, points * stretch)
    covariance = (1 + distances) * np.exp(-distances) + np.diag(noise_factors * noise / signal)
    _, coefficients, _ = lapack.dposv(covariance.T, sample.target, overwrite_a=1)
    return GaussianProcess(
        sample.projection * stretch, np.ascontiguousarray((points * stretch).T), coefficients
    )


def negative_log_likelihood(
    logs: Floats, points: Floats, y: Floats, noise_factors: Floats
) -> tuple[float, Floats]:
    """Up to a constant, and its gradient in `logs`."""
    scaled, (signal, noise) = points * np.exp(logs[:-2]), np.exp(logs[-2:])
    distances = cdist(scaled, scaled)
    decay = signal * np.exp(-distances)
    covariance = (1 + distances) * decay
    factor, coefficients, _ = lapack.dposv(covariance + np.diag(noise * noise_factors), y, lower=1)
    triangle = np.tril(lapack.dpotri(factor, lower=1)[0])
    by_covariance = triangle + np.tril(triangle, -1).T - np.outer(coefficients, coefficients)
    by_distance = by_covariance * decay
    by_axis = np.sum(scaled * (by_distance @ scaled), axis=0) - by_distance.sum(1) @ scaled**2
    by_variance = [
        np.vdot(by_covariance, covariance) / 2,
        noise * (by_covariance.diagonal() @ noise_factors) / 2,
    ]
    return float(y @ coefficients / 2 + np.log(factor.diagonal()).sum()), np.append(by_axis, by_variance)
