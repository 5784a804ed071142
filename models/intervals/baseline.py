"""The same half-width for every row."""

from dataclasses import dataclass

from models.arrays import Floats
from models.intervals.band import Band, shares
from models.intervals.contract import Rows
from models.stored import stored


@stored("baseline")
@dataclass(frozen=True)
class Baseline(Band):
    name = "baseline"

    def profile(self, rows: Rows) -> Floats:
        return shares(rows.scale, 1.0)  # with a bias of 1, any sizes give equal shares
