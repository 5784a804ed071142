"""Five quantiles of each uncorrected answer, which outcomes are measured against and corrections move."""

from statistics import NormalDist

import numpy as np

from giveortake.models.arrays import Floats
from giveortake.models.jit import kernel

PROBABILITIES = (0.05, 0.25, 0.5, 0.75, 0.95)
KNOTS, MIDDLE = len(PROBABILITIES), 2
# A correction's terms: an offset for each knot, in spreads. Then two shifts of all the knots, since errors
# need not move in proportion to the spread: an amount in the target's unit, and a share of the middle knot.
AMOUNT, SHARE, TERMS = KNOTS, KNOTS + 1, KNOTS + 2

normal_score = NormalDist().inv_cdf
NORMAL_SCORES = np.array([normal_score(probability) for probability in PROBABILITIES])
SPAN = float(NORMAL_SCORES[-1] - NORMAL_SCORES[0])


@kernel
def spreads(knots: Floats, estimate: Floats) -> Floats:
    """Each row's unit of error: the standard deviation of a normal law with the same outer knots.

    A row that is nearly always zero has equal knots, and takes its mean as the unit. A row whose spread is
    0 even then, such as a closed day's, teaches nothing and is never corrected.
    """
    out = np.empty(len(estimate))
    for row in range(len(estimate)):
        out[row] = max((knots[row, -1] - knots[row, 0]) / SPAN, abs(estimate[row] - knots[row, MIDDLE]))
    return out
