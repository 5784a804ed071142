"""How large errors are, and how they are distributed: learned from backtests."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from giveortake.models.arrays import Floats, Ints, Singles
from giveortake.models.bundle.stored import stored


@stored("spread")
@dataclass(frozen=True)
class Spread:
    """A log-linear factor on the expected error. It never extrapolates past the features it has seen."""

    intercept: float
    slopes: Floats
    lowest: Floats
    highest: Floats

    def factor(self, features: Floats | Singles) -> Floats:
        if not len(self.slopes):
            return np.ones(features.shape[:-1])
        return np.exp(
            self.intercept + np.minimum(np.maximum(features, self.lowest), self.highest) @ self.slopes
        )


@stored("forecast_calibration")
@dataclass(frozen=True)
class Calibration:
    """Scores are signed errors over their spread. Steps with few of them share a band with neighbours."""

    spread: Spread
    bands: Ints  # (2, steps): the band of each step, for ordinary and for intermittent series
    scores: tuple[Floats, ...]  # sorted, one array per band

    @staticmethod
    def blank(horizon: int) -> "Calibration":
        none = np.zeros(0)
        return Calibration(Spread(0.0, none, none, none), np.zeros((2, horizon), np.int64), (none,))

    @property
    def fewest(self) -> int:
        return min(map(len, self.scores))

    @cached_property
    def score_size(self) -> float:
        """The mean absolute score of intermittent series, at the first step."""
        scores = self.scores[self.bands[1, 0]]
        return float(np.abs(scores).mean()) if len(scores) else 0.0


@stored("error_correlations")
@dataclass(frozen=True)
class Correlations:
    """How series err together. The first axis of each array is for single steps and for running totals."""

    columns: tuple[int, ...]  # of the series' descriptions; bit i of a grouping stands for columns[i]
    within: Floats  # (2, groupings, steps): between two series that agree in the grouping's columns
    inflation: Floats  # (2,): the errors' variance over what their distributions state
    worth: float  # the degrees of freedom: how many independent stretches of time the backtest had

    def of(self, shared_columns: list[int]) -> Floats:
        """(2, steps), for a group of series that agree in these columns."""
        return self.within[
            :, sum(1 << bit for bit, column in enumerate(self.columns) if column in shared_columns)
        ]
