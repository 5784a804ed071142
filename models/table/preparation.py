"""From a schema's features to the matrix that the encoder takes."""

from dataclasses import dataclass

import numpy as np

from giveortake.models.arrays import Floats, Ints
from giveortake.models.bundle.stored import stored
from giveortake.models.table.effects.model import Effects
from giveortake.models.table.time_curve import TimeCurve

NO_BASELINE = np.empty(0)


@dataclass(frozen=True)
class Prepared:
    """The members predict what `baseline` leaves of the warped target. It may be empty."""

    matrix: Floats
    baseline: Floats
    anchors: Floats | None  # (rows, anchors)


@stored("preparation")
@dataclass(frozen=True)
class Preparation:
    """Term slots and the exposure are left out, and the effects' derived columns follow the rest."""

    kept: Ints
    effects: Effects | None
    trend: TimeCurve | None = None  # the effects are of what it leaves

    def apply(self, features: Floats, derived: Floats | None = None) -> Prepared:
        """In training, `derived` is given, since a row's own must come from a fit that did not see it."""
        kept = features if len(self.kept) == features.shape[1] else features.take(self.kept, axis=1)
        level = self.trend.apply(features) if self.trend else NO_BASELINE
        if not self.effects:
            return Prepared(kept, level, None)
        derived = self.effects.derive(features) if derived is None else derived
        baseline = derived[:, 0].copy()
        anchors = self.effects.anchors(derived) if self.effects.quantiles else None
        if self.trend:
            baseline += level
            anchors = None if anchors is None else anchors + level[:, None]
        return Prepared(np.concatenate([kept, derived], axis=1), baseline, anchors)
