"""From a schema's features to the matrix that the encoder takes."""

from dataclasses import dataclass

import numpy as np

from giveortake.models.arrays import Floats, Ints
from giveortake.models.bundle.stored import stored
from giveortake.models.table.effects.model import Effects

NO_BASELINE = np.empty(0)


@dataclass(frozen=True)
class Prepared:
    """The members predict what `baseline` leaves of the warped target. Without effects, it is empty."""

    matrix: Floats
    baseline: Floats
    anchors: Floats | None  # (rows, anchors)


@stored("preparation")
@dataclass(frozen=True)
class Preparation:
    """Term slots and the exposure are left out, and the effects' derived columns follow the rest."""

    kept: Ints
    effects: Effects | None

    def apply(self, features: Floats, derived: Floats | None = None) -> Prepared:
        """In training, `derived` is given, since a row's own must come from a fit that did not see it."""
        kept = features if len(self.kept) == features.shape[1] else features.take(self.kept, axis=1)
        if not self.effects:
            return Prepared(kept, NO_BASELINE, None)
        derived = self.effects.derive(features) if derived is None else derived
        anchors = self.effects.anchors(derived) if self.effects.quantiles else None
        return Prepared(np.concatenate([kept, derived], axis=1), derived[:, 0].copy(), anchors)
