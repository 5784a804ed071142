"""Growing an M5 tree: each split is the one that most reduces the target's spread."""

import numpy as np

from giveortake.models.arrays import Floats, Ints, Singles
from giveortake.models.jit import kernel
from giveortake.training.learners.bins import BINS, Codes

# Each side of a split keeps this share of the rows.
SIDE_SHARE = 0.2
# A node whose standard deviation is under this share of the root's is not split.
FLAT_SHARE = 0.05

# The columns of a node. Its rows are order[START:END], and its right child follows its left one.
START, END, DEPTH, LEFT, FEATURE = range(5)
# The sums kept per bin.
COUNT, WEIGHT, SUM, SQUARES = range(4)


@kernel
def grow(
    inputs: Singles, codes: Codes, target: Floats, weights: Floats, min_rows: int, max_depth: int
) -> tuple[Ints, Floats, Ints]:
    """The nodes (parents first), their thresholds, and the rows in node order. The target has variance 1."""
    order, spare = np.arange(len(target)), np.empty(len(target), np.int64)
    nodes = np.zeros((2 * (len(target) // min_rows) + 1, 5), np.int64)
    thresholds = np.zeros(len(nodes))
    sums, filled = np.zeros((codes.shape[1], BINS, 4)), np.zeros((codes.shape[1], BINS), np.uint8)
    nodes[0, END] = len(target)
    # Depth first, so that a subtree's rows stay in the processor's cache.
    waiting, count = [0], 1
    while waiting:
        node = waiting.pop()
        start, end, depth = nodes[node, START], nodes[node, END], nodes[node, DEPTH]
        nodes[node, LEFT] = -1
        if depth >= max_depth or end - start < 2 * min_rows:
            continue
        rows = order[start:end]
        weight, mean, variance = _moments(rows, target, weights)
        if variance < FLAT_SHARE**2:
            continue
        _tally(rows, codes, target, weights, mean, sums, filled)
        side = max(min_rows, int(SIDE_SHARE * len(rows)))
        feature, code = _best_split(sums, filled, len(rows), side, weight, variance)
        if feature < 0:
            continue
        lefts, thresholds[node] = _partition(rows, inputs, codes, feature, code, spare)
        nodes[node, LEFT], nodes[node, FEATURE] = count, feature
        for first, last in ((start, start + lefts), (start + lefts, end)):
            nodes[count, START], nodes[count, END], nodes[count, DEPTH] = first, last, depth + 1
            waiting.append(count)
            count += 1
    return nodes[:count], thresholds[:count], order


@kernel
def _moments(rows: Ints, target: Floats, weights: Floats) -> tuple[float, float, float]:
    weight = total = squares = 0.0
    for row in rows:
        weight += weights[row]
        total += weights[row] * target[row]
        squares += weights[row] * target[row] ** 2
    return weight, total / weight, squares / weight - (total / weight) ** 2


@kernel
def _tally(
    rows: Ints, codes: Codes, target: Floats, weights: Floats, mean: float, sums: Floats, filled: Codes
) -> None:
    for row in rows:
        weight, gap = weights[row], target[row] - mean
        for i in range(codes.shape[1]):
            code = codes[row, i]
            filled[i, code] = 1
            sums[i, code, COUNT] += 1
            sums[i, code, WEIGHT] += weight
            sums[i, code, SUM] += weight * gap
            sums[i, code, SQUARES] += weight * gap * gap


@kernel
def _best_split(
    sums: Floats, filled: Codes, rows: int, side: int, weight: float, variance: float
) -> tuple[int, int]:
    """The input, or -1, and the last bin of the left side. Empties `sums` and `filled` for the next node."""
    eights = filled.view(np.uint64)
    least, best = _spread(weight, 0.0, weight * variance), (-1, 0)
    for i in range(len(sums)):
        count = left = total = squares = 0.0
        for eight in range(BINS // 8):
            if not eights[i, eight]:
                continue
            for code in range(8 * eight, 8 * eight + 8):
                if not filled[i, code]:
                    continue
                count += sums[i, code, COUNT]
                left += sums[i, code, WEIGHT]
                total += sums[i, code, SUM]
                squares += sums[i, code, SQUARES]
                for column in range(4):
                    sums[i, code, column] = 0
                if side <= count <= rows - side:
                    both = _spread(left, total, squares)
                    both += _spread(weight - left, -total, weight * variance - squares)
                    if both < least * (1 - 1e-9):  # Ties go to the first input, however the sums rounded.
                        least, best = both, (i, code)
            eights[i, eight] = 0
    return best


@kernel
def _spread(weight: float, total: float, squares: float) -> float:
    """Weight x the fourth root of the variance, which validated 1% better than the textbook's square root."""
    weighted_deviation = np.sqrt(max(weight * squares - total**2, 1e-12 * weight**2))
    return float(np.sqrt(weight * weighted_deviation))


@kernel
def _partition(
    rows: Ints, inputs: Singles, codes: Codes, feature: int, code: int, spare: Ints
) -> tuple[int, float]:
    """Move the left side's rows to the front. Gives their count, and the midpoint between the sides."""
    lefts = rights = 0
    below, above = -np.inf, np.inf
    for row in rows:
        if codes[row, feature] <= code:
            rows[lefts], lefts, below = row, lefts + 1, max(below, inputs[row, feature])
        else:
            spare[rights], rights, above = row, rights + 1, min(above, inputs[row, feature])
    for at in range(rights):
        rows[lefts + at] = spare[at]
    return lefts, (below + above) / 2
