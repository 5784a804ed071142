"""Extremely randomised trees. They also tell how nearby targets are spread."""

from functools import partial

import numpy as np

from giveortake.models.arrays import Floats, Ints, Singles
from giveortake.models.learners.forest import FEATURE, LARGEST_WORD, STEP, Forest, Nodes, with_sums
from giveortake.training.learners.random_trees import RandomTree, random_tree
from giveortake.training.table.members.contract import Fit, Pilot
from giveortake.training.table.sample import Sample

LEAF_ROWS = (1, 5)
DEPTH, FEWEST_TREES = 22, 24
# Each tree of a large table takes this many rows of its own. Its nodes can then be numbered in 16 bits.
TREE_ROWS = 20_000
# The trees' rows together make about this many splittable nodes, which bounds the forest's size.
# For one size, more trees with larger leaves tell the spread better.
SPLITS = 50_000
# Inputs that move together hide their differences from splits on one at a time. So where the others explain
# half of an input's variance or more, the trees also get the part that they do not.
MOST_OWN_SHARE, MOST_OWN_PARTS, MOST_COMPARED = 0.5, 12, 48


def plan(pilot: Pilot) -> Fit | None:
    if pilot.fast:
        return None
    leaf_rows = min(LEAF_ROWS, key=lambda rows: pilot.error(partial(fit, leaf_rows=rows, count=16)))
    count = 80 if pilot.rows < 2500 else FEWEST_TREES if pilot.has_baseline else 36
    return partial(fit, leaf_rows=leaf_rows, count=count)


def fit(sample: Sample, seed: int, *, leaf_rows: int, count: int) -> Forest:
    rng, size, width = np.random.default_rng(seed), min(len(sample), TREE_ROWS), sample.inputs.shape[1]
    spread_unit = max(float(np.ptp(sample.target)), 1e-30) / 2 / LARGEST_WORD
    used = min(sample.features, LARGEST_WORD)
    sums = (
        _own_parts(sample.inputs[:TREE_ROWS, :used])
        if used <= MOST_COMPARED
        else np.empty((0, 0), np.float32)
    )
    inputs = with_sums(np.ascontiguousarray(sample.inputs[: count * size, :used]), sums)
    numbers = np.append(np.arange(used), width + np.arange(len(sums)))
    trees = []
    for start in np.linspace(0, len(inputs) - size, count).astype(int):
        rows = slice(start, start + size)
        target, weights = sample.target[rows], sample.weights[rows]
        tree = random_tree(
            inputs[rows],
            target.astype(np.float32).reshape(-1, 1),
            weights.astype(np.float32),
            rng,
            input_share=0.7 if used <= 30 else 0.35,
            leaf_rows=leaf_rows if leaf_rows > 1 else 0,
            split_rows=max(3, round(max(count, FEWEST_TREES) * size / SPLITS)),
            depth=DEPTH,
        )
        trees.append(_packed(tree, numbers, target, weights, spread_unit))
    sizes = [len(tree) for tree in trees]
    return Forest(np.vstack(trees), np.cumsum(sizes) - sizes, spread_unit, width, sums if len(sums) else None)


def _own_parts(inputs: Singles) -> Singles:
    """(parts, inputs): the weights of sums, each an input less its linear regression on the others."""
    covariance = np.atleast_2d(np.cov(inputs.T, bias=True))
    precision = np.linalg.inv(covariance + 1e-3 * np.eye(len(covariance)))
    shares = 1 / np.maximum(precision.diagonal() * covariance.diagonal(), 1e-9)
    chosen = np.argsort(shares, kind="stable")[: min(np.sum(shares < MOST_OWN_SHARE), MOST_OWN_PARTS)]
    weights: Singles = (precision[chosen] / precision.diagonal()[chosen, None]).astype(np.float32)
    return weights


def _packed(tree: RandomTree, numbers: Ints, target: Floats, weights: Floats, spread_unit: float) -> Nodes:
    """`numbers` are the forest's own for the inputs that the tree was given."""
    count, is_leaf = len(tree.left), tree.left < 0
    mass = np.maximum(np.bincount(tree.leaves, weights, count), 1e-300)
    means = np.bincount(tree.leaves, weights * target, count) / mass
    variances = np.bincount(tree.leaves, weights * (target - means[tree.leaves]) ** 2, count) / mass
    nodes = np.empty((count, 4), np.uint16)
    nodes.view(np.float32)[:, 0] = np.where(is_leaf, means, tree.threshold)
    nodes[:, FEATURE] = np.where(is_leaf, np.rint(np.sqrt(variances) / spread_unit), numbers[tree.feature])
    nodes[:, STEP] = np.where(is_leaf, 0, tree.left - np.arange(count))
    return nodes
