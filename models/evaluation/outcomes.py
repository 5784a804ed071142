"""True values beside the estimates and bounds that were given for them: row by row, or summed."""

import math
from dataclasses import astuple, dataclass

import numpy as np

from giveortake.models.arrays import Flags, Floats, Ints
from giveortake.models.evaluation.results import Figures
from giveortake.models.evaluation.scores import bias_share, interval_scores, outside, wilson


@dataclass(frozen=True)
class Totals:
    """Sums over rows. They are all that the figures and their tests need, and they add up across batches."""

    rows: int
    below: int
    above: int
    width: float
    interval_score: float
    squared_miss: float  # of the distance outside the interval
    error: float  # the true value minus the estimate
    absolute_error: float
    squared_error: float
    truth: float
    absolute_truth: float

    def __add__(self, other: "Totals") -> "Totals":
        return Totals(*(own + more for own, more in zip(astuple(self), astuple(other), strict=True)))

    @property
    def covered(self) -> int:
        return self.rows - self.below - self.above

    @property
    def error_spread(self) -> float:
        """The standard deviation of the errors."""
        return math.sqrt(max(self.squared_error - self.error**2 / self.rows, 0) / max(self.rows - 1, 1))

    def bias(self, error: float | None = None) -> float | None:
        """By what share the estimates add up to more than the truth, at this or another summed `error`."""
        return bias_share(self.error if error is None else error, self.truth, self.absolute_truth)

    def figures(self, design_effect: float = 1.0, give_or_take: float | None = None) -> Figures:
        """Sums hold no median, so `give_or_take` is half the mean width unless it is given."""
        rows, missed = self.rows, self.below + self.above
        low, high = wilson(self.covered / design_effect, rows / design_effect)
        return Figures(
            rows=rows,
            covered=self.covered,
            coverage=self.covered / rows,
            coverage_low=low,
            coverage_high=high,
            below=self.below,
            above=self.above,
            width=self.width / rows,
            give_or_take=self.width / rows / 2 if give_or_take is None else give_or_take,
            interval_score=self.interval_score / rows,
            cost=self.squared_miss / missed if missed else 0.0,
            mean_signed_error=self.error / rows,
            mae=self.absolute_error / rows,
            rmse=math.sqrt(self.squared_error / rows),
            bias=self.bias(),
        )


@dataclass(frozen=True)
class Outcomes:
    """Each row's true value, estimate and bounds."""

    truth: Floats
    estimate: Floats
    lower: Floats
    upper: Floats

    @property
    def covered(self) -> Flags:
        return (self.lower <= self.truth) & (self.truth <= self.upper)

    @property
    def errors(self) -> Floats:
        return self.truth - self.estimate

    @property
    def give_or_take(self) -> float:
        return float(np.median(self.upper - self.lower)) / 2

    def take(self, rows: Ints | Flags) -> "Outcomes":
        return Outcomes(self.truth[rows], self.estimate[rows], self.lower[rows], self.upper[rows])

    def interval_scores(self, level: float) -> Floats:
        return interval_scores(self.truth, self.lower, self.upper, level)

    def totals(self, level: float) -> Totals:
        errors = self.errors
        return Totals(
            rows=len(errors),
            below=int(np.count_nonzero(self.truth < self.lower)),
            above=int(np.count_nonzero(self.truth > self.upper)),
            width=float(np.sum(self.upper - self.lower)),
            interval_score=float(self.interval_scores(level).sum()),
            squared_miss=float(np.sum(outside(self.truth, self.lower, self.upper) ** 2)),
            error=float(errors.sum()),
            absolute_error=float(np.abs(errors).sum()),
            squared_error=float(np.sum(errors**2)),
            truth=float(self.truth.sum()),
            absolute_truth=float(np.abs(self.truth).sum()),
        )

    def measure(self, level: float, design_effect: float = 1.0) -> Figures:
        return self.totals(level).figures(design_effect, self.give_or_take)
