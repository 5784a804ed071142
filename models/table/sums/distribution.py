"""Bounds, quantiles and threshold chances of sums."""

import numpy as np
from scipy.special import ndtr, ndtri

from giveortake.models.arrays import Floats
from giveortake.models.table.sums import terms
from giveortake.models.table.sums.tally import Tally

# A threshold's chance is found by halving this range of normal scores so many times.
FURTHEST_SCORE, HALVINGS = 4.0, 16


class SumDistribution:
    """Every array has a value for each sum. `floor` and `cap` are those of one row."""

    def __init__(self, tally: Tally, estimate: Floats, floor: float, cap: float) -> None:
        totals, self.errors, self.estimate = tally.totals.values, tally.errors, estimate
        self.centre = estimate + self.errors.bias * totals[terms.SPREAD]
        self.own, self.shared = totals[terms.VARIANCE], tally.shared_variance()
        self.size = self.own**2 / np.maximum(totals[terms.FOURTH], 1e-300) + 1e-300
        self.floor, self.cap = floor * totals[terms.COUNT], cap * totals[terms.COUNT]
        # The chance that every row is 0, where that is the lowest that the sum can be.
        self.all_zero = np.exp(totals[terms.LOG_ALL_ZERO]) if floor == 0 else np.zeros(len(estimate))

    def bounds(self, level: float) -> tuple[Floats, Floats]:
        """A lower bound of 0 never misses, so the upper bound then takes its share of the misses."""
        tail = (1 - level) / 2
        lower, upper = self.quantile(tail), self.quantile(np.clip(1 - self.all_zero, level, 1 - tail))
        return np.minimum(lower, self.estimate), np.maximum(upper, self.estimate)

    def quantile(self, probability: Floats | float) -> Floats:
        return self._at(np.broadcast_to(ndtri(probability), self.own.shape))

    def chance_above(self, value: float) -> Floats:
        score, step = np.zeros(len(self.own)), FURTHEST_SCORE
        for _ in range(HALVINGS):
            step /= 2
            score += np.where(self._at(score) > value, -step, step)
        return np.where(value < self.floor, 1.0, np.where(value >= self.cap, 0.0, ndtr(-score)))

    def _at(self, score: Floats) -> Floats:
        values = self.centre + self.errors.error_quantile(score, self.size, self.own, self.shared)
        return np.clip(np.where(ndtr(score) <= self.all_zero, 0.0, values), self.floor, self.cap)
