"""A half-width from the variance of the networks' estimates."""

from dataclasses import dataclass
from typing import Any

from models.arrays import Floats
from models.intervals.band import Band, shares
from models.intervals.contract import Rows
from models.stored import stored


@stored("variance")
@dataclass(frozen=True)
class Variance(Band):
    name = "variance"

    mean_variance: float

    def profile(self, rows: Rows) -> Floats:
        return shares(rows.variance / self.mean_variance, self.bias)

    def describe(self, level: float) -> dict[str, Any]:
        """A half-width is bias x mean_half_width + variance_scale x the variance."""
        band = super().describe(level)
        return band | {"variance_scale": (1 - self.bias) * band["mean_half_width"] / self.mean_variance}
