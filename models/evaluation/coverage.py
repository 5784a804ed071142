"""Whether so few true values fell inside their intervals that chance cannot explain it."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import betainc, betaincinv, betaln, gammaln

from giveortake.models.arrays import Floats
from giveortake.models.conformal.ranks import rank

# Past this many rows, a beta distribution of the same mean and variance stands in for the exact count.
MOST_COUNTED = 100_000


class CoverageTest(NamedTuple):
    p_value: float
    alarm_below: float  # 0 where the rows are too few to fail
    failed: bool


@dataclass(frozen=True)
class ExpectedCoverage:
    """The true coverage of a sound model is Beta(inside, outside), so its count is beta-binomial."""

    inside: float
    outside: float

    @classmethod
    def calibrated(cls, rows: int, level: float, design_effect: float = 1.0) -> "ExpectedCoverage":
        """The distribution of split-conformal coverage, given this many calibration rows."""
        inside = rank(rows, level)
        return cls(inside / design_effect, (rows + 1 - inside) / design_effect)

    @classmethod
    def measured(cls, covered: int, rows: int, design_effect: float = 1.0) -> "ExpectedCoverage":
        """Coverage known only from a sample. The test is then Fisher's exact one."""
        return cls(max(covered / design_effect, 1e-9), (rows - covered) / design_effect + 1)

    @classmethod
    def around(cls, coverage: float, worth: float) -> "ExpectedCoverage":
        """For a calibration that is worth about this many independent rows."""
        return cls(max(coverage * worth, 1e-9), (1 - coverage) * worth)

    def at_most(self, rows: int) -> Floats:
        """(rows + 1,): the chance that at most 0, 1, ... of the rows are covered."""
        counts = np.arange(rows + 1)
        ways = gammaln(rows + 1) - gammaln(counts + 1) - gammaln(rows - counts + 1)
        weights = betaln(counts + self.inside, rows - counts + self.outside)
        chances: Floats = np.cumsum(np.exp(ways + weights - betaln(self.inside, self.outside)))
        return np.minimum(chances, 1.0)

    def test(self, covered: int, rows: int, false_alarm: float, design_effect: float = 1.0) -> CoverageTest:
        """Rows that miss together count as fewer."""
        worth = max(1, round(rows / design_effect))
        if worth > MOST_COUNTED:
            shrink = (worth - 1) / (worth + self.inside + self.outside)
            shape = self.inside * shrink, self.outside * shrink
            p_value, edge = float(betainc(*shape, covered / rows)), float(betaincinv(*shape, false_alarm))
            return CoverageTest(p_value, edge, p_value <= false_alarm)
        chances = self.at_most(worth)
        p_value = float(chances[math.ceil(covered * worth / rows - 1e-9)])
        # The count was rounded up, which errs safe, so the edge lies just past the last count that fails.
        failing = int(np.searchsorted(chances, false_alarm, "right"))
        edge = (math.floor((failing - 1) * rows / worth + 1e-9) + 1) / rows if failing else 0.0
        return CoverageTest(p_value, edge, p_value <= false_alarm)
