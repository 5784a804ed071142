"""Boosted trees for what drivers and the calendar do together, and for how noisy they make a step."""

from dataclasses import dataclass, replace

import numpy as np

from giveortake.models.arrays import Floats, Singles
from giveortake.models.forecast.shared.effects import EffectTrees
from giveortake.training.learners.boosting import Rows, Shape, boost

FEWEST_ROWS = 400
# Rows for the trees, in a backtest and in the model that is kept.
MOST_ROWS = (30_000, 80_000)
# In the series' mean absolute residuals: how hard one may pull on the lift, and on the noise.
OUTLIER, LARGEST = 2.0, 6.0
# The trees' lift is trusted this far at first, which counts as this many rounds of a backtest.
TRUST, TRUST_ROUNDS = 0.7, 0.5


@dataclass
class TrackRecord:
    """How much of the lift that earlier trees predicted then came true."""

    agreement: float = TRUST * TRUST_ROUNDS
    rounds: float = TRUST_ROUNDS

    def add(self, lift: Floats, residuals: Floats, weights: Floats) -> None:
        if (size := weights @ lift**2) > 0:
            self.agreement += float(np.clip((weights * lift) @ residuals / size, -0.5, 1.5))
            self.rounds += 1

    @property
    def trust(self) -> float:
        return float(np.clip(self.agreement / self.rounds, 0.05, 1))


def fit_trees(
    inputs: Singles, residuals: Floats, sizes: Floats, weights: Floats, trust: float, final: bool, seed: int
) -> EffectTrees | None:
    """`sizes` are the mean absolute residuals of each row's series."""
    rng = np.random.default_rng(seed)
    rows = rng.permutation(np.flatnonzero(weights > 0))[: MOST_ROWS[final]]
    if len(rows) < FEWEST_ROWS:
        return None
    inputs, sizes = inputs[rows], sizes[rows]
    target = residuals[rows]
    rounds = int(np.clip(np.sqrt(len(rows)) * (1.5 if final else 0.8), 20, 300))
    shape = Shape(
        rounds,
        int(np.clip(len(rows) // 300, 4, 31)),
        7,
        0.05 if final else 0.09,
        leaf_rows=20,
        input_share=0.5,
    )
    fitted = Rows(inputs, target, weights[rows], np.zeros(len(rows)))
    lift = boost(fitted, Huber(OUTLIER * sizes), shape, seed)
    # Later values will be fitted less closely than these, so only half of the lift is taken off.
    left = np.minimum(np.abs(residuals[rows] - trust * lift.predict(inputs)[:, 0] / 2) / sizes, LARGEST)
    shape = replace(shape, rounds=25, leaves=min(shape.leaves, 10), rate=0.15, leaf_rows=40)
    return EffectTrees(
        lift, trust, boost(replace(fitted, target=left / left.mean()), _SizeLoss(), shape, seed)
    )


@dataclass(frozen=True)
class Huber:
    """Squared error up to each row's `reach`, and absolute error past it."""

    reach: Floats

    def value(self, target: Floats, score: Floats) -> Floats:
        inside = np.minimum(np.abs(target - score), self.reach)
        return inside * (np.abs(target - score) - inside / 2)

    def descent(self, target: Floats, score: Floats) -> tuple[Floats, float]:
        return np.clip(target - score, -self.reach, self.reach), 1.0


class _SizeLoss:
    """The gamma deviance of a size, whose score is a logarithm."""

    def value(self, target: Floats, score: Floats) -> Floats:
        return target * np.exp(-score) + score

    def descent(self, target: Floats, score: Floats) -> tuple[Floats, float]:
        return target * np.exp(-score) - 1, 1.0
