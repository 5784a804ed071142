"""Features that describe a base forecast. The committee and the spread of errors are fitted on them."""

import numpy as np

from giveortake.models.arrays import Floats, Singles
from giveortake.models.forecast.base.scaling import POWER, Traits
from giveortake.models.forecast.base.seasons import Pattern
from giveortake.models.forecast.base.shocks import PRECISION
from giveortake.models.forecast.base.smoothing import DAMPED, LEVEL, RECENT, REVERTING, Smoothed
from giveortake.models.forecast.base.windows import last_known, line, mean


def lead_features(
    recent: Floats, level: Floats, trend: Floats, patterns: list[Pattern], span: int
) -> list[Floats]:
    """Where the latest values, slopes and other seasonal patterns would put the forecast instead."""
    steps, gaps = np.arange(1, trend.shape[1] + 1), recent - level
    at_origin, slope = line(recent)
    return [
        trend - level,
        *(mean(gaps, last) for last in (1, 3, span, 2 * span, 4 * span, None)),
        line(recent, 2 * span)[1] * np.cumsum(0.9**steps),
        at_origin + slope * steps - trend,
        slope * steps,
        *(part for pattern in patterns for part in (pattern.future, *pattern.alternatives)),
    ]


def context_features(smoothed: Smoothed, traits: Traits, error: Floats) -> list[Floats]:
    """The step and the kind of series. Each is shifted and scaled to lie around -1 to 1."""
    horizon = error.shape[1]
    return [
        np.log(np.arange(1, horizon + 1) / horizon) + 1,
        2 * smoothed.rate - 1,
        np.log(np.minimum(traits.count, RECENT)) - 3.5,
        (np.log(error[:, :1] + 1e-3) + 3) / 2,
        np.log(error / error[:, :1]),
        smoothed.probabilities[REVERTING],
    ]


def risk_features(
    recent: Floats,
    smoothed: Smoothed,
    traits: Traits,
    trend: Floats,
    error: Floats,
    patterns: list[Pattern],
    span: int,
) -> list[Floats]:
    """Signs that the error will be larger or smaller than expected: mostly logarithms of ratios."""
    moves = np.abs(np.diff(recent, prepend=np.nan))
    usual = mean(moves) + PRECISION
    return [
        *(np.log(mean(moves, last) / usual + 0.1) for last in (span, 3 * span)),
        np.log(usual / error[:, :1] + 0.05),
        np.log(np.sqrt(mean((recent - mean(recent)) ** 2)) / error + 0.1),
        np.log(np.abs(last_known(recent) - smoothed.level) / error + 0.5),
        np.log(np.maximum(1 + POWER * trend, 0.05)),
        np.log(np.sqrt(mean(moves**2)) / usual + 0.1),
        np.log(smoothed.paths.std(axis=0) / error + 0.1),
        smoothed.probabilities[DAMPED],
        8 / traits.count,
        *(np.log(smoothed.variances[family] / error**2 + 1e-3) / 2 for family in (LEVEL, REVERTING)),
        *(part for pattern in patterns for part in (pattern.noisiness, pattern.future)),
    ]


def stacked(features: list[Floats], like: Floats) -> Singles:
    out = np.empty((*like.shape, len(features)), np.float32)
    for i, feature in enumerate(features):
        out[:, :, i] = feature
    return out
