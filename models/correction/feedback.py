"""Feedback on the misses of the served intervals, which makes up for what the offsets get wrong.

It is the integral term of conformal PID control (Angelopoulos, Candes and Tibshirani 2023), with a tolerance
so that it stays at rest while chance explains the misses.
"""

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from giveortake.models.arrays import Flags, Floats

# The share of the excess misses that is made up within one delay. Much above 0.5, delayed feedback swings.
GAIN = 0.2
# In standard errors of the count of misses.
TOLERANCE = 2.0
# The limits of the widening, as logarithms.
NARROWEST, WIDEST = math.log(0.7), math.log(1.5)


@dataclass
class Feedback:
    """Misses beyond those promised, each in units of the log widening that would have prevented it."""

    excess: float = 0.0
    # The same, had each outcome that lay exactly on a bound been a miss. Whole numbers often do.
    excess_with_ties: float = 0.0
    variance: float = 0.0

    def add(self, levels: Floats, missed: Flags, tied: Flags, sign: int = 1) -> None:
        """A `sign` of -1 takes the outcomes back."""
        for level in np.unique(levels).tolist():
            own, score = levels == level, NormalDist().inv_cdf((1 + level) / 2)
            unit, rows = sign / (2 * score * NormalDist().pdf(score)), int(own.sum())
            self.excess += unit * (int(missed[own].sum()) - rows * (1 - level))
            self.excess_with_ties += unit * (int((missed | tied)[own].sum()) - rows * (1 - level))
            self.variance = max(self.variance + sign * unit**2 * rows * level * (1 - level), 0.0)

    def settle(self, delay: float) -> float:
        """The factor to widen by, given the outcomes that arrive between a row's answer and its own.

        Excess that even the limits could not make up within a few delays is written off.
        """
        tolerance, scale = TOLERANCE * math.sqrt(self.variance), delay / GAIN
        least, most = NARROWEST * scale - tolerance, WIDEST * scale + tolerance
        self.excess = min(max(self.excess, least), most)
        self.excess_with_ties = min(max(self.excess_with_ties, least), most)
        beyond = max(self.excess - tolerance, 0.0) + min(self.excess_with_ties + tolerance, 0.0)
        return math.exp(beyond / scale)
