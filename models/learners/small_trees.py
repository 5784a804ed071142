"""Many small trees on many rows. Each split is tried on a whole block of rows at once, a byte for each row,
which the processor does several times faster than it walks each row down each tree."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from giveortake.models.arrays import Floats, Ints, Singles
from giveortake.models.jit import kernel

Bytes = NDArray[np.uint8]

# What a byte can count: the nodes of a tree, and the thresholds of an input.
MOST = 255
# Rows at a time, and the multiple to which fewer are filled up, since vector loops are slow on what is left.
BLOCK, STRIDE = 512, 128
# The columns of a split. Nodes are numbered within their tree, and a threshold within its input.
NODE, LEFT, RANK = range(3)


@dataclass(frozen=True)
class SmallTrees:
    inputs: Ints  # (columns,): those that some split uses
    thresholds: Singles  # (columns, MOST + 1): rising, and filled up with infinity
    columns: Ints  # (splits,)
    splits: Bytes  # (splits, 3): a parent comes before its children
    starts: Ints  # (trees + 1, 2): the first split, and the first node
    values: Floats  # (nodes,)

    @staticmethod
    def of(roots: Ints, left: Ints, feature: Ints, threshold: Singles, values: Floats) -> "SmallTrees | None":
        """From arrays with an entry per node, in which a leaf's threshold is infinite. None if they do not
        suit: each tree's nodes must stand together, and be few."""
        ends, at = np.append(roots, len(left)), np.flatnonzero(np.isfinite(threshold))
        if roots[0] or not len(at) or not 0 < np.diff(ends).min() <= np.diff(ends).max() <= MOST:
            return None
        tree = np.searchsorted(roots, at, "right") - 1
        if ((left[at] <= at) | (left[at] + 1 >= ends[tree + 1])).any():
            return None
        inputs, columns = np.unique(feature[at], return_inverse=True)
        thresholds, ranks = np.full((len(inputs), MOST + 1), np.inf, np.float32), np.empty(len(at), np.int64)
        order = np.argsort(columns, kind="stable")
        for own, chosen in zip(thresholds, np.split(order, np.cumsum(np.bincount(columns))), strict=False):
            found, ranks[chosen] = np.unique(threshold[at[chosen]], return_inverse=True)
            if len(found) > MOST:
                return None
            own[: len(found)] = found
        splits = np.column_stack([at - roots[tree], left[at] - roots[tree], ranks]).astype(np.uint8)
        starts = np.column_stack([np.searchsorted(at, ends), ends])
        return SmallTrees(inputs, thresholds, columns, splits, starts, values)

    def predict(self, inputs: Singles) -> Floats:
        """(rows, 1)."""
        return _add_up(
            inputs, self.inputs, self.thresholds, self.columns, self.splits, self.starts, self.values
        )


@kernel
def _add_up(
    rows: Singles,
    inputs: Ints,
    thresholds: Singles,
    columns: Ints,
    splits: Bytes,
    starts: Ints,
    values: Floats,
) -> Floats:
    out, u, byte = np.zeros(len(rows)), np.uint64, np.uint8
    ranks, at = np.zeros(len(inputs) * BLOCK, byte), np.empty(BLOCK, byte)
    for start in range(0, len(rows), BLOCK):
        sums = out[start : start + BLOCK]
        filled = u(-(-len(sums) // STRIDE) * STRIDE)
        _rank(rows[start : start + BLOCK], inputs, thresholds, ranks)
        for tree in range(len(starts) - 1):
            for row in range(filled):
                at[row] = 0
            for split in range(u(starts[tree, 0]), u(starts[tree + 1, 0])):
                node, left, rank = splits[split, NODE], splits[split, LEFT], splits[split, RANK]
                first = u(columns[split] * BLOCK)
                for row in range(filled):
                    child = byte(left + byte(ranks[first + row] > rank))
                    at[row] = child if at[row] == node else at[row]
            first = u(starts[tree, 1])
            for row in range(u(len(sums))):
                sums[row] += values[first + at[row]]
    return out.reshape(-1, 1)


@kernel
def _rank(rows: Singles, inputs: Ints, thresholds: Singles, ranks: Bytes) -> None:
    """For each column, then each row: how many thresholds lie below its value."""
    u, values = np.uint64, np.empty(len(rows), np.float32)
    for column in range(len(inputs)):
        own, found = thresholds[column], ranks[column * BLOCK :]
        for row in range(len(rows)):
            values[row], found[row] = rows[row, inputs[column]], 0
        step = (MOST + 1) // 2
        while step:
            if own[step - 1] < np.inf:
                for row in range(len(rows)):
                    found[row] += step * (own[u(found[row] + step - 1)] < values[row])
            step //= 2
