"""Trees are flat where the rows run out. There, the slope that the model has further in is followed."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from giveortake.models.arrays import Floats
from giveortake.models.bundle.stored import stored
from giveortake.models.jit import kernel
from giveortake.models.table.intervals.contract import RowEstimates
from giveortake.models.table.target import Warp

# The estimate follows a slope for this many times the distance that it was measured over. Further out,
# a value is more likely a mistake, and only the interval grows.
FOLLOWED_STEPS, MOST_STEPS = 30.0, 1e6
# The terms that say how a row's tails are followed.
DISTANCE, GAIN, TRUST, CAUTION, NOISE = range(5)


@stored("tails")
@dataclass(frozen=True)
class Tails:
    """Each array is (2, features): for the low side, and for the high one."""

    starts: Floats  # where a tail begins; infinite for a feature that does not drive the target
    steps: Floats  # the distance, inwards from there, over which the slope is measured
    gains: Floats  # how much steeper than that slope the held-out rows were
    trusts: Floats  # 1 where the slope is followed, and 0 where held-out rows favoured the model's own answer
    cautions: Floats  # the share of what is in doubt that the interval spans: under 1 if rows bore it out
    noises: Floats  # the further standard deviation, on the warped scale, that held-out rows showed
    lowest: float  # where the target piles up, or infinite
    highest: float

    def continued(
        self, features: Floats, estimate: Callable[[Floats], RowEstimates], floor: float
    ) -> tuple[Floats, Floats, Floats, Floats]:
        """For each row: the estimate where its tails start; the straight continuation to where it is; the
        same without a limit on the distance; and its terms, as (terms, rows)."""
        probes, terms = _probes(
            features, self.starts, self.steps, self.gains, self.trusts, self.cautions, self.noises
        )
        near, inner = estimate(probes).estimate.reshape(2, -1)
        followed, unlimited = _lines(near, inner, terms, floor >= 0, self.lowest, self.highest)
        return near, followed, unlimited, terms

    def follow(
        self,
        features: Floats,
        own: Floats,
        centres: Floats,
        estimate: Callable[[Floats], RowEstimates],
        warp: Warp,
        floor: float,
    ) -> tuple[Floats, Floats]:
        """How far each row's `own` estimate moves, and (rows, 2) standard deviations on the warped scale."""
        near, followed, unlimited, terms = self.continued(features, estimate, floor)
        moves, reaches = _reaches(own, near, followed, unlimited, terms)
        middles = np.maximum(warp.undo(centres) + moves, floor)[:, None]
        warped = warp.apply(np.maximum(middles + reaches, floor))
        return moves, np.hypot((warped[:, 1:] - warped[:, :1]) / 1.5, terms[NOISE, :, None])


@kernel
def _probes(
    features: Floats,
    starts: Floats,
    steps: Floats,
    gains: Floats,
    trusts: Floats,
    cautions: Floats,
    noises: Floats,
) -> tuple[Floats, Floats]:
    """The rows moved to where their tails start, and below those the rows one step further in. Also each
    row's terms: of its several tails, the largest distance, gain, caution and noise, and the least trust."""
    count, width = features.shape
    for each in starts, steps, gains, trusts, cautions, noises:
        if each.shape != (2, width):
            raise ValueError("The features do not fit the tails.")
    probes, terms = np.concatenate((features, features)), np.zeros((5, count))
    terms[DISTANCE], terms[TRUST] = 1e-12, 1.0
    for row in range(count):
        for j in range(width):
            x = features[row, j]
            if x < starts[0, j] or x > starts[1, j]:
                side = int(x > starts[1, j])
                probes[row, j] = starts[side, j]
                terms[DISTANCE, row] = max(terms[DISTANCE, row], abs(x - starts[side, j]) / steps[side, j])
                terms[GAIN, row] = max(terms[GAIN, row], gains[side, j])
                terms[TRUST, row] = min(terms[TRUST, row], trusts[side, j])
                terms[CAUTION, row] = max(terms[CAUTION, row], cautions[side, j])
                terms[NOISE, row] = max(terms[NOISE, row], noises[side, j])
        for j in range(width):
            excess = features[row, j] - probes[row, j]
            probes[count + row, j] = probes[row, j] - excess / terms[DISTANCE, row]
    return probes, terms


@kernel
def _lines(
    near: Floats, inner: Floats, terms: Floats, never_negative: bool, lowest: float, highest: float
) -> Floats:
    """(2, rows): the line through both probes, continued with a limit on the distance and without."""
    values = np.empty((2, len(near)))
    for row in range(len(near)):
        for at, most in enumerate((FOLLOWED_STEPS, MOST_STEPS)):
            steps = terms[GAIN, row] * min(terms[DISTANCE, row], most)
            if never_negative and 0 < near[row] < inner[row]:
                # An amount that falls towards zero never reaches it.
                value = near[row] * (near[row] / inner[row]) ** steps
            else:
                value = near[row] + steps * (near[row] - inner[row])
            values[at, row] = min(max(value, min(lowest, near[row])), max(highest, near[row]))
    return values


@kernel
def _reaches(
    own: Floats, near: Floats, followed: Floats, unlimited: Floats, terms: Floats
) -> tuple[Floats, Floats]:
    """How far each estimate moves, and (rows, 3) from there: 0, and how far doubt reaches down and up."""
    moves, reaches, distance = np.empty(len(own)), np.zeros((len(own), 3)), terms[DISTANCE]
    for row in range(len(own)):
        # The change sets in gradually, so that the estimate has no jump where a tail starts.
        moves[row] = terms[TRUST, row] * min(4 * distance[row], 1) * (followed[row] - own[row])
        moved, caution = own[row] + moves[row], terms[CAUTION, row]
        # The relation may level off, go on, or steepen.
        steeper = unlimited[row] + (unlimited[row] - near[row]) * min(0.3 + distance[row] / 4, 1)
        levels_off, steepens = caution * (near[row] - moved), caution * (steeper - moved)
        # Whichever of the two answers is not taken stays inside the interval.
        offsets = (0.0, levels_off, steepens, -moves[row], followed[row] - moved)
        reaches[row, 1], reaches[row, 2] = min(offsets), max(offsets)
    return moves, reaches
