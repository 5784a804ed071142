"""K-means clusters of rows, and which one a row belongs to."""

from dataclasses import dataclass

import numpy as np

from giveortake.models.arrays import Flags, Floats, Ints, Singles
from giveortake.models.bundle.stored import stored
from giveortake.models.jit import kernel

# Rows are measured side by side, this many at a time, so that the inner loops vectorise.
BLOCK = 256


@stored("clusters")
@dataclass(frozen=True)
class Clusters:
    columns: Ints  # the clues that serve as coordinates
    stretch: Floats  # a factor for each
    centres: Floats  # (coordinates, clusters)
    radius: float  # a row further than this from every centre is unlike any training row

    def __post_init__(self) -> None:
        if (
            not len(self.columns) == len(self.stretch) == len(self.centres)
            or self.columns.min() < 0
            or not self.count
        ):
            raise ValueError("The cluster centres do not fit their coordinates.")

    @property
    def count(self) -> int:
        return int(self.centres.shape[1])

    def assign(self, clues: Singles) -> tuple[Ints, Floats]:
        """Each row's nearest centre, and its distance."""
        return _nearest(clues, self.columns, self.stretch, self.centres)

    def flag_strays(self, distances: Floats, unfamiliar: Flags) -> int:
        """Flag the rows past the radius. Returns the first that was not flagged already, or -1."""
        return _flag(distances, self.radius, unfamiliar)


@kernel
def _nearest(clues: Singles, columns: Ints, stretch: Floats, centres: Floats) -> tuple[Ints, Floats]:
    if columns.max() >= clues.shape[1]:
        raise ValueError("The clues do not fit the clusters.")
    nearest, distances = np.zeros(len(clues), np.int64), np.full(len(clues), np.inf)
    most = min(BLOCK, len(clues))
    positions, squares = np.empty((len(columns), most)), np.empty(most)
    for start in range(0, len(clues), BLOCK):
        best, least = nearest[start : start + BLOCK], distances[start : start + BLOCK]
        rows = np.uint64(len(best))  # Unsigned indices spare the check for negative ones.
        for row in range(len(best)):
            for axis in range(len(columns)):
                positions[axis, row] = clues[start + row, columns[axis]] * stretch[axis]
        for k in range(centres.shape[1]):
            for row in range(rows):
                squares[row] = 0
            for axis in range(len(columns)):
                centre = centres[axis, k]
                for row in range(rows):
                    squares[row] += (centre - positions[axis, row]) ** 2
            for row in range(rows):
                best[row] = k if squares[row] < least[row] else best[row]
                least[row] = min(least[row], squares[row])
    return nearest, np.sqrt(distances)


@kernel
def _flag(distances: Floats, radius: float, unfamiliar: Flags) -> int:
    first = -1
    for row in range(len(distances) - 1, -1, -1):
        if distances[row] > radius and not unfamiliar[row]:
            unfamiliar[row], first = True, row
    return first
