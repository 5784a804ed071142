"""A forest whose leaves hold quantiles of the scaled errors."""

import numpy as np
from scipy.special import ndtr

from giveortake.models.arrays import Floats, Ints, Singles
from giveortake.models.jit import kernel
from giveortake.models.learners.trees import Trees
from giveortake.models.table.intervals.profile import ANCHOR_ABOVE, ANCHOR_BELOW, FIXED, KNOTS, MEDIAN, SHARES
from giveortake.training.learners.random_trees import random_tree
from giveortake.training.table.sample import most_related

PROBABILITIES = ndtr(KNOTS)
# How much each knot's pinball loss counts: the tails as in the interval score, but for the outermost,
# which a leaf has too few rows for.
KNOT_WEIGHTS = np.array([0, 3, 1, 0.5, 1, 3, 0])
MOST_INPUTS = 20
LEAF_ROWS = 20
COMMON_POINT_MASS = 0.15
# A leaf measures from another reference than the centre only if that cuts its loss to this share.
CLEAR_GAIN = 0.97


def fit_quantile_forest(
    clues: Singles,
    errors: Floats,
    landed: Floats,
    references: Floats,
    signals: int,
    shape: tuple[int, int],
    seed: int,
) -> Trees:
    """`shape` is the count and depth of the trees, and `landed` is 1 or -1 for a row on a point mass.
    The outputs are the quantiles from the centre; those from each leaf's best references; their shares."""
    count, depth = shape
    # A split should tell apart rows that land in either tail, and errors of different sizes.
    low, under, over, high = np.quantile(errors, PROBABILITIES[[1, 2, 4, 5]])
    size = np.minimum(np.abs(errors), np.quantile(np.abs(errors), 0.98))
    goals = np.column_stack([errors < low, errors < under, errors > over, errors > high, size])
    if np.mean(landed != 0) > COMMON_POINT_MASS:
        # Which rows land on it matters most, and the order that jitter gave them is noise.
        goals = np.column_stack([goals, landed, landed])
    goals = (goals / np.maximum(goals.std(0), 1e-9)).astype(np.float32)
    columns = np.append(np.arange(signals), signals + most_related(clues[:, signals:], size, MOST_INPUTS))
    inputs, rng = np.ascontiguousarray(clues[:, columns]), np.random.default_rng(seed)
    leaf_rows, weights = max(LEAF_ROWS, int(0.5 * np.sqrt(len(errors)))), np.ones(len(errors), np.float32)
    distances = np.vstack([errors, errors - references.T])
    orders, trees = np.argsort(distances), []
    for _ in range(count):
        tree = random_tree(inputs, goals, weights, rng, input_share=0.8, leaf_rows=leaf_rows, depth=depth)
        values = _leaf_values(*_leaf_quantiles(tree.leaves, distances, orders, PROBABILITIES))
        trees.append(
            Trees.from_nodes(len(columns), tree.left, tree.left + 1, tree.feature, tree.threshold, values)
        )
    return Trees.join(trees, [1 / count] * count).widened(columns, clues.shape[1])


def _leaf_values(quantiles: Floats, losses: Floats) -> Floats:
    """Each side of each leaf chooses the centre, a fixed value, or the anchor on that side."""
    nodes = np.arange(quantiles.shape[1])
    mixed, shares = quantiles[0].copy(), np.zeros((len(nodes), 2, SHARES))
    for side, (knots, anchor) in enumerate(
        [(slice(MEDIAN), ANCHOR_BELOW), (slice(MEDIAN + 1, None), ANCHOR_ABOVE)]
    ):
        candidates = np.array([0, 1 + FIXED, 1 + anchor])
        scores = losses[candidates][:, :, knots] @ KNOT_WEIGHTS[knots]
        scores[0] *= CLEAR_GAIN
        best = scores.argmin(0)
        mixed[:, knots] = quantiles[candidates[best], nodes, knots]
        shares[:, side] = best[:, None] == [1, 2]
    return np.column_stack([quantiles[0], mixed, shares.reshape(len(nodes), -1)])


@kernel
def _leaf_quantiles(
    leaves: Ints, values: Floats, orders: Ints, probabilities: Floats
) -> tuple[Floats, Floats]:
    """For each row of `values`, which `orders` sorts: (nodes, knots) quantiles, and their pinball losses.
    The i-th of n values sits at probability i / (n + 1)."""
    counts = np.zeros(leaves.max() + 1, np.int64)
    for leaf in leaves:
        counts[leaf] += 1
    quantiles = np.zeros((len(values), len(counts), len(probabilities)))
    losses, grouped = np.zeros_like(quantiles), np.empty(len(leaves))
    for kind in range(len(values)):
        ends = np.cumsum(counts) - counts
        for row in orders[kind]:
            grouped[ends[leaves[row]]] = values[kind, row]
            ends[leaves[row]] += 1
        for leaf in range(len(counts)):
            own = grouped[ends[leaf] - counts[leaf] : ends[leaf]]
            total = own.sum()
            for k in range(len(probabilities) if len(own) else 0):
                place = min(max(probabilities[k] * (len(own) + 1) - 1, 0), len(own) - 1)
                below = int(place)
                value = own[below] + (place - below) * (own[min(below + 1, len(own) - 1)] - own[below])
                under = (below + 1) * value - own[: below + 1].sum()
                quantiles[kind, leaf, k] = value
                losses[kind, leaf, k] = probabilities[k] * (total - len(own) * value) + under
    return quantiles, losses
