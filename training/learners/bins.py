"""Inputs as bin numbers, between which trees look for splits."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from giveortake.models.arrays import Singles
from giveortake.models.jit import kernel

Codes = NDArray[np.uint8]

# An input with at most this many values loses nothing by binning.
BINS = 256
BINNING_ROWS = 50_000


@dataclass(frozen=True)
class Binned:
    codes: Codes  # (rows, inputs)
    edges: Singles  # (inputs, BINS): the highest value of each bin, and infinite from the last bin on


def bin_inputs(inputs: Singles, bins: int = BINS) -> Binned:
    """Up to `bins` bins an input, with about equal counts. An edge lies midway between two values."""
    sample = inputs
    if len(inputs) > (most := BINNING_ROWS * bins // BINS):
        sample = inputs[np.random.default_rng(0).integers(len(inputs), size=most)]
    edges = np.full((inputs.shape[1], BINS), np.inf, np.float32)
    for own, ordered in zip(edges, np.sort(np.ascontiguousarray(sample.T)), strict=True):
        steps = np.flatnonzero(ordered[1:] > ordered[:-1])
        if len(steps) >= bins:
            wanted = np.searchsorted(steps, np.arange(1, bins) * len(ordered) // bins)
            steps = steps[np.unique(wanted.clip(max=len(steps) - 1))]
        below, above = ordered[steps], ordered[steps + 1]
        middles = below / 2 + above / 2
        own[: len(steps)] = np.where(middles < above, middles, below)
    return Binned(_search_bins(inputs, edges), edges)


@kernel
def _search_bins(inputs: Singles, edges: Singles) -> Codes:
    """A binary search without branches, for all of a row's inputs at once."""
    codes = np.zeros(inputs.shape, np.uint8)
    for row in range(len(inputs)):
        step = BINS // 2
        while step:
            for i in range(len(edges)):
                codes[row, i] += step * (edges[i, np.uint64(codes[row, i] + step - 1)] < inputs[row, i])
            step //= 2
    return codes
