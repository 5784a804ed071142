"""The least spread that a jump or a shift in the latest values calls for."""

import numpy as np

from giveortake.models.arrays import Floats
from giveortake.models.forecast.base.windows import known_or_zero, last_known, quantile, ramp

# The smallest error that is expected, as a share of the series' size. It keeps rounding from being scaled up.
PRECISION = 1e-7
# A last value is a shock when it lies further from the forecast than 1.5 large moves: the upper quartile of
# the latest 24. For 4 values after a jump, a fifth of the jump counts as such a distance too.
SHOCK, MOVES, UNSETTLED, AFTERSHOCK = 1.5, 24, 4, 0.2
# A run of values is a shift in level from the first of these standard errors, and surely so from the second.
SHIFT_ERRORS = (3.0, 5.0)


def shock_spread(recent: Floats, level: Floats, trend: Floats) -> Floats:
    """After a jump the filters stand between the old level and the new, where no later value will be.
    A backtest has too few such origins to learn that from."""
    moves, last = np.abs(np.diff(recent[:, -MOVES - 1 :], prepend=np.nan)), last_known(recent)
    gap = np.minimum(np.abs(last - level), np.abs(last - trend[:, :1]))
    jump = np.fmax.reduce(moves[:, -UNSETTLED:], axis=1, keepdims=True)
    shock: Floats = np.fmax(np.fmax(gap, AFTERSHOCK * jump) - SHOCK * quantile(moves, 0.75), 0)
    return shock


def shift_spread(recent: Floats, level: Floats) -> Floats:
    """The spread that reaches the latest values, if they all lie well to one side of the level."""
    # The upper quartile of the moves of normal noise is 1.63 of its standard deviations.
    noise = np.nan_to_num(quantile(np.abs(np.diff(recent, prepend=np.nan)), 0.75), nan=np.inf) / 1.63
    shift = np.zeros(level.shape)
    for count in range(2, UNSETTLED + 1):
        gaps = known_or_zero(recent[:, -count:] - level)
        nearest = np.maximum(gaps.min(axis=1, keepdims=True), -gaps.max(axis=1, keepdims=True))
        certainty = ramp(nearest * np.sqrt(count) / (noise + PRECISION), *SHIFT_ERRORS)
        shift = np.maximum(shift, certainty * np.abs(gaps.mean(axis=1, keepdims=True)))
    return shift
