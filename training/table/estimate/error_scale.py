"""Fit each row's error scale: a log-linear model, and boosted trees where they clearly add to it."""

from dataclasses import replace

import numpy as np

from giveortake.models.arrays import Floats, Ints, Singles
from giveortake.models.table.error_scale import LogLinear
from giveortake.training.learners.boosting import Rows, Shape
from giveortake.training.table.estimate.log_linear import Tweedie, fit_log_linear
from giveortake.training.table.estimate.residual_trees import boost_if_clear
from giveortake.training.table.folds import Folds

# Ridge penalties to try, for (the committee's signals, the inputs), on standardised error features.
PENALTIES = ((20, 60), (20, 400), (60, 4000), (400, 40_000))
MANY_ROWS, MOST_ROWS = 12_000, 20_000
# A row's error counts as at most this many times its scale, so that one outlier cannot set the slopes.
GAMMA = Tweedie(power=2.0, largest_ratio=8.0)
SHAPE = Shape(
    rounds=120, leaves=12, depth=5, rate=0.08, leaf_rows=40, input_share=0.5, bins=48, most_rows=20_000
)
FAST_SHAPE = replace(SHAPE, rounds=20, rate=0.3, most_rows=10_000)


def choose_error_scale(
    clues: Singles, signals: int, errors: Floats, folds: Folds, shape: Shape | None
) -> tuple[LogLinear, Floats]:
    """The model that predicts held-out error sizes best, and its cross-fitted scales."""
    sizes = np.abs(errors) + max(0.02 * float(np.abs(errors).mean()), 1e-9)
    weights = np.ones(len(sizes))

    def fit(rows: Ints, pair: tuple[float, float]) -> LogLinear:
        rows = rows[:MOST_ROWS]
        return fit_log_linear(clues[rows], sizes[rows], weights[rows], GAMMA, signals, pair)

    def cross_fit(pair: tuple[float, float]) -> Floats:
        return folds.cross_fit(lambda fitting, held: fit(fitting, pair).apply(clues[held]), len(sizes))

    # With so many rows, the penalty hardly matters.
    trials = {pair: cross_fit(pair) for pair in (PENALTIES[1:2] if len(sizes) > MANY_ROWS else PENALTIES)}
    pair = min(trials, key=lambda pair: GAMMA.value(sizes, np.log(trials[pair])).mean())
    model, scales = fit(np.arange(len(sizes)), pair), trials[pair]
    if shape and (
        boosted := boost_if_clear(Rows(clues, sizes, weights, np.log(scales)), GAMMA, shape, folds)
    ):
        return replace(model, trees=boosted[0]), scales * np.exp(boosted[1])
    return model, scales
