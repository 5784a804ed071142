"""Fitting the lag trees on origins from the whole history, and the weight that backtests give them."""

from dataclasses import replace

import numpy as np

from giveortake.models.arrays import Floats, Singles
from giveortake.models.forecast.base.forecast import FEW, Base
from giveortake.models.forecast.base.lags import Lags, LagTrees
from giveortake.training.forecast.cases import Cases
from giveortake.training.forecast.shared.response import Response
from giveortake.training.forecast.shared.trees import Huber
from giveortake.training.learners.boosting import Rows, Shape, boost

FEWEST_VALUES, CASES_PER_VALUE = 3000, 3
# In a backtest, and in the model that is kept.
MOST_CASES = (30_000, 120_000)
SHAPES = (
    Shape(100, 31, 8, 0.12, 30, 0.5, input_share=0.4),
    Shape(350, 48, 8, 0.05, 30, 0.5, input_share=0.4),
)
# Fewer cases get fewer rounds at a faster rate, within these limits. Validation error does not move.
LEAST_ROUNDS_SHARE, FASTEST_RATE = 0.3, 0.2
# In the series' mean absolute residuals: how hard an error may pull.
OUTLIER = 3.0
# The trees' weight before any backtest, which counts as this many rounds.
SHARE, SHARE_ROUNDS = 0.3, 1.5
# A backtest is led by ordinary steps, and trees fall short of rare peaks, so they get no more than this.
MOST_SHARE = 0.5


def fit_lags(
    response: Response, lift: Floats, described: Singles, base: Base, final: bool, seed: int
) -> LagTrees | None:
    """`described` holds each place's calendar and drivers."""
    places, residuals = response.places, response.filtered(response.values - lift)
    weights, first = response.weights(residuals), places.panel.offsets[places.series]
    ages = np.arange(len(places)) - first
    usable = np.flatnonzero((weights > 0) & (ages > FEW))
    if len(usable) < FEWEST_VALUES:
        return None
    rng, count = np.random.default_rng(seed), min(MOST_CASES[final], CASES_PER_VALUE * len(usable))
    lateness = np.sqrt(ages[usable] / np.diff(places.panel.offsets)[places.series[usable]])
    target = rng.choice(usable, count, p=lateness / lateness.sum())
    origin = np.maximum(target - rng.integers(base.horizon, size=count), first[target] + FEW)
    lags = Lags(response.values - lift, lift, first[target], origin, target)
    features, level = lags.features(base.periods, base.width)
    seen = ~np.isnan(level)
    target, features, level = target[seen], features[seen], level[seen]
    inputs = np.hstack([features, described[target]])
    rows = Rows(inputs, response.values[target] - level, weights[target], np.zeros(len(target)))
    loss = Huber(OUTLIER * response.sizes(residuals)[places.series[target]])
    shape, share = SHAPES[final], max(count / MOST_CASES[final], LEAST_ROUNDS_SHARE)
    shape = replace(shape, rounds=int(shape.rounds * share), rate=min(shape.rate / share, FASTEST_RATE))
    return LagTrees(boost(rows, loss, shape, seed), base.periods, base.width)


def fit_lag_share(cases: Cases) -> float:
    """The mean of the weights that would have served each round best, by robust regression."""
    total, rounds = SHARE * SHARE_ROUNDS, SHARE_ROUNDS
    for round in np.unique(cases.round[cases.lag_gap != 0]):
        own, share = cases.round == round, SHARE
        gap, error = cases.lag_gap[own], (cases.base_error - cases.correction)[own]
        for _ in range(4):
            weights = gap / np.maximum(np.abs(error - share * gap), 2)
            share = float(weights @ error / (weights @ gap))
        total, rounds = total + float(np.clip(share, -0.5, 1.2)), rounds + 1
    return float(np.clip(total / rounds, 0, MOST_SHARE))
