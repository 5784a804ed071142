"""The scale on which a target is modelled, and the way back to the user's units."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from giveortake.models.arrays import Floats
from giveortake.models.bundle.stored import stored
from giveortake.models.jit import kernel

# Undoing more than these would leave the range in which sums of bounds stay finite.
LARGEST_EXPONENT, LARGEST_ROOT = 60.0, 3e6


@stored("warp")
@dataclass(frozen=True)
class Warp:
    """A signed Box-Cox transform, sign(y) ((1 + |y| / unit)^power - 1) / power, then standardised."""

    power: float  # 1, 1/2, 1/4 or 0
    unit: float
    centre: float
    scale: float

    @cached_property
    def terms(self) -> Floats:
        """The form that kernels take."""
        return np.array([self.power, self.unit, self.centre, self.scale])

    def apply(self, values: Floats) -> Floats:
        size = np.log1p(np.abs(values) / self.unit)
        bent = np.expm1(self.power * size) / self.power if self.power else size
        warped: Floats = (
            (values / self.unit if self.power == 1 else np.sign(values) * bent) - self.centre
        ) / self.scale
        return warped

    def slope(self, values: Floats) -> Floats:
        """The derivative of `apply`."""
        slopes: Floats = (1 + np.abs(values) / self.unit) ** (self.power - 1) / (self.unit * self.scale)
        return slopes

    def undo(self, warped: Floats) -> Floats:
        return _unwarp_all(np.ascontiguousarray(warped).reshape(-1), self.terms).reshape(warped.shape)


@kernel
def unwarp(warped: float, terms: Floats) -> float:
    power, unit, bent = terms[0], terms[1], terms[2] + terms[3] * warped
    if power == 1:
        return float(unit * bent)
    size = abs(bent)
    if not power:
        return math.copysign(unit * math.expm1(min(size, LARGEST_EXPONENT)), bent)
    # (1 + power x size)^(1 / power) - 1, by squaring, which is several times quicker than a general power.
    size = min(power * size, LARGEST_ROOT)
    while power < 1:
        size, power = size * (2 + size), 2 * power
    return math.copysign(unit * size, bent)


@kernel
def _unwarp_all(warped: Floats, terms: Floats) -> Floats:
    out = np.empty_like(warped)
    for i in range(len(warped)):
        out[i] = unwarp(warped[i], terms)
    return out
