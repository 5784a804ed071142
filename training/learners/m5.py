"""M5 model trees (Quinlan 1992; Wang and Witten 1997): a regression tree with a linear model in each leaf."""

import numpy as np

from giveortake.models.arrays import Floats, Singles
from giveortake.models.learners.trees import Trees
from giveortake.training.learners.bins import bin_inputs
from giveortake.training.learners.m5_leaves import fit_and_prune, smooth
from giveortake.training.learners.m5_splits import FEATURE, LEFT, grow


def fit_m5(
    inputs: Singles,
    target: Floats,
    weights: Floats | None = None,
    *,
    min_rows: int = 4,
    max_depth: int = 64,
    ridge: float = 0.01,
) -> Trees:
    """A pruned and smoothed tree on finite (rows, inputs), with at least `min_rows` rows in each leaf.

    `ridge` is a prior on slopes: about 1 / sqrt(ridge) standard deviations of the target for one of the
    input, both over all rows. So an input that hardly varies within a node, or that copies another,
    cannot get a slope that runs wild on new rows.
    """
    weights = np.ones(len(target)) if weights is None else np.asarray(weights, np.float64)
    if not weights.all():
        inputs, target, weights = inputs[weights > 0], target[weights > 0], weights[weights > 0]
    inputs, weights = np.ascontiguousarray(inputs, np.float32), weights / weights.mean()
    centre = np.average(target, weights=weights)
    scale = np.sqrt(np.average((target - centre) ** 2, weights=weights)) or 1.0
    scaled = (target - centre) / scale

    nodes, thresholds, order = grow(inputs, bin_inputs(inputs).codes, scaled, weights, min_rows, max_depth)
    models = fit_and_prune(
        nodes, order, inputs, scaled, weights, ridge * inputs.var(axis=0, dtype=np.float64)
    )
    smooth(nodes, models)

    models *= scale
    left, intercepts, slopes = nodes[:, LEFT], models[:, -1] + centre, models[:, :-1]
    return Trees.from_nodes(
        inputs.shape[1], left, left + 1, nodes[:, FEATURE], thresholds, intercepts, slopes
    )
