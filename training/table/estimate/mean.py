"""Make the estimate a mean, overall and within slices, from the committee's held-out errors."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import brentq

from giveortake.models.arrays import Floats, Ints, Singles
from giveortake.models.table.error_scale import LogLinear
from giveortake.models.table.mean import LogLinkMean, MeanModel, OffsetMean, Smearing, with_smeared
from giveortake.training.learners.boosting import Rows, Shape, SquaredError
from giveortake.training.table.estimate.log_linear import Tweedie, fit_log_linear
from giveortake.training.table.estimate.residual_trees import boost_if_clear
from giveortake.training.table.estimate.strays import without_strays
from giveortake.training.table.folds import Folds

FURTHEST_REACH = 4.0
TWEEDIE = Tweedie(1.5)
# Ridge penalties to try, in units of the target's dispersion, for (the smeared estimate, the inputs).
# They run from trusting the committee to nearly one mean for all rows.
PENALTIES = ((1, 1e5), (1, 300), (30, 30), (100, 200), (1000, 1500))
# Each penalty is tried on at most this many rows a fold.
TRIAL_ROWS = 40_000
SHAPE = Shape(rounds=60, leaves=8, depth=4, rate=0.1, leaf_rows=100, bins=48)
FAST_SHAPE = replace(SHAPE, rounds=16, rate=0.3, most_rows=10_000)
# Errors, as a share of the target's size, from which their skew can matter, and from which a log link may.
SKEW_MATTERS, NOISY = 0.1, 0.3
FEWEST_POSITIVE = 10
# With fewer amounts above zero, trees seem to gain by ruling rows out, until one of them has a large one.
POSITIVE_FOR_TREES = 1000
# In standard deviations of the target.
HEAVY_TAIL = 6.0


def fit_smearing(
    plain: Smearing, centres: Floats, scales: Floats, truth: Floats, weights: Floats
) -> Smearing:
    """The shift centres the warped errors, and the reach makes the estimates add up to the truth."""
    errors = scales * without_strays((plain.warp.apply(truth) - centres) / scales)
    smearing = replace(
        plain, shift=float(np.average(errors, weights=weights) / np.average(scales, weights=weights))
    )
    if plain.warp.power == 1:
        return smearing

    def excess(reach: float) -> float:
        estimates, _ = replace(smearing, reach=reach).apply(centres, scales, scales)
        return float(np.average(estimates - truth, weights=weights))

    near, far = excess(0.0), excess(FURTHEST_REACH)
    if near * far < 0:
        return replace(smearing, reach=float(brentq(excess, 0, FURTHEST_REACH, xtol=1e-3)))
    return replace(smearing, reach=FURTHEST_REACH if abs(far) < abs(near) else 0.0)


@dataclass(frozen=True)
class Smeared:
    """Held-out rows with their smeared estimates, and the sizes of their errors in the same units."""

    estimates: Floats
    sizes: Floats
    clues: Singles
    signals: int
    truth: Floats
    weights: Floats
    folds: Folds


def choose_mean(rows: Smeared, bent: bool, fast: bool) -> tuple[MeanModel | None, Floats]:
    """The correction that held-out rows call for, if any, and their cross-fitted estimates. `bent` says
    whether the target was warped."""
    truth, weights, smeared, sizes = rows.truth, rows.weights, rows.estimates, rows.sizes
    errors, shape = np.abs(truth - smeared), FAST_SHAPE if fast else SHAPE
    # Members that fit the target as it is estimate a mean already, unless a few huge errors are discounted.
    if not bent and errors.max() < HEAVY_TAIL * truth.std():
        return None, smeared
    noise = float(weights @ errors) / max(float(weights @ np.abs(truth)), 1e-300)
    if noise > NOISY and truth.min() >= 0 and np.count_nonzero(truth) >= FEWEST_POSITIVE:
        model, estimates = _log_link(rows, shape)
        mostly_noise = noise > 1
        if mostly_noise or _deviance(truth, estimates, weights) < _deviance(truth, smeared, weights):
            return LogLinkMean(model), estimates
    if noise > SKEW_MATTERS:
        offsets = without_strays((truth - smeared) / sizes)
        # Rows count as their errors do in a sum, but no row counts for very many.
        pulls = weights * np.minimum(sizes, np.quantile(sizes, 0.9))
        start = Rows(rows.clues, offsets, pulls / pulls.mean(), np.zeros(len(truth)))
        if boosted := boost_if_clear(start, SquaredError(), shape, rows.folds):
            return OffsetMean(boosted[0]), smeared + sizes * boosted[1]
    return None, smeared


def _log_link(rows: Smeared, shape: Shape) -> tuple[LogLinear, Floats]:
    truth, weights, folds = rows.truth, rows.weights, rows.folds
    clues, usual = with_smeared(rows.estimates, rows.sizes, rows.clues), np.average(truth, weights=weights)
    # The committee's signals are left out: the served members' differ a little from the folds', which
    # would move every estimate the same way.
    used = np.append(0, np.arange(1 + rows.signals, clues.shape[1]))
    plain = np.ascontiguousarray(clues[:, used])
    rough = np.exp(clues[:, 0].astype(np.float64))
    rough *= usual / np.average(rough, weights=weights)
    pearson = (truth - rough) ** 2 / np.maximum(rough, truth / 200) ** TWEEDIE.power
    dispersion = np.average(pearson, weights=weights) / usual ** (2 - TWEEDIE.power)

    def fit(own: Ints, pair: tuple[float, float]) -> LogLinear:
        some, penalties = own[:TRIAL_ROWS], (pair[0] * dispersion, pair[1] * dispersion)
        model = fit_log_linear(plain[some], truth[some], weights[some], TWEEDIE, 1, penalties, dispersion)
        return _balanced(model, plain[own], truth[own], weights[own])

    def cross_fit(pair: tuple[float, float]) -> Floats:
        return folds.cross_fit(lambda fitting, held: fit(fitting, pair).apply(plain[held]), len(truth))

    trials = {pair: cross_fit(pair) for pair in PENALTIES}
    pair = min(trials, key=lambda pair: _deviance(truth, trials[pair], weights))
    model, estimates, terms = fit(np.arange(len(truth)), pair), trials[pair], np.zeros((3, clues.shape[1]))
    terms[:, used] = model.terms
    model = replace(model, terms=terms)
    start = Rows(clues, truth / usual, weights, np.log(estimates / usual))
    if np.count_nonzero(truth) >= POSITIVE_FOR_TREES and (
        boosted := boost_if_clear(start, TWEEDIE, shape, folds)
    ):
        model = _balanced(replace(model, trees=boosted[0]), clues, truth, weights)
        estimates = estimates * np.exp(boosted[1])
        estimates *= usual / np.average(estimates, weights=weights)
    return model, estimates


def _balanced(model: LogLinear, clues: Singles, truth: Floats, weights: Floats) -> LogLinear:
    """The same model times the factor that makes these rows add up."""
    factor = max(float(weights @ truth / (weights @ model.apply(clues))), 1e-30)
    intercept = model.intercept + float(np.log(factor))
    return replace(model, intercept=intercept, least=model.least * factor, most=model.most * factor)


def _deviance(truth: Floats, estimates: Floats, weights: Floats) -> float:
    """Up to a constant."""
    return float(weights @ TWEEDIE.value(truth, np.log(np.maximum(estimates, 1e-6 * truth.mean()))))
