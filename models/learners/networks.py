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
    below, above = np.empty(sizes.max(), F), np.empty(sizes.max(), F)
    one = np.uint64(1)
    for network in range(len(weights)):
        w = weights[network]
        for row in range(len(inputs)):
            for i in range(sizes[0]):
                below[i] = inputs[row, i]
            at = np.uint64(0)  # unsigned indices spare the check for negative ones, which blocks vectorising
            for layer in range(len(sizes) - 2):
                fan, width = np.uint64(sizes[layer]), np.uint64(sizes[layer + 1])
                for j in range(width):
                    above[j] = w[at + fan * width + j]
                for i in range(fan):
                    x, start = below[i], at + i * width
                    for j in range(width):
                        above[j] += x * w[start + j]
                for j in range(width):
                    below[j] = _tanh(above[j])
                at += (fan + one) * width
            fan = np.uint64(sizes[-2])
            total = np.float64(w[at + fan])
            for i in range(fan):
                total += below[i] * w[at + i]
            for i in range(skips.shape[1]):
                total += inputs[row, i] * skips[network, i]
            out[row, network] = total
    return out
