"""Fit the level that all rows of one moment share, and forecast it.

The level is a Gaussian process with three parts: shocks that pass, a random walk, and a slope that fades.
Each mix of these gets the weight of its evidence. So a steady trend is followed, one that has levelled off
or turned is followed as it now runs, a step is kept, and the last days' shock is not."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from giveortake.models.arrays import Floats
from giveortake.models.table.time_curve import TimeCurve
from giveortake.training.table.data import Data
from giveortake.training.table.encoder import REACH
from giveortake.training.table.trend.stretches import Stretches, measure_stretches

MOST_ROWS, FEWEST_STRETCHES = 50_000, 3
FORECAST_POINTS = 12
# Times are in units of the training span. A slope fades over one of these lengths.
LENGTHS = (0.15, 1.5)
# The parts' variances, each beside the largest one's, and the largest one's. The target's variance is 1.
SHARES = (1e-5, 2e-3, 5e-2, 1.0)
SIZES = np.logspace(-4, 2, 19)
# A shock lasts one stretch, so it counts for less than a part that builds up over the span.
SHOCK_UNIT = 0.1
# The logarithm of the evidence, over a level that never moves, from which there is a trend.
CLEAR = 2.0


@dataclass(frozen=True)
class FittedTrend:
    """What some rows say of the level, then and later."""

    level: TimeCurve | None  # None if it does not move
    doubt: TimeCurve | None  # the standard deviation of its forecast; None if no feature holds the time


def fit_trend(data: Data, target: Floats) -> FittedTrend:
    """`target` is warped."""
    if data.time_feature < 0:
        return FittedTrend(None, None)
    times = data.features[:, data.time_feature]
    stretches = measure_stretches(data.head(MOST_ROWS), target[:MOST_ROWS])
    if len(stretches.times) < FEWEST_STRETCHES:
        return FittedTrend(None, TimeCurve(data.time_feature, np.zeros(1), np.zeros(1)))
    first, span = times.min(), np.ptp(times)
    later = times.max() + span * np.linspace(1e-6, REACH, FORECAST_POINTS)
    points = np.append(stretches.times, later)
    levels, doubts, evidence = _posterior(stretches, (points - first) / span)
    trend = TimeCurve(data.time_feature, points, levels) if evidence > CLEAR else None
    return FittedTrend(trend, TimeCurve(data.time_feature, later, doubts[-len(later) :]))


def _posterior(stretches: Stretches, points: Floats) -> tuple[Floats, Floats, float]:
    """The level's mean and standard deviation at the `points`, of which the stretches' come first, and the
    logarithm of the evidence."""
    count = len(stretches.times)
    # In these coordinates the rows' noise is independent, with a variance of 1.
    strengths, axes = np.linalg.eigh(stretches.precision)
    told = strengths > 1e-9 * strengths.max()
    whiten, seen = axes[:, told] * np.sqrt(strengths[told]), stretches.pulls @ axes[:, told]
    seen /= np.sqrt(strengths[told])

    # Levels count from that of an average row.
    centring = np.eye(len(points)) - np.pad(stretches.shares, (0, len(points) - count))
    shocks, walk = SHOCK_UNIT * np.eye(len(points)), np.minimum.outer(points, points)
    kernels = centring @ [[shocks, walk, _fading_slope(points, each)] for each in LENGTHS] @ centring.T
    mixes = [shares for shares in product(SHARES, repeat=3) if max(shares) == 1]
    priors = np.tensordot(mixes, kernels.diagonal(0, 2, 3), (1, 1)).reshape(-1, len(points))
    crossed = np.tensordot(mixes, kernels[..., :count] @ whiten, (1, 1)).reshape(*priors.shape, -1)
    variances, turns = np.linalg.eigh(whiten.T @ crossed[:, :count])
    crossed = (crossed @ turns).transpose(0, 2, 1)

    # From here, arrays are (mixes, sizes, coordinates or points).
    sizes, along = SIZES[:, None], (seen @ turns)[:, None]
    totals = 1 + sizes * variances.clip(0)[:, None]
    logs = (seen @ seen - np.sum(along**2 / totals + np.log(totals), axis=2)) / 2
    weights = np.exp(logs - logs.max())
    means = (sizes * along / totals) @ crossed
    squares = means**2 + sizes * priors[:, None] - (sizes**2 / totals) @ crossed**2
    mean, square = (np.tensordot(weights / weights.sum(), each) for each in (means, squares))
    return mean, np.sqrt((square - mean**2).clip(0)), float(logs.max() + np.log(weights.mean()))


def _fading_slope(points: Floats, length: float) -> Floats:
    """The covariance of the integral, from 0, of an Ornstein-Uhlenbeck slope of variance 1."""
    here, there = points[:, None], points
    fades = np.exp(-here / length) + np.exp(-there / length) - np.exp(-np.abs(here - there) / length)
    covariance: Floats = 2 * length * np.minimum(here, there) + length**2 * (fades - 1)
    return covariance
