"""A half-width from the mean error of the row's cluster."""

from dataclasses import dataclass
from functools import cached_property

from giveortake.models.arrays import Floats
from giveortake.models.bundle.stored import stored
from giveortake.models.description import MethodDescription
from giveortake.models.table.intervals.contract import RowEstimates
from giveortake.models.table.intervals.symmetric import SymmetricMethod, shares


@stored("cluster")
@dataclass(frozen=True)
class Cluster(SymmetricMethod):
    name = "cluster"

    relative_errors: Floats  # (clusters,): each one's mean error, as a multiple of the mean over rows

    @cached_property
    def cluster_shares(self) -> Floats:
        return shares(self.relative_errors, self.bias)

    def profile(self, rows: RowEstimates) -> Floats:
        return self.cluster_shares[rows.cluster]

    def describe(self, level: float) -> MethodDescription:
        """`half_widths` are the clusters' scaled mean errors, plus the bias."""
        band = super().describe(level)
        band["half_widths"] = (band["mean_half_width"] * self.cluster_shares).tolist()
        return band
