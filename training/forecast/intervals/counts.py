"""Fitting the count distribution on backtests, by penalised likelihood."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields

import numpy as np
from scipy.special import digamma, gammaln

from giveortake.models.arrays import Flags, Floats, Ints
from giveortake.models.forecast.base.demand import Demand
from giveortake.models.forecast.counts import REACH, SLIGHT, CountModel, CountShape, shape_features

# The weights before any backtest: a rate that forgets slowly, and orders that come at random.
PRIOR = CountModel(
    np.array([0, 0.5, 0.3, 0, 0.1, *[0.0] * 11]),
    CountShape(np.zeros(8), np.array([-1.5, -0.3, 0, 1, 0, 1, 1, 0])),
    CountShape(np.zeros(8), np.array([-1.5, -0.3, 0, 1, 0, 1, 1, 0])),
    revives=False,
)
# The penalty on leaving those weights, for each time that a true value comes up among the cases.
PRIOR_WEIGHT = {"mean": 30.0, "chance": 10.0, "dispersion": 1.0}
MOST_CELLS = 40_000

Loss = Callable[[Floats], tuple[Floats, Floats]]  # from each case's predictor, its loss and the slope of that


@dataclass(frozen=True)
class CountCases:
    """Forecasts of intermittent series, by origin."""

    demand: Demand
    truth: Floats  # (origins, steps), in grains; NaN where it is unknown or the series is closed
    origin: Ints
    series: Ints


def fit_counts(parts: Sequence[CountCases], cutoff: int, score_size: float) -> CountModel:
    """From the true values up to the tick `cutoff`."""
    if not parts:
        return PRIOR
    truth, origin, series = (
        np.concatenate([getattr(p, n) for p in parts]) for n in ("truth", "origin", "series")
    )
    rows = np.random.default_rng(0).permutation(len(truth))[: max(MOST_CELLS // truth.shape[1], 100)]
    demand = Demand(
        *(np.concatenate([getattr(p.demand, f.name) for p in parts])[rows] for f in fields(Demand))
    )
    ticks = origin[rows, None] + np.arange(1, truth.shape[1] + 1)
    truth = np.where(ticks <= cutoff, np.maximum(truth[rows], 0), np.nan)
    known = ~np.isnan(truth)
    if not known.any():
        return PRIOR
    cells = np.stack([np.broadcast_to(series[rows, None], ticks.shape)[known], ticks[known]])
    repeats = known.sum() / np.unique(cells, axis=1).shape[1]

    revives = bool(np.any((demand.sales == 0) & (truth > 0)))
    known &= revives | (demand.sales > 0)
    orders, usual = ((each / demand.lump)[known] for each in (truth, demand.usual))
    # A busy series varies by more than its orders' randomness, and must not outweigh the others.
    weights = 1 / (1 + usual / 5)

    def poisson(predictor: Floats) -> tuple[Floats, Floats]:
        expected = usual * np.exp(np.minimum(predictor, REACH))
        return weights * (expected - orders * predictor), weights * (expected - orders)

    mean = _fit(demand.hints[known], poisson, PRIOR.mean, repeats * PRIOR_WEIGHT["mean"])
    means = CountModel(mean, PRIOR.steps, PRIOR.totals, revives).means(demand)
    sums, truths = (np.cumsum(np.where(known, each, 0), axis=1) for each in (means, truth))
    steps = _fit_shape(demand, means, truth, known, repeats)
    totals = _fit_shape(demand, sums, truths, known, repeats)
    return CountModel(mean, steps, totals, revives, score_size)


def _fit_shape(demand: Demand, means: Floats, truth: Floats, known: Flags, repeats: float) -> CountShape:
    features, lump = shape_features(demand, means)[known], np.broadcast_to(demand.lump, means.shape)[known]
    means, truth = np.maximum(means[known], SLIGHT), truth[known]
    sold = truth > 0

    def any_sale(predictor: Floats) -> tuple[Floats, Floats]:
        orders = np.minimum(means / lump * np.exp(np.clip(predictor, -REACH, REACH)), 20)
        loss = np.where(sold, -np.log(-np.expm1(-orders)), orders)
        return loss, np.where(sold, -orders / np.expm1(orders), np.where(orders < 20, orders, 0))

    chance = _fit(features, any_sale, PRIOR.steps.chance, repeats * PRIOR_WEIGHT["chance"])
    extra = CountShape(chance, PRIOR.steps.dispersion).around(means, lump, features).extra[sold]
    units = np.maximum(truth[sold] - 1, 0)

    def negative_binomial(predictor: Floats) -> tuple[Floats, Floats]:
        shape = np.exp(-np.clip(predictor, -3 * REACH, REACH))
        odds = np.log1p(extra / shape)
        loss = gammaln(shape) - gammaln(units + shape) + shape * odds + units * np.log1p(shape / extra)
        slope = digamma(units + shape) - digamma(shape) - odds + (extra - units) / (extra + shape)
        return loss, shape * slope

    penalty = repeats * PRIOR_WEIGHT["dispersion"]
    return CountShape(chance, _fit(features[sold], negative_binomial, PRIOR.steps.dispersion, penalty))


def _fit(features: Floats, loss: Loss, prior: Floats, penalty: float) -> Floats:
    from scipy.optimize import minimize  # Slow to import, and only counts need it.

    # In these coordinates the features are uncorrelated, so that a few iterations are enough.
    whitening = np.linalg.inv(np.linalg.cholesky(features.T @ features + penalty * np.eye(len(prior)))).T

    def objective(position: Floats) -> tuple[float, Floats]:
        move = whitening @ position
        losses, slopes = loss(features @ (prior + move))
        return losses.sum() + penalty * move @ move / 2, (slopes @ features + penalty * move) @ whitening

    best = minimize(objective, np.zeros(len(prior)), jac=True, method="L-BFGS-B", options={"maxiter": 20})
    weights: Floats = prior + whitening @ best.x
    return weights
