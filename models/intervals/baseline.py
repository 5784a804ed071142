"""The same half-width for every row."""

from dataclasses import dataclass

import numpy as np

from models.arrays import Floats
from models.intervals.band import Band
from models.intervals.contract import Rows
from models.stored import stored


@stored("baseline")
@dataclass(frozen=True)
class Baseline(Band):
    name = "baseline"

    def profile(self, rows: Rows) -> Floats:
        return np.full(len(rows.estimate), 1.0)
