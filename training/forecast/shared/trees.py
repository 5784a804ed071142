"""Boosted trees for what drivers and the calendar do together, and for how noisy they make a step."""

from dataclasses import dataclass

import numpy as np

from giveortake.models.arrays import Floats, Singles
from giveortake.models.forecast.shared.effects import EffectTrees
from giveortake.models.learners.trees import Trees

FEWEST_ROWS = 400
# Rows for the trees, in a backtest and in the model that is kept.
MOST_ROWS = (30_000, 80_000)
# Residuals count up to this many of the series' mean absolute residuals.
LARGEST = 6.0
# The trees' lift is trusted this far at first, which counts as this many rounds of a backtest.
TRUST, TRUST_ROUNDS = 0.7, 0.5


@dataclass
class TrackRecord:
    """The share of earlier trees' lifts that the values after them bore out."""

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
    target = np.clip(residuals[rows], -LARGEST * sizes, LARGEST * sizes)
    rounds = int(np.clip(np.sqrt(len(rows)) * (1.2 if final else 0.6), 20, 250))
    leaves = int(np.clip(len(rows) // 300, 4, 31))
    lift = _boost(
        inputs, target, seed, max_iter=rounds, learning_rate=0.06 if final else 0.11, max_leaf_nodes=leaves
    )
    left = (
        np.minimum(np.abs(residuals[rows] - trust * lift.predict(inputs)[:, 0] / 2) / sizes, LARGEST) + 0.01
    )
    noise = _boost(
        inputs, left, seed, loss="poisson", max_iter=20, learning_rate=0.15, max_leaf_nodes=min(leaves, 10)
    )
    return EffectTrees(lift, trust, noise)


def _boost(inputs: Singles, target: Floats, seed: int, **shape: float | str) -> Trees:
    # Slow to import, and series without drivers or days need no trees.
    from sklearn.ensemble import HistGradientBoostingRegressor

    from giveortake.training.table.members.boosting import flatten

    booster = HistGradientBoostingRegressor(
        max_depth=7,
        min_samples_leaf=20,
        max_features=0.4,
        max_bins=127,
        l2_regularization=10.0,
        early_stopping=False,
        random_state=seed,
        **shape,
    )
    return flatten(booster.fit(inputs, target), inputs.shape[1])
