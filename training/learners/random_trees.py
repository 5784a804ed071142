"""Extremely randomised trees (Geurts, Ernst and Wehenkel 2006): the best of a few random splits."""

from dataclasses import dataclass

import numpy as np

from giveortake.models.arrays import Floats, Ints, Singles
from giveortake.models.jit import kernel

# The columns of a node. Its rows are order[START:END], and its right child follows its left one.
START, END, DEPTH, LEFT, FEATURE = range(5)


@dataclass(frozen=True)
class RandomTree:
    """Arrays with an entry per node, breadth first. A leaf has `left` -1."""

    left: Ints
    feature: Ints
    threshold: Singles
    gain: Floats
    depth: int
    leaves: Ints  # (rows,): the node that each row ends in


def random_tree(
    inputs: Singles,
    goals: Singles,
    weights: Singles,
    rng: np.random.Generator,
    *,
    input_share: float,
    leaf_rows: float,
    split_rows: int = 2,
    depth: int,
) -> RandomTree:
    """Splits reduce the squared error of `goals`, which is (rows, goals). A node of fewer than
    `split_rows` rows is not split, and a leaf weighs at least `leaf_rows`."""
    split_rows = max(split_rows, int(2 * leaf_rows))
    seed = int(rng.integers(2**31))
    nodes, thresholds, gains, leaves = _grow(
        inputs, goals, weights, float(input_share), float(leaf_rows), split_rows, depth, seed
    )
    return RandomTree(nodes[:, LEFT], nodes[:, FEATURE], thresholds, gains, int(nodes[-1, DEPTH]), leaves)


@kernel
def _grow(
    inputs: Singles,
    goals: Singles,
    weights: Singles,
    input_share: float,
    leaf_rows: float,
    split_rows: int,
    most_depth: int,
    seed: int,
) -> tuple[Ints, Singles, Floats, Ints]:
    np.random.seed(seed)
    count, width = inputs.shape
    order, spare, leaves = np.arange(count), np.empty(count, np.int64), np.empty(count, np.int64)
    nodes = np.zeros((2 * count, 5), np.int64)
    thresholds, gains = np.zeros(2 * count, np.float32), np.zeros(2 * count)
    cuts, highs = np.empty(width, np.float32), np.empty(width, np.float32)
    sums = np.empty((goals.shape[1] + 1, width), np.float32)
    nodes[0, END], node, total = count, 0, 1
    while node < total:
        start, end, depth = nodes[node, START], nodes[node, END], nodes[node, DEPTH]
        rows, feature = order[start:end], -1
        if depth < most_depth and len(rows) >= split_rows:
            _draw_cuts(inputs, rows, cuts, highs)
            feature, gains[node] = _best_cut(inputs, goals, weights, rows, cuts, sums, input_share, leaf_rows)
        if feature < 0:
            nodes[node, LEFT] = -1
            for row in rows:
                leaves[row] = node
        else:
            left = right = 0
            for row in rows:
                goes_right = inputs[row, feature] > cuts[feature]
                rows[left] = spare[right] = row
                left, right = left + int(not goes_right), right + int(goes_right)
            for at in range(right):
                rows[left + at] = spare[at]
            nodes[node, LEFT], nodes[node, FEATURE], thresholds[node] = total, feature, cuts[feature]
            nodes[total, START], nodes[total, END] = start, start + left
            nodes[total + 1, START], nodes[total + 1, END] = start + left, end
            nodes[total, DEPTH] = nodes[total + 1, DEPTH] = depth + 1
            total += 2
        node += 1
    return nodes[:total], thresholds[:total], gains[:total], leaves


@kernel
def _draw_cuts(inputs: Singles, rows: Ints, cuts: Singles, highs: Singles) -> None:
    """For each input, a uniform draw between its extremes in these rows; infinite if it is constant."""
    for j in range(len(cuts)):
        cuts[j] = highs[j] = inputs[rows[0], j]
    for at in range(1, len(rows)):
        row = np.uint64(rows[at])
        for j in range(len(cuts)):
            x = inputs[row, j]
            cuts[j] = x if x < cuts[j] else cuts[j]
            highs[j] = x if x > highs[j] else highs[j]
    for j in range(len(cuts)):
        cuts[j] += (highs[j] - cuts[j]) * np.random.random()
        if cuts[j] >= highs[j]:
            cuts[j] = np.inf


@kernel
def _best_cut(
    inputs: Singles,
    goals: Singles,
    weights: Singles,
    rows: Ints,
    cuts: Singles,
    sums: Singles,
    input_share: float,
    leaf_rows: float,
) -> tuple[int, float]:
    """The best input among a random share of them, or -1, and its gain. Summing for all inputs at once
    vectorises, which is quicker than summing for that share alone."""
    outputs, weight, zero = goals.shape[1], 0.0, np.float32(0)
    for row in rows:
        weight += weights[row]
    # Goals are centred in the node, so the right side's sum is minus the left's. The last sums are weights.
    for k in range(outputs + 1):
        own, mean = sums[k], 0.0
        for j in range(len(cuts)):
            own[j] = 0
        if k < outputs:
            for row in rows:
                mean += weights[row] * np.float64(goals[row, k])
            mean /= weight
        for at in range(len(rows)):
            row = np.uint64(rows[at])
            amount = weights[row] * np.float32(goals[row, k] - mean) if k < outputs else weights[row]
            for j in range(len(cuts)):
                own[j] += amount if inputs[row, j] <= cuts[j] else zero
    feature, best, best_drawn = -1, 0.0, False
    for j in range(len(cuts)):
        left = sums[outputs, j]
        if cuts[j] < np.inf and min(left, weight - left) > max(leaf_rows - 0.5, 1e-5 * weight):
            gain, drawn = 0.0, np.random.random() < input_share
            for k in range(outputs):
                gain += sums[k, j] ** 2 * weight / (left * (weight - left))
            # An input that was not drawn serves only if no drawn one can.
            if gain > 1e-20 and (drawn > best_drawn or (drawn == best_drawn and gain > best)):
                feature, best, best_drawn = j, gain, drawn
    return feature, best
