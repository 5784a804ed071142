"""A forest of deep trees at eight bytes a node, so that it stays in the processor's cache."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from giveortake.models.arrays import Floats, Ints, Singles
from giveortake.models.bundle.stored import stored
from giveortake.models.jit import kernel

Nodes = NDArray[np.uint16]

# A node is four 16-bit words. The first two are a float32: a split's threshold, or a leaf's mean.
# FEATURE is a split's input, or a leaf's standard deviation in units of `spread_unit`.
# STEP is the distance to the left child, which the right one follows; a leaf's is 0.
FEATURE, STEP = 2, 3
LARGEST_WORD = 2**16 - 1
# Walks that go down together, so that the processor overlaps their steps.
WALKS = 256


@stored("forest")
@dataclass(frozen=True)
class Forest:
    nodes: Nodes  # (nodes, 4)
    roots: Ints  # (trees,)
    spread_unit: float
    inputs: int
    # (added inputs, leading inputs): the trees also split on these weighted sums, numbered after the inputs.
    sums: Singles | None = None

    def __post_init__(self) -> None:
        # The kernel checks no index, so arrays read from a file are checked here.
        splits = np.flatnonzero(self.nodes[:, STEP])
        added, leading = (0, 0) if self.sums is None else self.sums.shape
        if (
            self.nodes.shape[1] != 4
            or not 0 <= self.roots.min() <= self.roots.max() < len(self.nodes)
            or (splits + self.nodes[splits, STEP] + 1 >= len(self.nodes)).any()
            or self.nodes[splits, FEATURE].max(initial=0) >= self.inputs + added
            or leading > self.inputs
        ):
            raise ValueError("A tree points outside its arrays.")

    def predict(self, inputs: Singles) -> Floats:
        """(rows, 3): the means of y, y^2 and y^3 over the leaves that a row lands in."""
        if inputs.shape[1] != self.inputs:
            raise ValueError(f"Expected {self.inputs} inputs, got {inputs.shape[1]}.")
        inputs = np.ascontiguousarray(inputs)
        if self.sums is not None:
            inputs = with_sums(inputs, self.sums)
        return _walk(inputs, self.nodes, self.roots, self.spread_unit)


@kernel
def with_sums(inputs: Singles, sums: Singles) -> Singles:
    """Not a matrix product, whose rounding could depend on the number of rows."""
    width = inputs.shape[1]
    out = np.empty((len(inputs), width + len(sums)), np.float32)
    for row in range(len(inputs)):
        for j in range(width):
            out[row, j] = inputs[row, j]
        for added in range(len(sums)):
            total = np.float32(0)
            for j in range(sums.shape[1]):
                total += sums[added, j] * inputs[row, j]
            out[row, width + added] = total
    return out


@kernel
def _walk(inputs: Singles, nodes: Nodes, roots: Ints, spread_unit: float) -> Floats:
    """Tree by tree, so that one tree is read for all rows. A few rows walk several trees at once."""
    out, u = np.zeros((len(inputs), 3)), np.uint64
    words, cells = nodes.reshape(-1), inputs.reshape(-1)
    numbers = words.view(np.float32)
    at, origins, rows = np.empty(WALKS, np.uint32), np.empty(WALKS, u), np.empty(WALKS, u)
    walking, tree, row = np.empty(WALKS, np.uint32), 0, 0
    for first in range(0, len(roots) * len(inputs), WALKS):
        walks = min(WALKS, len(roots) * len(inputs) - first)
        for walk in range(walks):
            at[walk], origins[walk], rows[walk], walking[walk] = roots[tree], row * inputs.shape[1], row, walk
            tree, row = (tree + 1, 0) if row + 1 == len(inputs) else (tree, row + 1)
        count = u(walks)
        while count:
            # Leaves lie at very different depths, so a walk that has ended leaves the list.
            going_on = u(0)
            for place in range(count):
                walk = walking[place]
                node = u(at[walk])
                step = u(words[u(4) * node + u(STEP)])
                # Multiplying by this keeps a leaf in place without a branch, which would be mispredicted.
                is_split = u(step > 0)
                value = cells[origins[walk] + is_split * u(words[u(4) * node + u(FEATURE)])]
                at[walk] = node + step + (is_split & u(value > numbers[u(2) * node]))
                walking[going_on] = walk
                going_on += is_split
            count = going_on
        for walk in range(walks):
            mean = np.float64(numbers[u(2) * at[walk]])
            variance = (spread_unit * words[u(4) * at[walk] + u(FEATURE)]) ** 2
            out[rows[walk], 0] += mean
            out[rows[walk], 1] += mean * mean + variance
            out[rows[walk], 2] += mean * (mean * mean + 3 * variance)  # as if the leaf were symmetric
    return out / len(roots)
