"""The scale that a series is modelled on, judged from the window before each origin."""

from dataclasses import dataclass

import numpy as np

from giveortake.models.arrays import Flags, Floats
from giveortake.models.forecast.base.windows import mean

# Box-Cox power. Between 0.25 and 0.5, validation error hardly moves.
POWER = 0.4
# Shares of zeros. Past the first, a power would bias estimates down; past the second, demand is intermittent.
SOME_ZEROS, MANY_ZEROS = 0.01, 0.3
# Counts that reach zero and average less than this are treated as intermittent too.
SMALL_COUNTS = 5


@dataclass(frozen=True)
class Scaling:
    """value = unit x (a relative value, lifted by the drivers). Arrays broadcast to (origins, steps)."""

    unit: Floats
    curved: Flags  # positive series: a Box-Cox scale, on which drivers multiply. On the others they add.
    lift: Floats

    def to_model(self, values: Floats) -> Floats:
        relative = values / self.unit
        bent = (np.maximum(relative * np.exp(-self.lift * self.curved), 0) ** POWER - 1) / POWER
        return np.where(self.curved, bent, relative - self.lift - 1)

    def to_values(self, modelled: Floats) -> Floats:
        straightened = np.maximum(1 + POWER * modelled, 0) ** (1 / POWER) * np.exp(self.lift * self.curved)
        values: Floats = np.where(self.curved, straightened, modelled + self.lift + 1) * self.unit
        return values


@dataclass(frozen=True)
class Traits:
    """What kind of series each window shows. Arrays are (origins, 1)."""

    count: Floats
    unit: Floats
    zeros: Floats  # their share
    curved: Flags
    sparse: Flags
    steady: Flags  # all its values are the same
    grain: Floats  # with zeros and nothing below, the smallest value above zero; else 0

    @staticmethod
    def of(windows: Floats, linear: bool) -> "Traits":
        count = (~np.isnan(windows)).sum(axis=1, keepdims=True).astype(np.float64)
        lowest, highest = (end.reduce(windows, axis=1, keepdims=True) for end in (np.fmin, np.fmax))
        zeros = (windows == 0).sum(axis=1, keepdims=True) / count
        steady = lowest == highest
        size = np.where(steady, np.abs(lowest), mean(np.abs(windows)))
        smallest = np.where(windows > 0, windows, highest).min(axis=1, keepdims=True)
        curved = (lowest >= 0) & (zeros <= SOME_ZEROS) & (not linear)
        grain = np.where(lowest == 0, smallest, 0.0)
        sparse = (zeros > MANY_ZEROS) | ((grain == 1) & (size < SMALL_COUNTS))
        return Traits(count, np.where(size > 0, size, 1.0), zeros, curved, sparse, steady, grain)
