"""What an interval method is given, and what it provides."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, fields, replace
from typing import Any, ClassVar, Self

import numpy as np

from giveortake.models.arrays import Floats, Ints, Singles
from giveortake.models.description import MethodDescription

# The columns of a row's doubt: standard deviations below and above its centre, on the warped scale,
# and the larger one in the user's units.
BELOW, ABOVE, SIZE = range(3)


@dataclass(slots=True)
class RowEstimates:
    """What the regressor knows of each row."""

    estimate: Floats
    variance: Floats  # of the networks' estimates
    cluster: Ints
    centre: Floats  # this and the scale are on the warped scale
    scale: Floats
    clues: Singles
    doubt: Floats | None = None  # (rows, 3): from values that training could not teach about

    def take(self, rows: Ints) -> "RowEstimates":
        arrays: list[Any] = [getattr(self, field.name) for field in fields(self)]
        return RowEstimates(*(each[rows] for each in arrays if each is not None))


@dataclass(frozen=True)
class IntervalMethod(ABC):
    """A method gives each row a profile, which no level changes. Conformal scores then size it."""

    name: ClassVar[str]

    scores: Floats  # of the calibration rows, sorted
    floor: float
    cap: float

    @abstractmethod
    def profile(self, rows: RowEstimates) -> Floats:
        """(rows, ...)."""

    @abstractmethod
    def score(self, rows: RowEstimates, profile: Floats, truth: Floats) -> Floats:
        """How far out each true value lies, in the profile's terms."""

    @abstractmethod
    def bounds(self, rows: RowEstimates, profile: Floats, level: float) -> tuple[Floats, Floats]:
        """Finite, around the estimate, within floor and cap, and nested across levels."""

    @abstractmethod
    def describe(self, level: float) -> MethodDescription:
        """What was fitted, for people to read."""

    def calibrated(self, rows: RowEstimates, profile: Floats, truth: Floats) -> Self:
        return replace(self, scores=np.sort(self.score(rows, profile, truth)))

    @abstractmethod
    def towards(self, rows: RowEstimates, profile: Floats, truth: Floats, share: float) -> Self:
        """With all but the scores moved by this share towards what these rows show."""
