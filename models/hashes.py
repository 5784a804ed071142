"""Numbering 64-bit hashes, and finding them again."""

import numpy as np
from numpy.typing import NDArray

from giveortake.models.arrays import Ints
from giveortake.models.jit import kernel

Hashes = NDArray[np.uint64]
Indices = NDArray[np.int32]

# The index of what is not there.
NONE = -1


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
def find_hashes(wanted: Hashes, hashes: Hashes, table: Indices) -> Indices:
    """Where each wanted hash first appears among `hashes`, by their table from `number_hashes`."""
    out, mask = np.empty(len(wanted), np.int32), np.uint64(len(table) - 1)
    for at in range(len(wanted)):
        slot = wanted[at] & mask
        while table[slot] != NONE and hashes[table[slot]] != wanted[at]:
            slot = (slot + np.uint64(1)) & mask
        out[at] = table[slot]
    return out
