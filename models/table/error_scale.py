"""How large a row's error is likely to be, and with that its mean in the user's units."""

from dataclasses import dataclass

import numpy as np

from giveortake.models.arrays import Floats, Singles
from giveortake.models.bundle.stored import stored
from giveortake.models.jit import kernel
from giveortake.models.table.target import Warp, unwarp


@stored("difficulty")
@dataclass(frozen=True)
class ErrorScale:
    """A row's mean absolute error on the warped scale: log-linear in its clues."""

    terms: Floats  # (3, clues): the slope, and the lowest and highest value that it applies to
    intercept: float
    least: float
    most: float

    def scale(self, clues: Singles) -> Floats:
        return _scale(clues, self.terms, self.intercept, self.least, self.most)


@stored("smearing")
@dataclass(frozen=True)
class Smearing:
    """Undoing a warp turns a mean into something like a median. The average of two points, `reach`
    scales to each side, is a mean again."""

    warp: Warp
    shift: float
    reach: float
    floor: float
    cap: float

    def apply(self, centres: Floats, scales: Floats, spreads: Floats) -> tuple[Floats, Floats]:
        """The estimates, and the squares of `spreads`, both in the user's units."""
        return _smear(centres, scales, spreads, self.warp.terms, self.shift, self.reach, self.floor, self.cap)


@kernel
def _scale(clues: Singles, terms: Floats, intercept: float, least: float, most: float) -> Floats:
    if terms.shape != (3, clues.shape[1]):
        raise ValueError("The clues do not fit the difficulty model.")
    out = np.empty(len(clues))
    for row in range(len(clues)):
        total = intercept
        for j in range(clues.shape[1]):
            total += terms[0, j] * min(max(clues[row, j], terms[1, j]), terms[2, j])
        out[row] = min(max(np.exp(total), least), most)
    return out


@kernel
def _smear(
    centres: Floats,
    scales: Floats,
    spreads: Floats,
    warp: Floats,
    shift: float,
    reach: float,
    floor: float,
    cap: float,
) -> tuple[Floats, Floats]:
    estimates, variances = np.empty(len(centres)), np.empty(len(centres))
    for row in range(len(centres)):
        middle, side = centres[row] + shift * scales[row], reach * scales[row]
        below, above = unwarp(middle - side, warp), unwarp(middle + side, warp)
        estimates[row] = min(max((below + above) / 2, floor), cap)
        variances[row] = (unwarp(middle + side + min(spreads[row], 1.0), warp) - above) ** 2
    return estimates, variances
