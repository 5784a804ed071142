"""Make the estimate a mean, overall and within slices, from the committee's held-out errors."""

from dataclasses import replace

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
# Ridge penalties to try, in units of the target's dispersion.
PENALTIES = (30.0, 300.0, 3000.0, 1e6)
SHAPE = Shape(rounds=60, leaves=8, depth=4, rate=0.1, leaf_rows=100, bins=48)
# Errors, as a share of the target's size, from which their skew can matter, and from which a log link may.
SKEW_MATTERS, NOISY = 0.1, 0.3
FEWEST_POSITIVE = 10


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


def choose_mean(
    smeared: Floats, sizes: Floats, clues: Singles, truth: Floats, weights: Floats, folds: Folds
) -> tuple[MeanModel | None, Floats]:
    """The correction that held-out rows call for, if any, and their cross-fitted estimates."""
    noise = np.sum(weights * np.abs(truth - smeared)) / max(np.sum(weights * np.abs(truth)), 1e-300)
    if noise > NOISY and truth.min() >= 0 and np.count_nonzero(truth) >= FEWEST_POSITIVE:
        model, estimates = _log_link(with_smeared(smeared, sizes, clues), truth, weights, folds)
        if _deviance(truth, estimates, weights) < _deviance(truth, smeared, weights):
            return LogLinkMean(model), estimates
    if noise > SKEW_MATTERS:
        offsets = without_strays((truth - smeared) / sizes)
        # Rows count as their errors do in a sum, but no row counts for very many.
        pulls = weights * np.minimum(sizes, np.quantile(sizes, 0.9))
        rows = Rows(clues, offsets, pulls / pulls.mean(), np.zeros(len(truth)))
        if boosted := boost_if_clear(rows, SquaredError(), SHAPE, folds):
            return OffsetMean(boosted[0]), smeared + sizes * boosted[1]
    return None, smeared


def _log_link(clues: Singles, truth: Floats, weights: Floats, folds: Folds) -> tuple[LogLinear, Floats]:
    usual = np.average(truth, weights=weights)
    rough = np.exp(clues[:, 0].astype(np.float64))
    rough *= usual / np.average(rough, weights=weights)
    dispersion = (
        np.average(np.abs(truth - rough) ** 2 / np.maximum(rough, truth / 50) ** 1.5, weights=weights)
        / usual**0.5
    )

    def fit(rows: Ints, penalty: float) -> LogLinear:
        pair = (penalty * dispersion, penalty * dispersion)
        model = fit_log_linear(clues[rows], truth[rows], weights[rows], TWEEDIE, 1, pair, offset=True)
        return _balanced(model, clues[rows], truth[rows], weights[rows])

    def cross_fit(penalty: float) -> Floats:
        return folds.cross_fit(lambda fitting, held: fit(fitting, penalty).apply(clues[held]), len(truth))

    trials = {penalty: cross_fit(penalty) for penalty in PENALTIES}
    penalty = min(trials, key=lambda penalty: _deviance(truth, trials[penalty], weights))
    model, estimates = fit(np.arange(len(truth)), penalty), trials[penalty]
    rows = Rows(clues, truth / usual, weights, np.log(estimates / usual))
    if boosted := boost_if_clear(rows, TWEEDIE, SHAPE, folds):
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
