"""Feed-forward networks of one shape, and the kernel that runs them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from giveortake.models.arrays import Floats, Ints, Singles
from giveortake.models.bundle.stored import stored
from giveortake.models.jit import kernel

F = np.float32
# Past this point the rational form below would exceed 1.
TANH_REACH = F(7.6)
# Rows are run side by side, this many at a time, so that every inner loop vectorises.
BLOCK = 64


def weight_count(sizes: Sequence[int]) -> int:
    return sum((inputs + 1) * outputs for inputs, outputs in pairwise(sizes))


@stored("networks")
@dataclass(frozen=True)
class Networks:
    """Tanh layers, then one linear output."""

    sizes: Ints  # inputs, each hidden layer's nodes, 1
    weights: Singles  # (networks, weights): each layer as (inputs + 1, outputs), biases last
    skips: Singles  # (networks, inputs or 0): straight from the inputs to the output

    def __post_init__(self) -> None:
        count = len(self.weights)
        if (
            self.sizes.min() < 1
            or self.weights.shape != (count, weight_count(self.sizes.tolist()))
            or self.skips.shape not in ((count, 0), (count, self.sizes[0]))
        ):
            raise ValueError(f"Weights of shape {self.weights.shape} do not fit layers of {self.sizes}.")

    @staticmethod
    def join(parts: Sequence["Networks"]) -> "Networks":
        weights, skips = np.vstack([p.weights for p in parts]), np.vstack([p.skips for p in parts])
        return Networks(parts[0].sizes, weights, skips)

    def predict(self, inputs: Singles) -> Floats:
        """(rows, inputs) to (rows, networks). A row's answer does not depend on its batch."""
        return _run(inputs, self.sizes, self.weights, self.skips)


@kernel
def _tanh(value: np.float32) -> np.float32:
    """Lambert's continued fraction, to float32 precision. Unlike the C library's tanh, it vectorises."""
    x = min(max(value, -TANH_REACH), TANH_REACH)
    s = x * x
    top = ((((s + F(2145)) * s + F(675675)) * s + F(64324260)) * s + F(1964187225)) * s + F(13749310575)
    bottom = (((F(66) * s + F(45045)) * s + F(7567560)) * s + F(413513100)) * s + F(6547290750)
    return F(x * top / (bottom * s + F(13749310575)))


@kernel
def _run(inputs: Singles, sizes: Ints, weights: Singles, skips: Singles) -> Floats:
    if inputs.shape[1] != sizes[0]:
        raise ValueError("The inputs do not fit the networks.")
    out = np.empty((len(inputs), len(weights)))
    most = min(BLOCK, len(inputs))
    given, hidden = np.empty((sizes[0], most), F), np.empty((2, sizes[1:].max(), most), F)
    totals = np.empty(most)
    for start in range(0, len(inputs), BLOCK):
        # Unsigned indices spare the check for negative ones, which blocks vectorising.
        first, rows = np.uint64(start), np.uint64(min(BLOCK, len(inputs) - start))
        for row in range(rows):
            for i in range(sizes[0]):
                given[i, row] = inputs[first + row, i]
        for network in range(len(weights)):
            w, below, at = weights[network], given, 0
            for layer in range(len(sizes) - 2):
                fan, width, above = sizes[layer], sizes[layer + 1], hidden[layer % 2]
                for j in range(width):
                    for row in range(rows):
                        above[j, row] = w[at + fan * width + j]
                    for i in range(fan):
                        weight = w[at + i * width + j]
                        for row in range(rows):
                            above[j, row] += weight * below[i, row]
                    for row in range(rows):
                        above[j, row] = _tanh(above[j, row])
                below, at = above, at + (fan + 1) * width
            totals[:] = w[at + sizes[-2]]
            for i in range(sizes[-2]):
                weight = w[at + i]
                for row in range(rows):
                    totals[row] += weight * below[i, row]
            for i in range(skips.shape[1]):
                weight = skips[network, i]
                for row in range(rows):
                    totals[row] += weight * given[i, row]
            for row in range(rows):
                out[first + row, network] = totals[row]
    return out
