"""Finding the values that leap away from their series, and that the next value does not bear out."""

import numpy as np

from giveortake.models.arrays import Flags, Floats, Ints
from giveortake.models.jit import kernel

# A leap is this many times the largest move that its series has made, over at least this many values.
LEAP, FEWEST_VALUES = 5.0, 8


@kernel
def take_out_leaps(values: Floats, offsets: Ints, is_new: Flags) -> tuple[Ints, Floats]:
    """The cells of the new values that leap, and each series' largest move without them.

    The value before a leap is written in its place. A leap stays if the next value is nearer to it than
    to the one before.
    """
    is_leap, largest = np.zeros(len(values), np.bool_), np.zeros(len(offsets) - 1)
    for series in range(len(largest)):
        known = offsets[series] + np.flatnonzero(~np.isnan(values[offsets[series] : offsets[series + 1]]))
        for at in range(1, len(known)):
            before, value = values[known[at - 1]], values[known[at]]
            after = values[known[at + 1]] if at + 1 < len(known) else before
            leaps = is_new[known[at]] and at >= FEWEST_VALUES and abs(value - before) > LEAP * largest[series]
            if leaps and abs(after - before) < abs(after - value):
                is_leap[known[at]], values[known[at]] = True, before
            else:
                largest[series] = max(largest[series], abs(value - before))
    return np.flatnonzero(is_leap), largest
