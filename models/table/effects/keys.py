"""Keys group the rows: by one id, by several crossed, or by the cell of a grid. Each group is a level."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from giveortake.models.arrays import Floats, Ints
from giveortake.models.bundle.stored import stored
from giveortake.models.jit import kernel

Hashes = NDArray[np.uint64]
Indices = NDArray[np.int32]

# Fills the places of a key with fewer features than the longest, and stands for a level that is not known.
NONE = -1
# A key takes a feature's exact value if its WIDTH is 0; else the cell of that width, counted from ORIGIN.
WIDTH, ORIGIN = range(2)


@stored("keys")
@dataclass(frozen=True)
class Keys:
    features: Ints  # (keys, places)
    cells: Floats  # (keys, places, 2)
    hashes: Hashes  # (levels,): of all keys, one key after another

    def __post_init__(self) -> None:
        if self.cells.shape != (*self.features.shape, 2):
            raise ValueError("The keys do not fit their cells.")

    @cached_property
    def _table(self) -> Indices:
        return number_hashes(self.hashes)[1]

    def levels(self, features: Floats) -> Indices:
        """(keys, rows)."""
        return _find(hash_keys(features, self.features, self.cells), self.hashes, self._table)


@kernel
def hash_keys(features: Floats, chosen: Ints, cells: Floats) -> Hashes:
    """(keys, rows). A missing value is a value like any other."""
    if chosen.size and chosen.max() >= features.shape[1]:
        raise ValueError("The features do not fit the keys.")
    out, u = np.empty((len(chosen), len(features)), np.uint64), np.uint64
    for row in range(len(features)):
        for key in range(len(chosen)):
            mixed = u(key + 1) * u(0x9E3779B97F4A7C15)
            for place in range(chosen.shape[1]):
                if chosen[key, place] < 0:
                    break
                value = features[row, chosen[key, place]]
                if cells[key, place, WIDTH]:
                    value = np.floor((value - cells[key, place, ORIGIN]) / cells[key, place, WIDTH])
                # Adding zero makes -0 into 0, and NaN has many patterns of bits.
                mixed ^= np.float64(np.inf if np.isnan(value) else value + 0.0).view(u)
                mixed = (mixed ^ (mixed >> u(30))) * u(0xBF58476D1CE4E5B9)
                mixed = (mixed ^ (mixed >> u(27))) * u(0x94D049BB133111EB)
                mixed ^= mixed >> u(31)
            out[key, row] = mixed
    return out


@kernel
def number_hashes(hashes: Hashes) -> tuple[Ints, Indices]:
    """Number the distinct hashes in order of appearance. Returns each one's number, and a table with
    open addressing that holds where each first appears."""
    size = 2
    while size < 2 * len(hashes):
        size *= 2
    table, numbers, count = np.full(size, NONE, np.int32), np.empty(len(hashes), np.int64), 0
    mask = np.uint64(size - 1)
    for at in range(len(hashes)):
        slot = hashes[at] & mask
        while table[slot] != NONE and hashes[table[slot]] != hashes[at]:
            slot = (slot + np.uint64(1)) & mask
        if table[slot] == NONE:
            table[slot], numbers[at] = at, count
            count += 1
        else:
            numbers[at] = numbers[table[slot]]
    return numbers, table


@kernel
def _find(wanted: Hashes, hashes: Hashes, table: Indices) -> Indices:
    out, mask = np.empty(wanted.shape, np.int32), np.uint64(len(table) - 1)
    for key in range(len(wanted)):
        for row in range(wanted.shape[1]):
            slot = wanted[key, row] & mask
            while table[slot] != NONE and hashes[table[slot]] != wanted[key, row]:
                slot = (slot + np.uint64(1)) & mask
            out[key, row] = table[slot]
    return out
