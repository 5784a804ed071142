"""Choose the sizes and the bias of a symmetric band."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from giveortake.models.arrays import Floats, Ints
from giveortake.models.evaluation.scores import interval_scores
from giveortake.models.table.intervals.symmetric import shares, spend
from giveortake.training.settings import TableSettings
from giveortake.training.table.held_out import HeldOut

# Never 0: a row with no variance would get no width at any level.
BIASES = (1.0, 0.95, 0.9, 0.8, 0.65, 0.5, 0.35, 0.2, 0.1, 0.03)


def shared_fields(held: HeldOut, bias: float) -> dict[str, Any]:
    mean_error = float(np.mean(np.abs(held.truth - held.rows.estimate)))
    return {
        "scores": np.empty(0),
        "floor": held.floor,
        "cap": held.cap,
        "bias": bias,
        "mean_error": mean_error,
    }


@dataclass(frozen=True)
class Choice:
    candidate: int
    bias: float
    interval_scores: Floats  # of each candidate, at its best bias
    # Each fold under the other folds' choice, so that the figures allow for picking the best of many.
    profile: Floats


def choose(held: HeldOut, candidates: Sequence[Floats], settings: TableSettings) -> Choice:
    """The best pair of a bias and a candidate, which gives each row a cross-fitted size."""
    estimate, truth, level = held.rows.estimate, held.truth, settings.level
    biases = BIASES if settings.bias is None else [float(settings.bias)]
    pairs = list(product(range(len(candidates)), biases))
    errors, losses = np.abs(truth - estimate), np.empty((len(truth), len(pairs)))
    for at, (candidate, bias) in enumerate(pairs):
        profile, place = shares(candidates[candidate], bias), int(level * len(truth))
        budget = np.partition(errors / profile, place)[place]
        losses[:, at] = interval_scores(truth, *spend(estimate, profile, budget, held.floor, held.cap), level)

    def predict(fitting: Ints, rows: Ints) -> Floats:
        candidate, bias = pairs[int(losses[fitting].sum(0).argmin())]
        return shares(candidates[candidate][rows], bias)

    means = losses.mean(0)
    by_candidate = means.reshape(len(candidates), -1).min(1)
    return Choice(*pairs[int(means.argmin())], by_candidate, held.folds.cross_fit(predict, len(truth)))
