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
    # Under --time, `rows` know their stretch's level. These are the same rows with its forecast instead.
    unaided: RowEstimates | None = None

    def take(self, rows: Ints) -> "HeldOut":
        taken = replace(self, rows=self.rows.take(rows), truth=self.truth[rows], folds=self.folds.take(rows))
        return replace(taken, unaided=self.unaided.take(rows)) if self.unaided else taken

    @property
    def served(self) -> RowEstimates:
        """The rows as they would have been served, which is how they are tested."""
        return replace(self.unaided, cluster=self.rows.cluster) if self.unaided else self.rows
