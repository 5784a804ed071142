"""The training rows that share a key with a new row, and lie just before and after it along a number:
a shop's other weeks, or the other flights of that airport and day."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from giveortake.models.arrays import Floats, Ints, Singles
from giveortake.models.bundle.stored import stored
from giveortake.models.hashes import Indices
from giveortake.models.jit import kernel

# The outputs. The first five are corrections to the additive model's prediction:
#   LINE, the target on the line between the two nearest rows; BEND, what their slopes add to that;
#   RESIDUAL, the residual on that line; NEAR and FAR, the mean residual in two windows.
# Then the nearest targets, the distances to them, and how much neighbouring targets differ.
LINE, BEND, RESIDUAL, NEAR, FAR, BEFORE, AFTER, GAP_BEFORE, GAP_AFTER, ROUGHNESS, OUTPUTS = range(11)
CORRECTIONS = 5
# Rows on each side.
NEAR_ROWS, FAR_ROWS = 4, 20
# Stands for the logarithm of a distance where there is no neighbour.
NO_GAP = 12.0
# A slope is followed for this many times the distance that it was measured over.
REACH = 2.0


@stored("neighbours")
@dataclass(frozen=True)
class Neighbours:
    """Rows sorted by level and then by position."""

    key: int
    feature: int  # that gives the position
    unit: float  # a usual distance between neighbours
    first_level: int
    starts: Ints  # (levels + 1,): each level's first row
    positions: Floats
    targets: Singles  # warped
    residuals: Singles

    def __post_init__(self) -> None:
        if (
            not self.starts[-1] == len(self.positions) == len(self.targets) == len(self.residuals)
            or min(self.starts[0], self.key, self.feature, np.diff(self.starts).min(initial=0)) < 0
        ):
            raise ValueError("The neighbours point outside their arrays.")

    @cached_property
    def _running(self) -> Floats:
        return np.append(0.0, np.cumsum(self.residuals, dtype=np.float64))

    def describe(self, levels: Indices, positions: Floats, additive: Floats) -> Floats:
        """(rows, OUTPUTS)."""
        return _describe(
            levels - np.int32(self.first_level),
            np.ascontiguousarray(positions),
            np.ascontiguousarray(additive),
            self.unit,
            self.starts,
            self.positions,
            self.targets,
            self.residuals,
            self._running,
        )


@kernel
def _describe(
    levels: Indices,
    wanted: Floats,
    additive: Floats,
    unit: float,
    starts: Ints,
    positions: Floats,
    targets: Singles,
    residuals: Singles,
    running: Floats,
) -> Floats:
    out = np.zeros((len(levels), OUTPUTS))
    for row in range(len(levels)):
        out[row, GAP_BEFORE] = out[row, GAP_AFTER] = NO_GAP
        out[row, ROUGHNESS] = 1.0
        level, x = levels[row], wanted[row]
        if not 0 <= level < len(starts) - 1 or starts[level] == starts[level + 1] or np.isnan(x):
            continue
        start, end = starts[level], starts[level + 1]
        split = _middle(positions, start, end, x)
        before, after = max(split - 1, start), min(split, end - 1)
        span = positions[after] - positions[before]
        share = (x - positions[before]) / span if span else 0.5
        line = targets[before] + share * (targets[after] - targets[before])
        out[row, LINE] = line - additive[row]
        out[row, RESIDUAL] = residuals[before] + share * (residuals[after] - residuals[before])
        out[row, BEFORE], out[row, AFTER] = targets[before] - line, targets[after] - line
        for side in (-1, 1):
            near, gap = (split - 1, GAP_BEFORE) if side < 0 else (split, GAP_AFTER)
            if start <= near < end:
                distance, further = abs(x - positions[near]), near + side
                out[row, gap] = min(np.log1p(distance / unit), NO_GAP)
                if start <= further < end and positions[further] != positions[near]:
                    run = abs(positions[further] - positions[near])
                    followed = targets[near] + (targets[near] - targets[further]) * min(distance / run, REACH)
                    # Between two rows, these weights give about the cubic through all four.
                    weight = 1.0 if before == after else (share if side > 0 else 1 - share) / 3
                    out[row, BEND] += weight * (followed - line)
        for output in (NEAR, FAR):
            rows = NEAR_ROWS if output == NEAR else FAR_ROWS
            low, high = max(split - rows, start), min(split + rows, end)
            out[row, output] = (running[high] - running[low]) / (high - low + 1)
        low, high, total = max(split - NEAR_ROWS, start), min(split + NEAR_ROWS, end), 0.0
        for at in range(low + 1, high):
            total += abs(targets[at] - targets[at - 1])
        if high - low > 1:
            out[row, ROUGHNESS] = np.sqrt(total / (high - low - 1))
    return out


@kernel
def _middle(positions: Floats, start: int, end: int, x: float) -> int:
    """Where `x` belongs among sorted positions: in the middle of any that equal it."""
    low, high = start, end
    while low < high:
        at = (low + high) // 2
        low, high = (at + 1, high) if positions[at] < x else (low, at)
    first, high = low, end if low < end and positions[low] == x else low
    while low < high:
        at = (low + high) // 2
        low, high = (at + 1, high) if positions[at] <= x else (low, at)
    return (first + low) // 2
