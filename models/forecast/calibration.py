"""How large errors are, and how they are distributed: learned from backtests."""

from dataclasses import dataclass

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
