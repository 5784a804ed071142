"""Gradient-boosted trees, grown by scikit-learn."""

from functools import partial

import numpy as np
from sklearn.ensemble import HistGradientBoostingRegressor

from giveortake.models.learners.trees import Trees
from giveortake.training.table.members.contract import Fit, Pilot
from giveortake.training.table.sample import Sample

# (leaves, depth, learning rate). The depth is what a row costs to score.
SHAPES = ((6, 3, 0.08), (40, 8, 0.06))
FAST_SHAPE = (28, 7, 0.25)
MOST_ROUNDS, FAST_ROUNDS = 350, 50
MOST_ROWS = 2_000_000


def plan(pilot: Pilot) -> Fit:
    if pilot.fast:
        return partial(fit, shape=FAST_SHAPE, rounds=FAST_ROUNDS)
    trials = []
    for shape in SHAPES:
        boosters = [
            _booster(fitting, pilot.seed, shape, MOST_ROUNDS, early_stopping=True, n_iter_no_change=25).fit(
                fitting.inputs[:, : fitting.features],
                fitting.target,
                fitting.unequal_weights,
                X_val=held.inputs[:, : held.features],
                y_val=held.target,
                sample_weight_val=held.unequal_weights,
            )
            for fitting, held in pilot.folds
        ]
        error = -np.mean([booster.validation_score_.max() for booster in boosters])
        rounds = np.mean([booster.validation_score_.argmax() for booster in boosters])
        trials.append((error, shape, int(np.clip(1.1 * rounds, 10, MOST_ROUNDS))))
    _, (leaves, depth, rate), rounds = min(trials)
    # The pilot saw a part of a large table. The whole repays larger trees.
    growth = int(np.clip(np.log(pilot.rows / len(pilot.folds[0][0])) / np.log(3), 0, 2))
    return partial(fit, shape=(leaves * 2**growth, depth + growth, rate), rounds=rounds)


def fit(sample: Sample, seed: int, *, shape: tuple[int, int, float], rounds: int) -> Trees:
    part = sample.head(MOST_ROWS)
    booster = _booster(part, seed, shape, rounds, early_stopping=False)
    booster.fit(part.inputs[:, : part.features], part.target, part.unequal_weights)
    return flatten(booster, part.inputs.shape[1])


def flatten(booster: HistGradientBoostingRegressor, inputs: int) -> Trees:
    # scikit-learn has no public dump of these trees; a test holds the result to its predictions.
    trees = [Trees.from_nodes(inputs, [-1], [-1], [0], [0], booster._baseline_prediction)]
    for (predictor,) in booster._predictors:
        nodes = predictor.nodes
        left = np.where(nodes["is_leaf"], -1, nodes["left"].astype(np.int64))
        trees.append(
            Trees.from_nodes(
                inputs, left, nodes["right"], nodes["feature_idx"], nodes["num_threshold"], nodes["value"]
            )
        )
    return Trees.join(trees)


def _booster(
    sample: Sample, seed: int, shape: tuple[int, int, float], rounds: int, **stopping: bool | int
) -> HistGradientBoostingRegressor:
    leaves, depth, rate = shape
    return HistGradientBoostingRegressor(
        max_iter=rounds,
        learning_rate=rate,
        max_leaf_nodes=leaves,
        max_depth=depth,
        min_samples_leaf=int(np.clip(len(sample) // 150, 3, 15)),
        max_features=0.5,
        l2_regularization=1.0,
        random_state=seed,
        **stopping,
    )
