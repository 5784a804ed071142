"""A row's profile: the quantiles of its error, in units of its scale.

Most quantiles keep their distance from the centre. But where a target is bounded or has common values, they
stay at a fixed value, or at an anchor such as the highest price that the row's product has had. So a leaf
may measure each side's quantiles from one of those references instead."""

import numpy as np

from giveortake.models.arrays import Floats
from giveortake.models.jit import kernel
from giveortake.models.table.committee import CENTRE
from giveortake.models.table.intervals.contract import ABOVE, BELOW, RowEstimates

# The normal scores of a profile's quantiles: 1, 5, 16, 50, 84, 95 and 99%.
KNOTS = (-2.326, -1.645, -1.0, 0.0, 1.0, 1.645, 2.326)
MEDIAN = KNOTS.index(0.0)
# The columns of the references.
FIXED, ANCHOR_BELOW, ANCHOR_ABOVE = range(3)
# After its quantiles, a leaf may hold for each side the share of the fixed value, and that of the anchor.
SHARES = 2


def references(rows: RowEstimates, grain: float, anchors: tuple[int, ...]) -> Floats:
    """(rows, 3), in a profile's units. `anchors` are the error features that hold the two anchors, if any."""
    found, units = np.zeros((len(rows.scale), 3)), rows.scale + grain
    found[:, FIXED] = -rows.clues[:, CENTRE] / units
    for at, feature in enumerate(anchors):
        found[:, ANCHOR_BELOW + at] = np.sinh(rows.clues[:, feature]) * rows.scale / units
    return found


@kernel
def from_references(outputs: Floats, references: Floats) -> Floats:
    """Rising quantiles, from leaves that hold quantiles and shares."""
    profile = np.empty((len(outputs), len(KNOTS)))
    for row in range(len(outputs)):
        for k in range(len(KNOTS)):
            value = outputs[row, k]
            if k != MEDIAN:
                side = int(k > MEDIAN)
                shares = len(KNOTS) + SHARES * side
                value += outputs[row, shares] * references[row, FIXED]
                value += outputs[row, shares + 1] * references[row, ANCHOR_BELOW + side]
            at = k
            while at and profile[row, at - 1] > value:
                profile[row, at] = profile[row, at - 1]
                at -= 1
            profile[row, at] = value
    return profile


@kernel
def add_doubt(profile: Floats, doubt: Floats, units: Floats) -> None:
    """A row's doubt is one more error, independent of the usual one, so their squares add up."""
    for row in range(len(profile)):
        if doubt[row, BELOW] + doubt[row, ABOVE]:
            median = profile[row, MEDIAN]
            for k in range(len(KNOTS)):
                size = doubt[row, BELOW if k < MEDIAN else ABOVE] / units[row]
                profile[row, k] = median + np.sign(KNOTS[k]) * np.hypot(
                    profile[row, k] - median, KNOTS[k] * size
                )
