"""Keys group the rows: by one id, by several crossed, or by the cell of a grid. Each group is a level."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from giveortake.models.arrays import Floats, Ints
from giveortake.models.bundle.stored import stored
from giveortake.models.hashes import Hashes, Indices, find_hashes, number_hashes
from giveortake.models.jit import kernel

# A key takes a feature's exact value if its WIDTH is 0; else the cell of that width, counted from ORIGIN.
WIDTH, ORIGIN = range(2)


@stored("keys")
@dataclass(frozen=True)
class Keys:
    features: Ints  # (keys, places): filled up with NONE
    cells: Floats  # (keys, places, 2)
    hashes: Hashes  # (levels,): of all keys, one key after another

    def __post_init__(self) -> None:
        if self.cells.shape != (*self.features.shape, 2):
            raise ValueError("The keys do not fit their cells.")

    @cached_property
    def _table(self) -> Indices:
        return number_hashes(self.hashes)[1]

    def levels(self, features: Floats) -> Indices:
        """(keys, rows): NONE for a level that is not known."""
        wanted = hash_keys(features, self.features, self.cells)
        return find_hashes(wanted.ravel(), self.hashes, self._table).reshape(wanted.shape)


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
