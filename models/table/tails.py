"""Trees are flat where the rows run out. There, the slope that the model has further in is followed."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from giveortake.models.arrays import Floats
from giveortake.models.bundle.stored import stored
from giveortake.models.table.intervals.contract import RowEstimates
from giveortake.models.table.target import Warp

# The estimate follows a slope for this many times the distance that it was measured over. Further out,
# a value is more likely a mistake, and only the interval grows.
FOLLOWED_STEPS, MOST_STEPS = 30.0, 1e6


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
        same without a limit on the distance; and that distance, in steps."""
        starts = features.clip(*self.starts)
        excess = np.nan_to_num(features - starts)
        distance = np.maximum((np.abs(excess) / self._chosen(self.steps, excess, 1.0)).max(1), 1e-12)
        near, inner = estimate(np.vstack([starts, starts - excess / distance[:, None]])).estimate.reshape(
            2, -1
        )

        gain = self._chosen(self.gains, excess, 0.0).max(1)

        def line(distances: Floats) -> Floats:
            steps = gain * distances
            values = near + steps * (near - inner)
            if floor >= 0:
                # An amount that falls towards zero never reaches it.
                falls = (near < inner) & (near > 0)
                values[falls] = near[falls] * (near[falls] / inner[falls]) ** steps[falls]
            clipped: Floats = values.clip(np.minimum(self.lowest, near), np.maximum(self.highest, near))
            return clipped

        return near, line(distance.clip(max=FOLLOWED_STEPS)), line(distance.clip(max=MOST_STEPS)), distance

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
        near, followed, unlimited, distance = self.continued(features, estimate, floor)
        excess = np.nan_to_num(features - features.clip(*self.starts))
        trust = self._chosen(self.trusts, excess, 1.0).min(1)
        caution, noise = (self._chosen(each, excess, 0.0).max(1) for each in (self.cautions, self.noises))
        # The change sets in gradually, so that the estimate has no jump where a tail starts.
        moves = trust * np.minimum(4 * distance, 1) * (followed - own)
        # The relation may level off, go on, or steepen.
        steeper = unlimited + (unlimited - near) * np.minimum(0.3 + distance / 4, 1)
        offsets = caution[:, None] * (np.column_stack([near, steeper]) - (own + moves)[:, None])
        # Whichever of the two answers is not taken stays inside the interval.
        offsets = np.column_stack([offsets, -moves, followed - own - moves])
        reaches = np.column_stack([offsets.min(1).clip(max=0), offsets.max(1).clip(min=0)])
        middles = np.maximum(warp.undo(centres) + moves, floor)[:, None]
        spans = np.abs(warp.apply(np.maximum(middles + reaches, floor)) - warp.apply(middles))
        return moves, np.hypot(spans / 1.5, noise[:, None])

    @staticmethod
    def _chosen(sides: Floats, excess: Floats, otherwise: float) -> Floats:
        return np.where(excess < 0, sides[0], np.where(excess > 0, sides[1], otherwise))
