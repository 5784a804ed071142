"""What a kind of committee member provides."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from giveortake.models.table.committee import Member
from giveortake.training.table.sample import Sample

# Fits a member, given the rows and a seed. It must pickle, so that other processes can run it.
Fit = Callable[[Sample, int], Member]


@dataclass(frozen=True)
class Pilot:
    """A few folds on which a member settles its size."""

    folds: Sequence[tuple[Sample, Sample]]  # fitting rows, held-out rows
    rows: int  # in the whole table
    fast: bool
    seed: int
    has_baseline: bool = False  # whether effects have explained much of the target already

    def error(self, fit: Fit) -> float:
        """Of the first output: between the absolute and the squared error, as the interval score is."""
        predictions = [fit(fitting, self.seed).predict(held.inputs)[:, 0] for fitting, held in self.folds]
        held = [sample for _, sample in self.folds]
        errors = np.concatenate(predictions) - np.concatenate([sample.target for sample in held])
        weights = np.concatenate([sample.weights for sample in held])
        return float(np.mean(weights * np.abs(errors) ** 1.5) ** (1 / 1.5))


# Returns None where this kind of member does not suit the table or the effort.
Plan = Callable[[Pilot], Fit | None]
