"""How good intervals are, given the true values."""

import math
from typing import TypedDict

import numpy as np

from giveortake.models.arrays import Floats

Z95 = 1.959964
# Values of both signs cancel. A total under this share of their sizes is too unsteady to take shares of.
LEAST_TOTAL = 0.5


class IntervalSummary(TypedDict):
    """As a bundle stores it."""

    rows: int
    covered: int
    coverage: float
    coverage_low: float
    coverage_high: float
    width: float
    interval_score: float
    cost: float


def outside(truth: Floats, lower: Floats, upper: Floats) -> Floats:
    """Each row's distance from its interval: 0 inside."""
    return np.maximum(np.maximum(lower - truth, truth - upper), 0)


def interval_scores(truth: Floats, lower: Floats, upper: Floats, level: float) -> Floats:
    """Each row's width plus 2 / (1 - level) x its distance outside (Gneiting and Raftery 2007)."""
    return upper - lower + 2 / (1 - level) * outside(truth, lower, upper)


def bias_share(error: float, truth: float, absolute_truth: float) -> float | None:
    """By what share the estimates add up to more than the truth. None where that adds up to about 0.

    The arguments are sums: of the truth minus the estimate, of the truth, and of its size.
    """
    if abs(truth) <= LEAST_TOTAL * absolute_truth:
        return None
    return float(0.0 - error / abs(truth))


def wilson(covered: float, rows: float) -> tuple[float, float]:
    """A 95% confidence interval for the share covered."""
    centre = covered + Z95**2 / 2
    reach = Z95 * math.sqrt(covered * (rows - covered) / rows + Z95**2 / 4)
    return max(0.0, (centre - reach) / (rows + Z95**2)), min(1.0, (centre + reach) / (rows + Z95**2))


def summarise(
    truth: Floats, lower: Floats, upper: Floats, level: float, effect: float = 1.0
) -> IntervalSummary:
    """`cost` is Benjaminsen's: the mean squared distance from the interval, over the rows outside it.
    `effect` rows are worth one independent row, which widens the range of the coverage."""
    distance = outside(truth, lower, upper)
    missed = distance[distance > 0]
    covered = len(truth) - len(missed)
    low, high = wilson(covered / effect, len(truth) / effect)
    return {
        "rows": len(truth),
        "covered": covered,
        "coverage": covered / len(truth),
        "coverage_low": low,
        "coverage_high": high,
        "width": float(np.mean(upper - lower)),
        "interval_score": float(np.mean(interval_scores(truth, lower, upper, level))),
        "cost": float(np.mean(missed**2)) if len(missed) else 0.0,
    }
