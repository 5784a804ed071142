"""Whether so few true values fell inside their intervals that chance cannot explain it."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import betaln, gammaln

from giveortake.models.arrays import Floats
from giveortake.models.conformal.ranks import rank

# The chance that one evaluation of a healthy bundle says that coverage is lost.
FALSE_ALARM = 0.01
# Half of it goes to all rows together, and the clusters or steps share the other half.
OVERALL_ALARM = PARTS_ALARM = FALSE_ALARM / 2


@dataclass(frozen=True)
class Healthy:
    """The true coverage of a healthy bundle is Beta(inside, outside), so its count is beta-binomial."""

    inside: float
    outside: float

    @classmethod
    def calibrated(cls, rows: int, level: float, design_effect: float = 1.0) -> "Healthy":
        """The law of split-conformal coverage, given this many calibration rows."""
        inside = rank(rows, level)
        return cls(inside / design_effect, (rows + 1 - inside) / design_effect)

    @classmethod
    def measured(cls, covered: int, rows: int, design_effect: float = 1.0) -> "Healthy":
        """Coverage known only from a sample. The test is then Fisher's exact one."""
        return cls(max(covered / design_effect, 1e-9), (rows - covered) / design_effect + 1)

    @classmethod
    def around(cls, coverage: float, worth: float) -> "Healthy":
        """For a calibration that is worth about this many independent rows."""
        return cls(max(coverage * worth, 1e-9), (1 - coverage) * worth)

    def at_most(self, rows: int) -> Floats:
        """(rows + 1,): the chance that at most 0, 1, ... of the rows are covered."""
        counts = np.arange(rows + 1)
        ways = gammaln(rows + 1) - gammaln(counts + 1) - gammaln(rows - counts + 1)
        weights = betaln(counts + self.inside, rows - counts + self.outside)
        chances: Floats = np.cumsum(np.exp(ways + weights - betaln(self.inside, self.outside)))
        return np.minimum(chances, 1.0)

    def test(self, covered: int, rows: int, alarm: float, design_effect: float = 1.0) -> dict[str, float]:
        """Rows that miss together count as fewer. `alarm_below` is 0 where they are too few to fail."""
        worth = max(1, round(rows / design_effect))
        chances = self.at_most(worth)
        p_value = float(chances[math.ceil(covered * worth / rows - 1e-9)])
        # The count was rounded up, which errs safe, so the edge lies just past the last count that fails.
        failing = int(np.searchsorted(chances, alarm, "right"))
        edge = (math.floor((failing - 1) * rows / worth + 1e-9) + 1) / rows if failing else 0.0
        return {"p_value": p_value, "alarm_below": edge, "lost": p_value <= alarm}
