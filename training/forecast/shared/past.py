"""Fitting the lags with which past drivers act."""

import numpy as np

from giveortake.models.arrays import Floats
from giveortake.models.forecast.base.seasons import CYCLES_NEEDED
from giveortake.models.forecast.base.windows import TINY, known_or_zero
from giveortake.models.forecast.shared.past import PastEffects
from giveortake.training.forecast.shared.response import Response, means_by

FEWEST_LAGS, MOST_LAGS, MOST_FEATURES = 8, 48, 240
# Of a lag's slope in the first pass. Later passes use the squared slope, so idle lags drop out.
PRIOR_VARIANCE, PASSES = 0.05, 4


def fit_past(
    response: Response, drivers: Floats, residuals: Floats, weights: Floats, horizon: int, season: int
) -> PastEffects:
    """`drivers` is (places, terms)."""
    places, terms = response.places, drivers.shape[1]
    lags = min(int(np.clip(horizon + season, FEWEST_LAGS, MOST_LAGS)), max(MOST_FEATURES // terms, 2)) + 1
    cells = places.series * season + places.clock_ticks % season
    cells = np.where(np.bincount(cells)[cells] >= CYCLES_NEEDED, cells, places.series + cells.max() + 1)
    surprises = [each - means_by(cells, each, cells.max() + 1)[cells] for each in drivers.T]
    features = np.array(
        [
            response.filtered(known_or_zero(places.shifted(each, -lag)))
            for each in surprises
            for lag in range(lags)
        ]
    )
    gram, moments = (features * weights) @ features.T, features @ (weights * residuals)
    total, prior_variances = float(weights @ residuals**2), np.full(len(features), PRIOR_VARIANCE)
    noise: float = total / max(weights.sum(), 1) + TINY
    for _ in range(PASSES):
        slopes = np.linalg.solve(gram + np.diag(2 * noise / prior_variances), moments)
        prior_variances = slopes**2 + TINY
        noise = max(total - slopes @ moments, 0) / max(weights.sum() - len(features), 1) + TINY
    now = known_or_zero(np.array(surprises))
    before = known_or_zero(np.array([places.shifted(each, -1) for each in surprises]))
    persistence = np.clip((now * before).sum(axis=1) / ((before**2).sum(axis=1) + TINY), 0, 0.99)
    shocks = (now**2).mean(axis=1) * (1 - persistence**2)
    return PastEffects(
        np.where(np.abs(slopes) > 1e-6, slopes, 0).reshape(terms, lags), persistence, shocks, season
    )
