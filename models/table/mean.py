"""From the committee's centre on the warped scale to a mean in the user's units."""

from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from giveortake.models.arrays import Floats, Singles
from giveortake.models.bundle.stored import stored
from giveortake.models.jit import kernel
from giveortake.models.learners.trees import Trees
from giveortake.models.table.error_scale import LogLinear
from giveortake.models.table.target import Warp, unwarp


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

    def sizes(self, centres: Floats, scales: Floats) -> Floats:
        """The scales in the user's units."""
        return np.maximum((self.warp.undo(centres + scales) - self.warp.undo(centres - scales)) / 2, 1e-300)

    def for_rates(self) -> "Smearing":
        return replace(self, floor=0.0 if self.floor >= 0 else -np.inf, cap=np.inf)


class MeanModel(Protocol):
    """Corrects the smeared estimates where errors are skewed in some rows more than in others."""

    def apply(self, smeared: Floats, sizes: Floats, clues: Singles) -> Floats: ...


@stored("log_link_mean")
@dataclass(frozen=True)
class LogLinkMean:
    """For noisy amounts that are never negative, such as claims."""

    model: LogLinear

    def apply(self, smeared: Floats, sizes: Floats, clues: Singles) -> Floats:
        return self.model.apply(with_smeared(smeared, sizes, clues))


@stored("offset_mean")
@dataclass(frozen=True)
class OffsetMean:
    """For any target."""

    trees: Trees  # error features to an offset, in units of the row's error size

    def apply(self, smeared: Floats, sizes: Floats, clues: Singles) -> Floats:
        return smeared + sizes * self.trees.predict(clues)[:, 0]


def with_smeared(smeared: Floats, sizes: Floats, clues: Singles) -> Singles:
    """The logarithm of the smeared estimate, kept off zero, and then the error features."""
    logs = np.log(np.maximum(smeared, 0) + sizes / 10)
    return np.concatenate([logs[:, None], clues], axis=1, dtype=np.float32)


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
