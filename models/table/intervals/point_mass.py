"""The chance that a row lands on a pile at one end of the target's range, such as no sale at all."""

from dataclasses import dataclass

import numpy as np

from giveortake.models.arrays import Flags, Floats
from giveortake.models.bundle.stored import stored

BIN_ROWS, MOST_BINS = 40, 30


@stored("pile")
@dataclass(frozen=True)
class PointMass:
    """The density jumps at a pile, which a profile's few knots blur. So it is calibrated apart."""

    side: int  # -1 at the lowest value, 1 at the highest
    scores: Floats  # rising: where a profile puts the pile's edge
    chances: Floats

    @classmethod
    def calibrated(cls, side: int, scores: Floats, landed: Flags) -> "PointMass":
        from scipy.optimize import isotonic_regression  # Scoring never needs it.

        bins = np.array_split(np.argsort(scores), int(np.clip(len(scores) // BIN_ROWS, 1, MOST_BINS)))
        shares = [(landed[rows].sum() + 0.1) / (len(rows) + 0.2) for rows in bins]
        middles = np.array([np.median(scores[rows]) for rows in bins])
        return cls(side, middles, isotonic_regression(shares, increasing=side < 0).x)

    def chance(self, scores: Floats) -> Floats:
        return np.interp(scores, self.scores, self.chances)
