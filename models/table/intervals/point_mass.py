"""The chance that a row lands on a pile at one end of the target's range, such as no sale at all."""

from dataclasses import dataclass, replace

import numpy as np

from giveortake.models.arrays import Flags, Floats
from giveortake.models.bundle.stored import stored

BIN_ROWS, MOST_BINS = 40, 30
NEWTON_STEPS, PENALTY = 8, 3.0


@stored("pile")
@dataclass(frozen=True)
class PointMass:
    """The density jumps at a pile, which a profile's few knots blur. So it is calibrated apart, on `signs`
    of shape (rows, 3): where a row's profile puts the pile's edge, its centre, and its log scale."""

    side: int  # -1 at the lowest value, 1 at the highest
    scores: Floats  # rising
    chances: Floats
    slopes: Floats | None = None  # from the signs to a score; without them, it is the first sign

    @classmethod
    def calibrated(cls, side: int, signs: Floats, landed: Flags) -> "PointMass":
        slopes = -side * _logistic_slopes(signs, landed)
        return cls(side, *_curve(side, (signs * slopes).sum(1), landed), slopes)

    def towards(self, signs: Floats, landed: Flags, share: float) -> "PointMass":
        """With its curve mixed with that of these rows, which has this share."""
        if share > 0.5:
            return self.calibrated(self.side, signs, landed)
        fresh = _curve(self.side, self._scores(signs), landed)
        chances = (1 - share) * self.chances + share * np.interp(self.scores, *fresh)
        return replace(self, chances=chances)

    def chance(self, signs: Floats) -> Floats:
        return np.interp(self._scores(signs), self.scores, self.chances)

    def _scores(self, signs: Floats) -> Floats:
        return signs[:, 0] if self.slopes is None else (signs * self.slopes).sum(1)


def _curve(side: int, scores: Floats, landed: Flags) -> tuple[Floats, Floats]:
    """Rising scores, and the chance of landing at each."""
    from scipy.optimize import isotonic_regression  # Scoring never needs it.

    bins = np.array_split(np.argsort(scores), int(np.clip(len(scores) // BIN_ROWS, 1, MOST_BINS)))
    shares = [(landed[rows].sum() + 0.1) / (len(rows) + 0.2) for rows in bins]
    middles = np.array([np.median(scores[rows]) for rows in bins])
    return middles, isotonic_regression(shares, increasing=side < 0).x


def _logistic_slopes(signs: Floats, landed: Flags) -> Floats:
    """Of a ridge logistic regression, by Newton's method."""
    spread = np.maximum(signs.std(0), 1e-6)
    design = np.column_stack([np.ones(len(signs)), ((signs - signs.mean(0)) / spread).clip(-4, 4)])
    theta = np.zeros(design.shape[1])
    for _ in range(NEWTON_STEPS):
        chances = (1 + np.tanh(design @ theta / 2)) / 2
        curvature = (design.T * (chances * (1 - chances))) @ design + PENALTY * np.eye(len(theta))
        theta += np.linalg.solve(curvature, (landed - chances) @ design - PENALTY * theta)
    slopes: Floats = theta[1:] / spread
    return slopes
