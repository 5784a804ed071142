"""What Benjaminsen's three methods share: a symmetric band that spreads an error budget over the rows."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from giveortake.models.arrays import Floats
from giveortake.models.conformal.ranks import upper_score
from giveortake.models.description import MethodDescription
from giveortake.models.jit import kernel
from giveortake.models.table.intervals.contract import SIZE, IntervalMethod, RowEstimates

# The least share of a row, so that a score is finite even with no bias.
LEAST_SHARE = 1e-9
# A score that is multiplied back may round down; a tied true value must still be inside.
ROUND_UP = 1 + 1e-12


@dataclass(frozen=True)
class SymmetricMethod(IntervalMethod):
    """The profile is a row's share of the budget, 1 on average. `bias` is the part that is spread
    evenly, and the budget per row is a conformal score."""

    bias: float
    mean_error: float

    def score(self, rows: RowEstimates, profile: Floats, truth: Floats) -> Floats:
        return np.abs(truth - rows.estimate) / self._widened(rows, profile)

    def bounds(self, rows: RowEstimates, profile: Floats, level: float) -> tuple[Floats, Floats]:
        return spend(
            rows.estimate, self._widened(rows, profile), upper_score(self.scores, level), self.floor, self.cap
        )

    def towards(self, rows: RowEstimates, profile: Floats, truth: Floats, share: float) -> Self:
        mean_error = float(np.mean(np.abs(truth - rows.estimate)))
        return replace(self, mean_error=self.mean_error + share * (mean_error - self.mean_error))

    def describe(self, level: float) -> MethodDescription:
        """`slack` is the paper's, as a share of the total error: 1 doubles the budget."""
        budget = upper_score(self.scores, level)
        slack = budget / self.mean_error - 1 if self.mean_error else 0.0
        return {"bias": self.bias, "slack": slack, "mean_half_width": budget, "mean_error": self.mean_error}

    def _widened(self, rows: RowEstimates, profile: Floats) -> Floats:
        """A row's doubt adds to its share as an independent error would."""
        if rows.doubt is None or not self.mean_error:
            return profile
        widened, at = profile.copy(), np.flatnonzero(rows.doubt[:, SIZE])
        widened[at] = np.hypot(profile[at], rows.doubt[at, SIZE] / self.mean_error)
        return widened


@kernel
def shares(sizes: Floats, bias: float) -> Floats:
    """`sizes` average 1, and so does the result."""
    out = np.empty(len(sizes))
    for row in range(len(out)):
        out[row] = max(bias + (1 - bias) * sizes[row], LEAST_SHARE)
    return out


@kernel
def spend(
    estimate: Floats, profile: Floats, budget: float, floor: float, cap: float
) -> tuple[Floats, Floats]:
    lower, upper = np.empty(len(estimate)), np.empty(len(estimate))
    for row in range(len(estimate)):
        reach = ROUND_UP * budget * profile[row]
        lower[row], upper[row] = max(estimate[row] - reach, floor), min(estimate[row] + reach, cap)
    return lower, upper
