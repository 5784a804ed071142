"""Whether the estimates add up to the true values, as far as chance allows."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from scipy.special import stdtr, stdtrit

from giveortake.models.evaluation.outcomes import Totals

# No fitted mean is exact, so a mean error of this share of the mean absolute error is never an alarm.
TOLERANCE = 0.025


class BiasTest(NamedTuple):
    low: float | None  # with `high`, the 95% range of the bias
    high: float | None
    p_value: float
    failed: bool


@dataclass(frozen=True)
class ExpectedErrors:
    """A sound model's mean error is zero, give or take what the rows that fitted it could not tell."""

    spread: float  # the standard deviation of its held-out errors
    worth: float  # how many independent rows those were worth

    def test(
        self, totals: Totals, false_alarm: float, design_effect: float = 1.0, degrees: float = math.inf
    ) -> BiasTest:
        """A two-sample t test, with the larger of the two spreads on both sides.

        With heavy tails or mostly zeros, a sample that happens to hold no large value has both too low a mean
        and too small a spread. The other sample's spread then keeps the test honest.
        """
        spread, degrees = max(self.spread, totals.error_spread), min(degrees, totals.rows - 1)
        if degrees < 1:
            return BiasTest(None, None, 1.0, False)
        reach = float(stdtrit(degrees, 0.975)) * spread * math.sqrt(design_effect * totals.rows)
        noise = spread * math.sqrt(design_effect / totals.rows + 1 / self.worth)
        # The last term forgives the rounding in a model that is exact.
        allowed = TOLERANCE * totals.absolute_error + 1e-6 * totals.absolute_truth
        excess = max(abs(totals.error) - allowed, 0) / totals.rows
        p_value = float(2 * stdtr(degrees, -excess / noise)) if noise else float(not excess)
        low, high = totals.bias(totals.error + reach), totals.bias(totals.error - reach)
        return BiasTest(low, high, p_value, p_value <= false_alarm)
