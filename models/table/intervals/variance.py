"""A half-width from the variance of the networks' estimates."""

from dataclasses import dataclass

from giveortake.models.arrays import Floats
from giveortake.models.bundle.stored import stored
from giveortake.models.description import MethodDescription
from giveortake.models.table.intervals.contract import RowEstimates
from giveortake.models.table.intervals.symmetric import SymmetricMethod, shares


@stored("variance")
@dataclass(frozen=True)
class Variance(SymmetricMethod):
    name = "variance"

    mean_variance: float

    def profile(self, rows: RowEstimates) -> Floats:
        return shares(rows.variance / self.mean_variance, self.bias)

    def describe(self, level: float) -> MethodDescription:
        """A half-width is bias x mean_half_width + variance_scale x the variance."""
        band = super().describe(level)
        return band | {"variance_scale": (1 - self.bias) * band["mean_half_width"] / self.mean_variance}
