"""From a schema's features to the dense, unit-scale inputs that every member takes."""

from dataclasses import dataclass

import numpy as np

from giveortake.models.arrays import Floats, Ints, Singles
from giveortake.models.bundle.stored import stored
from giveortake.models.jit import kernel

# What an input makes of its feature.
NUMBER, SKEWED_NUMBER, IS_MISSING, LOOKUP = range(4)
# The columns of `Encoder.plan` and of `Encoder.shapes`.
SOURCE, KIND, START, LENGTH = range(4)
LOW, HIGH, FILL, ORIGIN, SOFTNESS, CENTRE, SCALE = range(7)
# A lookup begins with the values for a missing and an unseen category.
MISSING_SLOT, UNSEEN_SLOT, FIRST_SLOT = range(3)


@stored("encoder")
@dataclass(frozen=True)
class Encoder:
    """Input j comes from feature j; missing flags and category indicators follow those."""

    plan: Ints  # (inputs, 4)
    shapes: Floats  # (inputs, 7)
    lookups: Floats

    def __post_init__(self) -> None:
        if (
            self.plan.min() < 0
            or self.shapes.shape != (len(self.plan), 7)
            or (self.plan[:, START] + np.maximum(self.plan[:, LENGTH], FIRST_SLOT)).max() > len(self.lookups)
        ):
            raise ValueError("The encoder points outside its arrays.")

    def apply(self, features: Floats) -> Singles:
        return _encode(features, self.plan, self.shapes, self.lookups)


@kernel
def _encode(features: Floats, plan: Ints, shapes: Floats, lookups: Floats) -> Singles:
    out = np.empty((len(features), len(plan)), np.float32)
    for j in range(len(plan)):
        if plan[j, SOURCE] >= features.shape[1]:
            raise ValueError("The features do not fit the encoder.")
    for row in range(len(features)):
        for j in range(len(plan)):
            x, kind = features[row, plan[j, SOURCE]], plan[j, KIND]
            if kind == IS_MISSING:
                x = 1.0 if np.isnan(x) else 0.0
            elif kind == LOOKUP:
                known = 0 <= x < plan[j, LENGTH] - FIRST_SLOT
                slot = FIRST_SLOT + int(x) if known else MISSING_SLOT if np.isnan(x) else UNSEEN_SLOT
                x = lookups[plan[j, START] + slot]
            else:
                x = shapes[j, FILL] if np.isnan(x) else min(max(x, shapes[j, LOW]), shapes[j, HIGH])
                if kind == SKEWED_NUMBER:
                    x = (x - shapes[j, ORIGIN]) / shapes[j, SOFTNESS]
                    x = np.sign(x) * np.log(1.0 + abs(x))
            out[row, j] = (x - shapes[j, CENTRE]) / shapes[j, SCALE]
    return out
