"""K-means clusters of rows, and which one a row belongs to."""

from dataclasses import dataclass

import numpy as np

from giveortake.models.arrays import Flags, Floats, Ints, Singles
from giveortake.models.bundle.stored import stored
from giveortake.models.jit import kernel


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
    nearest, distances = np.empty(len(clues), np.int64), np.empty(len(clues))
    squares = np.empty(centres.shape[1])
    for row in range(len(clues)):
        squares[:] = 0
        for axis in range(len(columns)):
            position = clues[row, columns[axis]] * stretch[axis]
            for k in range(len(squares)):
                squares[k] += (centres[axis, k] - position) ** 2
        best, least = 0, squares[0]
        for k in range(1, len(squares)):
            if squares[k] < least:
                best, least = k, squares[k]
        nearest[row], distances[row] = best, np.sqrt(least)
    return nearest, distances


@kernel
def _flag(distances: Floats, radius: float, unfamiliar: Flags) -> int:
    first = -1
    for row in range(len(distances) - 1, -1, -1):
        if distances[row] > radius and not unfamiliar[row]:
            unfamiliar[row], first = True, row
    return first
