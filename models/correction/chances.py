"""Corrected chances of exceeding a value, read off a row's corrected quantiles."""

import math

import numpy as np

from giveortake.models.arrays import Floats
from giveortake.models.jit import kernel

_LOWER_HALF = (0.001, 0.005, 0.01, 0.025, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.45)
_GRID = (*_LOWER_HALF, 0.5, *(round(1 - probability, 3) for probability in reversed(_LOWER_HALF)))


def grid(calibration_rows: int) -> tuple[float, ...]:
    """The probabilities to read chances from, as far out as the calibration rows reach."""
    return tuple(each for each in _GRID if min(each, 1 - each) * calibration_rows >= 1)


@kernel
def chances_above(edges: Floats, values: Floats, under: Floats) -> Floats:
    """For each row, interpolated in log odds between its points, and continued at their overall slope.

    `values` and `under` are (rows, points): the truth stays under each value with that chance. A point whose
    chance is 0 or 1 is passed over. `edges` is (rows, thresholds), and so is the result.
    """
    out = np.empty_like(edges)
    for row in range(len(edges)):
        usable = (under[row] > 0) & (under[row] < 1)
        points, shares = np.sort(values[row][usable]), np.sort(under[row][usable])
        if not len(points) or not points[-1] > points[0]:
            for at in range(edges.shape[1]):
                out[row, at] = 1.0 if values[row, 0] > edges[row, at] else 0.0
            continue
        odds = np.log(shares / (1 - shares))
        for at in range(edges.shape[1]):
            right = np.searchsorted(points, edges[row, at], side="right")
            near = max(right - 1, 0)
            first, last = (right - 1, right) if 0 < right < len(points) else (0, len(points) - 1)
            slope = (odds[last] - odds[first]) / (points[last] - points[first])
            out[row, at] = 1 / (1 + math.exp(odds[near] + slope * (edges[row, at] - points[near])))
    return out
