"""Boosted trees on what a simpler model leaves, kept only if held-out rows clearly gain."""

import numpy as np

from giveortake.models.arrays import Floats, Ints
from giveortake.models.learners.trees import Trees
from giveortake.training.learners.boosting import Loss, Rows, Shape, boost, stop_early
from giveortake.training.table.folds import Folds

FEWEST_ROWS, MOST_ROWS = 1500, 40_000
# In standard errors.
CLEAR_GAIN = 2.0


def boost_if_clear(rows: Rows, loss: Loss, shape: Shape, folds: Folds) -> tuple[Trees, Floats] | None:
    """The trees, and what they add to each row's score when cross-fitted."""
    if len(rows.target) < FEWEST_ROWS:
        return None
    fitting, tested = folds.splits[-1]
    held = rows.take(tested[: MOST_ROWS // 4])
    shape, losses = stop_early(rows.take(fitting[:MOST_ROWS]), held, loss, shape, seed=0)
    gains = held.weights * loss.value(held.target, held.start) - losses
    if gains.mean() <= CLEAR_GAIN * gains.std() / np.sqrt(len(gains)):
        return None

    def fit(chosen: Ints) -> Trees:
        return boost(rows.take(chosen[:MOST_ROWS]), loss, shape, seed=0)

    added = folds.cross_fit(lambda own, new: fit(own).predict(rows.inputs[new])[:, 0], len(rows.target))
    return fit(np.arange(len(added))), added
