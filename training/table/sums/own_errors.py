"""Each row's spread, and what sums of independent rows' errors look like."""

from dataclasses import replace

import numpy as np
from scipy.optimize import isotonic_regression, minimize
from scipy.special import ndtr

from giveortake.models.arrays import Floats
from giveortake.models.table.sums.errors import SCORES, RowSpread

# A width or an estimate under this share of the mean counts as nearly 0.
NEGLIGIBLE = 0.05
# How far the two powers are expected to lie from their usual values.
POWER_DOUBT = 0.5
MOSTLY_ZERO = 0.8
# Each estimate of the chance of a 0 rests on this many rows of the rarer kind.
BIN_ROWS, MOST_BINS = 30, 12
# Sums of 1, 2, 4, ... rows are drawn, at least this many of each size.
DOUBLINGS, FEWEST_DRAWS = 16, 8192


def fit_spread(truth: Floats, estimate: Floats, width: Floats) -> RowSpread:
    """By Gaussian quasi-likelihood. Heavy tails leave the powers near their usual values."""
    sizes = np.array([width.mean(), np.abs(estimate).mean()])
    # Where nearly all values are 0, as with claims, a width says little, and a variance grows like the mean.
    usual = np.array([0.0, 1.0] if np.mean(truth == 0) > MOSTLY_ZERO else [2.0, 0.0])
    rows = RowSpread(np.where(sizes > 0, NEGLIGIBLE * sizes, 1.0), np.zeros(3), *_chances(truth, estimate))
    covariates = rows.covariates(estimate, width)
    squares = (truth - estimate) ** 2 + (1e-9 * (np.abs(truth).mean() or 1)) ** 2

    def relative(powers: Floats) -> Floats:
        ratios: Floats = squares * np.exp(-covariates @ powers)
        return ratios

    def loss(powers: Floats, dispersion: float) -> tuple[float, Floats]:
        ratios, pull = relative(powers), dispersion / (len(squares) * POWER_DOUBT**2) * (powers - usual)
        value = np.log(ratios.mean()) + covariates.mean(axis=0) @ powers + pull @ (powers - usual) / 2
        return value, covariates.mean(axis=0) - ratios @ covariates / ratios.sum() + pull

    dispersion = float(np.var(relative(usual) / relative(usual).mean())) + 1
    powers = minimize(loss, usual, (dispersion,), "L-BFGS-B", jac=True, bounds=[(0, 3), (0, 3)]).x
    return replace(rows, coefficients=np.append(np.log(relative(powers).mean()), powers))


def _chances(truth: Floats, estimate: Floats) -> tuple[Floats, Floats]:
    not_zero = truth != 0
    rarer = min(not_zero.sum(), (~not_zero).sum())
    bins = np.array_split(np.argsort(estimate), int(np.clip(rarer // BIN_ROWS, 1, MOST_BINS)))
    shares = [max(not_zero[rows].sum(), 0.5) / len(rows) for rows in bins]
    return np.array([estimate[rows].mean() for rows in bins]), isotonic_regression(shares).x


def tabulate_sums(errors: Floats, spread: Floats, chance: Floats) -> tuple[Floats, Floats]:
    """The effective number of rows at each doubling, and the quantiles of the standardised sums.

    Sums are drawn from the held-out errors themselves, which keeps their skew, tails and zeros. A large sum
    may well hold an error past all of them, so the largest counts twice.
    """
    rows = np.append(np.arange(len(errors)), np.abs(errors).argmax())
    spread, chance = spread[rows], chance[rows]
    errors = errors[rows] - spread * errors[rows].sum() / spread.sum()
    rng, unit = np.random.default_rng(0), spread.mean()
    variance = (spread / unit) ** 2
    draws = np.tile([errors / unit, variance, variance**2 / chance], -(-FEWEST_DRAWS // len(errors)))
    count = draws.shape[1]
    # The i-th of n errors sits at probability i / (n + 1), however often they were repeated.
    places = (ndtr(SCORES) - 0.5) * (1 + 1 / len(errors)) * count + (count - 1) / 2
    sizes, quantiles = [], []
    for _ in range(DOUBLINGS + 1):
        sizes.append(np.mean(draws[1] ** 2 / draws[2]))
        quantiles.append(np.interp(places, np.arange(count), np.sort(draws[0] / np.sqrt(draws[1]))))
        draws = draws + draws.take(rng.permutation(count), axis=1)
    return np.maximum.accumulate(sizes), np.array(quantiles)
