"""Trees of any origin as flat arrays, and the one kernel that walks them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from giveortake.models.arrays import Floats, Ints, Singles
from giveortake.models.bundle.stored import stored
from giveortake.models.jit import kernel
from giveortake.models.learners.small_trees import SmallTrees

Nodes = NDArray[np.uint32]

# The columns of a node. The right child follows the left one; a leaf is its own left child.
FEATURE, THRESHOLD, LEFT, LEAF = range(4)
# Walks that go down together, so that the processor overlaps their steps.
LANES = 64
# From this many rows and trees, trying each split on all rows is quicker than walking.
MANY_ROWS, MANY_TREES = 48, 24


@stored("trees")
@dataclass(frozen=True)
class Trees:
    """A sum of trees. A leaf holds a value per output, and may add a linear model to the first."""

    nodes: Nodes  # (nodes, 4); the threshold is a float32's bits
    roots: Ints  # (trees, 2): first node, depth
    values: Singles  # (leaves, outputs)
    slopes: Singles  # (leaves, inputs or 0)
    inputs: int

    def __post_init__(self) -> None:
        # The kernel checks no index, so arrays read from a file are checked here.
        last = self.nodes[:, LEFT] + np.isfinite(self.nodes[:, THRESHOLD].view(np.float32)).astype(np.int64)
        if (
            max(last.max(), self.roots[:, 0].max()) >= len(self.nodes)
            or self.roots.min() < 0
            or self.nodes[:, THRESHOLD].view(np.float32).min() == -np.inf
            or self.nodes[:, FEATURE].max() >= self.inputs
            or self.nodes[:, LEAF].max() >= len(self.values)
            or self.slopes.shape not in ((len(self.values), 0), (len(self.values), self.inputs))
        ):
            raise ValueError("A tree points outside its arrays.")

    @staticmethod
    def from_nodes(
        inputs: int,
        left: ArrayLike,
        right: ArrayLike,
        feature: ArrayLike,
        threshold: ArrayLike,
        values: ArrayLike,
        slopes: ArrayLike | None = None,
    ) -> "Trees":
        """One tree, from arrays with an entry per node. Node 0 is the root, a leaf has `left` -1,
        and a row goes left when its feature is at most the threshold. Unreachable nodes are dropped."""
        lefts = np.asarray(left, np.int64)
        order, first_child, depth = _breadth_first(lefts, np.asarray(right, np.int64))
        is_leaf = lefts[order] < 0
        exact = np.where(is_leaf, np.inf, np.asarray(threshold, np.float64)[order])
        # Rounding down keeps every float32 input on the side where the float64 threshold put it.
        cut = exact.astype(np.float32)
        cut = np.where(cut > exact, np.nextafter(cut, np.float32(-np.inf)), cut)
        nodes = np.empty((len(order), 4), np.uint32)
        nodes[:, FEATURE] = np.where(is_leaf, 0, np.asarray(feature)[order])
        nodes[:, THRESHOLD] = cut.view(np.uint32)
        nodes[:, LEFT] = first_child
        nodes[:, LEAF] = np.where(is_leaf, np.cumsum(is_leaf) - 1, 0)
        leaves = order[is_leaf]
        return Trees(
            nodes,
            np.array([[0, depth]]),
            np.asarray(values)[leaves].astype(np.float32).reshape(len(leaves), -1),
            np.empty((len(leaves), 0), np.float32)
            if slopes is None
            else np.asarray(slopes, np.float32)[leaves],
            inputs,
        )

    @staticmethod
    def join(parts: Sequence["Trees"], weights: Sequence[float] | None = None) -> "Trees":
        """The weighted sum of `parts`, which all have linear leaves or all have none."""
        scales = np.ones(len(parts), np.float32) if weights is None else np.asarray(weights, np.float32)
        nodes, roots, node_count, leaf_count = [], [], 0, 0
        for part in parts:
            nodes.append(part.nodes + np.array([0, 0, node_count, leaf_count], np.uint32))
            roots.append(part.roots + np.array([node_count, 0]))
            node_count, leaf_count = node_count + len(part.nodes), leaf_count + len(part.values)
        return Trees(
            np.vstack(nodes),
            np.vstack(roots),
            np.vstack([part.values * scale for part, scale in zip(parts, scales, strict=True)]),
            np.vstack([part.slopes * scale for part, scale in zip(parts, scales, strict=True)]),
            parts[0].inputs,
        )

    def widened(self, columns: Ints, inputs: int) -> "Trees":
        """Trees grown on these columns of a matrix, as trees on the whole matrix."""
        nodes = self.nodes.copy()
        nodes[:, FEATURE] = columns[nodes[:, FEATURE]]
        slopes = self.slopes
        if slopes.shape[1]:
            slopes = np.zeros((len(slopes), inputs), np.float32)
            slopes[:, columns] = self.slopes
        return Trees(nodes, self.roots, self.values, slopes, inputs)

    def predict(self, inputs: Singles) -> Floats:
        """(rows, inputs) to (rows, outputs)."""
        if inputs.shape[1] != self.inputs:
            raise ValueError(f"Expected {self.inputs} inputs, got {inputs.shape[1]}.")
        inputs = np.ascontiguousarray(inputs)
        if len(inputs) >= MANY_ROWS and self._small:
            return self._small.predict(inputs)
        return _walk(inputs, self.nodes, self.roots, self.values, self.slopes)

    @cached_property
    def _small(self) -> SmallTrees | None:
        if len(self.roots) < MANY_TREES or self.values.shape[1] > 1 or self.slopes.shape[1]:
            return None
        feature, _, left, leaf = self.nodes.T.astype(np.int64)
        threshold, values = self.nodes[:, THRESHOLD].view(np.float32), self.values[leaf, 0].astype(np.float64)
        return SmallTrees.of(self.roots[:, 0], left, feature, threshold, values)


@kernel
def _breadth_first(left: Ints, right: Ints) -> tuple[Ints, Ints, int]:
    """The old index of each new node, its left child's new index, and the tree's depth."""
    order = np.zeros(len(left), np.int64)
    first_child, depth = np.arange(len(left)), np.zeros(len(left), np.int64)
    at, count = 0, 1
    while at < count:
        if left[order[at]] >= 0:
            order[count], order[count + 1] = left[order[at]], right[order[at]]
            depth[count] = depth[count + 1] = depth[at] + 1
            first_child[at] = count
            count += 2
        at += 1
    return order[:count], first_child[:count], depth[count - 1]


@kernel
def _walk(inputs: Singles, nodes: Nodes, roots: Ints, values: Singles, slopes: Singles) -> Floats:
    out = np.zeros((len(inputs), values.shape[1]))
    words = nodes.reshape(-1)
    cuts = words.view(np.float32)
    cells = inputs.reshape(-1)
    # A lane is one row in one tree. Few rows take several trees at once, to fill the lanes.
    at, origin = np.empty(LANES, np.uint64), np.empty(LANES, np.uint64)
    u = np.uint64
    for start in range(0, len(inputs), LANES):
        sums = out[start : start + LANES]
        rows, together = len(sums), LANES // len(sums)
        for lane in range(rows * together):
            origin[lane] = (start + lane % rows) * inputs.shape[1]
        for first in range(0, len(roots), together):
            trees, depth = min(together, len(roots) - first), 0
            for tree in range(trees):
                at[tree * rows : (tree + 1) * rows] = 4 * roots[first + tree, 0]
                depth = max(depth, roots[first + tree, 1])
            for _ in range(depth):
                for lane in range(u(trees * rows)):
                    node = at[lane]
                    goes_right = cells[origin[lane] + words[node]] > cuts[node + u(THRESHOLD)]
                    at[lane] = u(4) * (u(words[node + u(LEFT)]) + u(goes_right))
            for tree in range(trees):
                lanes = u(tree * rows)
                if values.shape[1] == 1:
                    for row in range(u(rows)):
                        sums[row, 0] += values[words[at[lanes + row] + u(LEAF)], 0]
                else:
                    for row in range(u(rows)):
                        leaf = words[at[lanes + row] + u(LEAF)]
                        for output in range(values.shape[1]):
                            sums[row, output] += values[leaf, output]
                if slopes.shape[1]:
                    for row in range(u(rows)):
                        leaf, total = words[at[lanes + row] + u(LEAF)], 0.0
                        for i in range(u(slopes.shape[1])):
                            total += slopes[leaf, i] * cells[origin[row] + i]
                        sums[row, 0] += total
    return out
