"""The rows on which the interval stage is fitted, calibrated and tested."""

from dataclasses import dataclass, replace

from giveortake.models.arrays import Floats, Ints
from giveortake.models.table.intervals.contract import RowEstimates
from giveortake.models.table.target import Warp
from giveortake.training.table.folds import Folds


@dataclass(frozen=True)
class HeldOut:
    """Rows as the regressor saw them without having been fitted on them, with their true values."""

    rows: RowEstimates
    truth: Floats
    folds: Folds
    warp: Warp
    signals: int  # how many clues stand before the inputs
    floor: float
    cap: float
    clusterings: tuple[Ints, ...] = ()  # the rows' clusters under each k-means fit that was tried
    # The error features that hold a low and a high anchor, in units of the scale.
    anchors: tuple[int, ...] = ()

    def take(self, rows: Ints) -> "HeldOut":
        return replace(self, rows=self.rows.take(rows), truth=self.truth[rows], folds=self.folds.take(rows))
