"""Extremely randomised trees, grown by scikit-learn. They also tell how nearby targets are spread."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.ensemble import ExtraTreesRegressor

from giveortake.models.arrays import Floats
from giveortake.models.learners.trees import Trees
from giveortake.training.table.members.contract import Fit, Pilot
from giveortake.training.table.sample import Sample

LEAF_ROWS = (1, 5)
DEPTH = 22
MOST_ROWS = 20_000


def plan(pilot: Pilot) -> Fit | None:
    if pilot.fast:
        return None
    leaf_rows = min(LEAF_ROWS, key=lambda rows: pilot.error(partial(fit, leaf_rows=rows, count=20)))
    return partial(fit, leaf_rows=leaf_rows, count=80 if pilot.rows < 2500 else 28)


def fit(sample: Sample, seed: int, *, leaf_rows: int, count: int) -> Trees:
    part = sample.head(MOST_ROWS)
    forest = ExtraTreesRegressor(
        count,
        max_features=0.7 if part.features <= 30 else 0.35,
        min_samples_leaf=leaf_rows,
        min_samples_split=3,
        max_depth=DEPTH,
        random_state=seed,
    ).fit(part.inputs[:, : part.features], part.target, part.unequal_weights)
    inputs = part.inputs.shape[1]
    trees = [flatten(tree.tree_, inputs, _moments(tree.tree_)) for tree in forest]
    return Trees.join(trees, [1 / count] * count)


def _moments(tree: Any) -> Floats:
    """Each node's mean of y, y^2 and y^3, the last as if the node were symmetric."""
    mean, variance = tree.value[:, 0, 0], tree.impurity
    return np.column_stack([mean, mean**2 + variance, mean**3 + 3 * mean * variance])


def flatten(tree: Any, inputs: int, values: ArrayLike) -> Trees:
    """A scikit-learn tree's splits, with `values` at its nodes."""
    return Trees.from_nodes(
        inputs, tree.children_left, tree.children_right, tree.feature, tree.threshold, values
    )
