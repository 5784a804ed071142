"""The values that a target can take, where ties show them: steps, and piles at either end."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from giveortake.models.arrays import Floats
from giveortake.models.bundle.stored import stored
from giveortake.models.jit import kernel

# How far from a step a value may lie, in steps, and still be on it.
TOLERANCE = 1e-6


@stored("support")
@dataclass(frozen=True)
class DiscreteTarget:
    """Ties would make conformal scores lumpy. So each tied value is spread into a continuous stand-in,
    and `settle` maps any stand-in back. The quantiles of the stand-ins settle on the target's own."""

    step: float  # 0 for a continuous target
    origin: float
    lowest: float  # infinite where no rows pile up
    highest: float
    jitter: float = 0.5  # how far a stand-in lies from its value, at most, in steps

    @cached_property
    def terms(self) -> Floats:
        """The form that kernels take."""
        # Dividing by the inverse of a step such as 0.1 gives 0.3, not 0.30000000000000004.
        inverse = round(1 / self.step, 6) if 0 < self.step < 1 else 0.0
        return np.array([self.step, inverse, self.origin, self.lowest, self.highest, 0.5 - self.jitter])

    def end(self, side: int) -> float:
        return self.lowest if side < 0 else self.highest

    def holds(self, values: Floats) -> bool:
        steps = (values - self.origin) / (self.step or np.inf)
        return bool(np.abs(steps - steps.round()).max() < TOLERANCE)

    def admitting(self, values: Floats) -> "DiscreteTarget":
        """Without the rules that these values break."""
        return replace(
            self,
            step=self.step if self.holds(values) else 0.0,
            lowest=self.lowest if values.min() >= self.lowest else -np.inf,
            highest=self.highest if values.max() <= self.highest else np.inf,
        )

    def edge(self, value: float) -> float:
        """The stand-in above which a row settles above `value`."""
        if not self.step:
            return value
        return float(
            self.origin + self.step * (np.floor((value - self.origin) / self.step + TOLERANCE) + 0.5)
        )


@kernel
def settle(value: float, inwards: float, terms: Floats) -> float:
    """`inwards` is 1 for a lower bound and -1 for an upper: they skip a step that no stand-in reaches."""
    step, inverse, origin = terms[0], terms[1], terms[2]
    if step:
        steps = np.rint((value - origin) / step + inwards * terms[5])
        value = origin + (steps / inverse if inverse and inverse == np.rint(inverse) else steps * step)
    return float(min(max(value, terms[3]), terms[4]))
