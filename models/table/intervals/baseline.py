"""The same half-width for every row."""

from dataclasses import dataclass

from giveortake.models.arrays import Floats
from giveortake.models.bundle.stored import stored
from giveortake.models.table.intervals.contract import RowEstimates
from giveortake.models.table.intervals.symmetric import SymmetricMethod, shares


@stored("baseline")
@dataclass(frozen=True)
class Baseline(SymmetricMethod):
    name = "baseline"

    def profile(self, rows: RowEstimates) -> Floats:
        return shares(rows.scale, 1.0)  # with a bias of 1, any sizes give equal shares
