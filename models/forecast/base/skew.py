"""How far a skewed series' mean lies above its level, judged from its own values.

The backtest's scores are pooled over all series, so they understate the mean of one with rare large values.
"""

from dataclasses import dataclass

import numpy as np

from giveortake.models.arrays import Floats
from giveortake.models.forecast.base.scaling import Scaling, Traits
from giveortake.models.forecast.base.smoothing import OUTLIER, Smoothed
from giveortake.models.forecast.base.windows import TINY, mean, ramp

# Each value is compared with the median of its block of this many, which follows a moving level.
BLOCK = 25
# The largest residual may be a mistake, so it counts as at most this many times the second largest.
LONE_SPIKE = 1.5
# The gap starts to count at the first of these standard errors, and counts in full from the second.
GAP_ERRORS = (0.3, 1.0)
# The same for its size, as a share of the series' mean. A mean that follows the gap gives up the committee's
# correction, which is worth more than a small gap.
GAP_SIZES = (0.03, 0.08)
# Residuals show noise, and not how a level wanders. They start to count below the first of these smoothing
# rates, and count in full below the second.
RATES = (0.6, 0.2)
# A step that drivers or holidays lift by this much is unlike the usual ones, and the gap counts half there.
UNUSUAL_LIFT = 0.3


@dataclass(frozen=True)
class Skew:
    gap: Floats  # (origins, 1): the mean less the level, on the model's scale
    weight: Floats  # (origins, steps): how far a step's mean should follow the gap, from 0 to 1

    @staticmethod
    def of(recent: Floats, smoothed: Smoothed, traits: Traits, error: Floats, lift: Floats) -> "Skew":
        """By Duan's smearing. `recent` has no seasons or drivers in it; `lift` is that of each step."""
        residuals = _block_residuals(recent)
        residuals -= _filtered_location(residuals)
        second_largest = np.sort(np.nan_to_num(residuals))[:, -2:-1]
        scaling, level = Scaling(np.ones(1), traits.bend, np.zeros(1)), smoothed.level
        values = scaling.to_values(level + np.minimum(residuals, LONE_SPIKE * second_largest))
        average = mean(values)
        standard_error = np.sqrt(mean((values - average) ** 2) / np.minimum(traits.count, recent.shape[1]))
        evidence = ramp((average - scaling.to_values(level)) / (standard_error + TINY), *GAP_ERRORS)
        noise_share = ramp(smoothed.rate, *RATES) * np.minimum(error[:, :1] / error, 1) ** 2
        gap = scaling.to_model(average) - level
        return Skew(gap, evidence * ramp(gap, *GAP_SIZES) * noise_share / (1 + (lift / UNUSUAL_LIFT) ** 2))


def _block_residuals(windows: Floats) -> Floats:
    """Each value less its block's median, in no particular order. Blocks are counted from the origin."""
    padded = np.pad(windows, ((0, 0), (-windows.shape[1] % BLOCK, 0)), constant_values=np.nan)
    blocks = np.sort(padded.reshape(len(windows), -1, BLOCK))  # NaN sorts last
    counts = (~np.isnan(blocks)).sum(axis=2, keepdims=True)
    low, high = (np.take_along_axis(blocks, middle, axis=2) for middle in ((counts - 1) // 2, counts // 2))
    residuals: Floats = (blocks - (low + high) / 2).reshape(len(windows), -1)
    return residuals


def _filtered_location(residuals: Floats) -> Floats:
    """Where the Kalman filters put the level among these residuals: outliers move it only half as much."""
    location = mean(residuals)
    for _ in range(2):
        errors = residuals - location
        reach = OUTLIER * mean(np.abs(errors))
        location = location + mean((errors + np.clip(errors, -reach, reach)) / 2)
    return location
