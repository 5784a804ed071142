"""Grow one tree of a booster, best split first, from histograms of the loss's derivatives."""

import numpy as np

from giveortake.models.arrays import Floats, Ints, Singles
from giveortake.models.jit import kernel
from giveortake.models.learners.trees import FEATURE, LEAF, LEFT, THRESHOLD, Nodes
from giveortake.training.learners.bins import Codes

# Rows of no gradient that every leaf starts with.
PRIOR_ROWS = 1.0
# The columns that describe a leaf. Its rows are rows[START:END]; COLUMN and BIN are its best split.
NODE, START, END, DEPTH, COLUMN, BIN = range(6)


@kernel
def grow_tree(
    codes: Codes,
    edges: Singles,
    bin_counts: Ints,
    pulls: Floats,
    rows: Ints,
    columns: Ints,
    histograms: Floats,
    most_depth: int,
    leaf_rows: float,
) -> tuple[Nodes, Singles, int]:
    """The nodes, leaf values and depth, as `Trees` holds them. `pulls` is (rows, 2): gradient and weight.
    `histograms` is working space of (most leaves, columns, bins, 2), and `rows` is reordered."""
    most = len(histograms)
    nodes, leaves = np.zeros((2 * most - 1, 4), np.uint32), np.zeros((most, 6), np.int64)
    cuts, gains, spare = nodes.view(np.float32), np.zeros(most), np.empty_like(rows)
    sizes = bin_counts[columns]
    leaves[0, END], count = len(rows), 1
    _fill(histograms[0], codes, pulls, rows, columns, sizes)
    gains[0], leaves[0, COLUMN], leaves[0, BIN] = _best_split(histograms[0], sizes, leaf_rows)
    while count < most and gains.max() > 0:
        old, new, child = gains.argmax(), count, 2 * count - 1
        node, start, end = leaves[old, NODE], leaves[old, START], leaves[old, END]
        feature, last_bin = columns[leaves[old, COLUMN]], leaves[old, BIN]
        nodes[node, FEATURE], cuts[node, THRESHOLD], nodes[node, LEFT] = (
            feature,
            edges[feature, last_bin],
            child,
        )
        middle = start + _partition(rows[start:end], spare, codes, feature, last_bin)
        # The smaller side is counted anew. The larger one is what remains of the parent's histogram.
        left, right = (new, old) if middle - start < end - middle else (old, new)
        leaves[left, NODE], leaves[left, START], leaves[left, END] = child, start, middle
        leaves[right, NODE], leaves[right, START], leaves[right, END] = child + 1, middle, end
        leaves[new, DEPTH] = leaves[old, DEPTH] = leaves[old, DEPTH] + 1
        _fill(histograms[new], codes, pulls, rows[leaves[new, START] : leaves[new, END]], columns, sizes)
        for j in range(len(columns)):
            whole, part = histograms[old, j].reshape(-1), histograms[new, j].reshape(-1)
            for at in range(2 * sizes[j]):
                whole[at] -= part[at]
        for leaf in (old, new):
            gains[leaf] = 0
            if leaves[leaf, DEPTH] < most_depth:
                gains[leaf], leaves[leaf, COLUMN], leaves[leaf, BIN] = _best_split(
                    histograms[leaf], sizes, leaf_rows
                )
        count += 1
    values = np.empty((count, 1), np.float32)
    for leaf in range(count):
        node, (gradient, weight) = leaves[leaf, NODE], _totals(histograms[leaf], sizes)
        cuts[node, THRESHOLD], nodes[node, LEFT], nodes[node, LEAF] = np.inf, node, leaf
        values[leaf, 0] = gradient / (weight + PRIOR_ROWS)
    return nodes[: 2 * count - 1], values, leaves[:, DEPTH].max()


@kernel
def _fill(histogram: Floats, codes: Codes, pulls: Floats, rows: Ints, columns: Ints, sizes: Ints) -> None:
    for j in range(len(columns)):
        flat = histogram[j].reshape(-1)
        for at in range(2 * sizes[j]):
            flat[at] = 0
    for at in range(len(rows)):
        row = np.uint64(rows[at])  # unsigned indices spare the check for negative ones
        gradient, weight = pulls[row, 0], pulls[row, 1]
        for j in range(len(columns)):
            code = codes[row, np.uint64(columns[j])]
            histogram[j, code, 0] += gradient
            histogram[j, code, 1] += weight


@kernel
def _totals(histogram: Floats, sizes: Ints) -> tuple[float, float]:
    gradient, weight = 0.0, 0.0
    for code in range(sizes[0]):
        gradient, weight = gradient + histogram[0, code, 0], weight + histogram[0, code, 1]
    return gradient, weight


@kernel
def _best_split(histogram: Floats, sizes: Ints, leaf_rows: float) -> tuple[float, int, int]:
    """The gain, the column, and the last bin on the left."""
    gradient, weight = _totals(histogram, sizes)
    unsplit = gradient**2 / (weight + PRIOR_ROWS)
    best, column, last_bin = unsplit + 1e-30, -1, 0
    for j in range(len(sizes)):
        left, left_weight = 0.0, 0.0
        for code in range(sizes[j] - 1):
            left, left_weight = left + histogram[j, code, 0], left_weight + histogram[j, code, 1]
            if weight - left_weight < leaf_rows:
                break
            a, b = left_weight + PRIOR_ROWS, weight - left_weight + PRIOR_ROWS
            score = (left**2 * b + (gradient - left) ** 2 * a) / (a * b)
            if score > best and left_weight >= leaf_rows:
                best, column, last_bin = score, j, code
    return (best - unsplit if column >= 0 else 0.0), column, last_bin


@kernel
def _partition(rows: Ints, spare: Ints, codes: Codes, feature: int, last_bin: int) -> int:
    """Move the rows that go left to the front, keeping their order, and count them."""
    left, right = np.uint64(0), np.uint64(0)
    for at in range(len(rows)):
        row = rows[at]
        goes_right = codes[np.uint64(row), np.uint64(feature)] > last_bin
        rows[left] = spare[right] = row
        left, right = left + np.uint64(not goes_right), right + np.uint64(goes_right)
    for at in range(right):
        rows[left + np.uint64(at)] = spare[at]
    return int(left)
