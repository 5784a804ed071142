"""The conformal scores that a bundle was given over time: training's, then those of each recalibration."""

from dataclasses import dataclass, field

import numpy as np

from giveortake.models.arrays import Floats, Ints
from giveortake.models.bundle.stored import stored

KEPT_RANKS = 512


@stored("score_sketch")
@dataclass(frozen=True)
class Sketch:
    """Sorted scores, of which only some ranks are kept. They lie closest in the tails, where bounds are."""

    rows: int
    kept: Floats

    @classmethod
    def of(cls, scores: Floats) -> "Sketch":
        return cls(len(scores), np.sort(scores)[_ranks(len(scores))])

    def scores(self) -> Floats:
        return np.interp(np.arange(self.rows), _ranks(self.rows), self.kept)


def _ranks(rows: int) -> Ints:
    if rows <= KEPT_RANKS:
        return np.arange(rows)
    odds = np.exp(np.linspace(-np.log(rows), np.log(rows), KEPT_RANKS))
    return np.unique(np.round((rows + 1) * odds / (1 + odds)).astype(np.int64) - 1)


@stored("score_batch")
@dataclass(frozen=True)
class Batch:
    """Rows that came together. They have a set of scores for each method, or for each band of steps."""

    worth: float  # in independent rows
    scores: dict[str, Sketch]
    parts: dict[int, "Batch"] = field(default_factory=dict)  # those that are calibrated apart
    brief: bool = False  # whether the rows are known to span only about a week
