"""The weighted committee: its centre for each row, and the clues it gives about that centre's error."""

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from giveortake.models.arrays import Floats, Ints, Singles
from giveortake.models.bundle.stored import stored
from giveortake.models.jit import kernel
from giveortake.models.learners.networks import Networks

# A row's clues: the centre, three hinges of it, the members' disagreement, three for each member (its offset
# from the centre, its own spread, and its skew), then the inputs. Spreads are logarithms.
CENTRE, FIRST_HINGE, DISAGREEMENT, FIRST_MEMBER = 0, 1, 4, 5
HINGES = (-1.0, 0.0, 1.0)
# The columns of a layout: where a member's outputs start, their number, and whether they are votes.
START, COUNT, ARE_VOTES = range(3)


class Member(Protocol):
    def predict(self, inputs: Singles) -> Floats:
        """(rows, outputs), warped: a vote per network; else the mean of y, or those of y, y^2 and y^3."""


@stored("weighing")
@dataclass(frozen=True)
class Weighing:
    """How the members' outputs, side by side, become one centre."""

    layout: Ints  # (members, 3)
    weights: Floats  # (members,)
    low: float  # no member is followed outside these
    high: float
    faint: float  # a spread too small to matter

    def __post_init__(self) -> None:
        if (
            self.layout.shape != (len(self.weights), 3)
            or self.layout.min() < 0
            or not self.layout[:, COUNT].all()
        ):
            raise ValueError("The committee's layout does not fit its weights.")

    @cached_property
    def signals(self) -> int:
        """How many clues stand before the inputs."""
        return FIRST_MEMBER + 3 * len(self.weights)

    def apply(self, outputs: Floats, inputs: Singles, baseline: Floats) -> tuple[Floats, Floats, Singles]:
        """Each row's centre, first member's spread, and error features. The outputs add to `baseline`,
        which may be empty."""
        return _weigh(outputs, inputs, baseline, self.layout, self.weights, self.low, self.high, self.faint)


@stored("committee")
@dataclass(frozen=True)
class Committee:
    """With no members, the one output is the user's own prediction."""

    names: tuple[str, ...]
    members: tuple[Member, ...]
    weighing: Weighing

    def outputs(self, inputs: Singles) -> Floats:
        return np.concatenate([member.predict(inputs) for member in self.members], 1)


def are_votes(member: Member) -> bool:
    return isinstance(member, Networks)


@kernel
def _opinion(outputs: Floats, row: int, start: int, count: int, votes: bool) -> tuple[float, float, float]:
    """A member's mean, spread and skew."""
    mean = outputs[row, start]
    if votes:
        for j in range(1, count):
            mean += outputs[row, start + j]
        mean /= count
        variance = 0.0
        for j in range(count):
            variance += (outputs[row, start + j] - mean) ** 2 / count
        return mean, np.sqrt(variance), 0.0
    if count < 3:
        return mean, 0.0, 0.0
    variance = max(outputs[row, start + 1] - mean * mean, 0.0)
    third = outputs[row, start + 2] - mean * (3 * variance + mean * mean)
    # The constant hides the rounding of float32 leaves.
    return mean, np.sqrt(variance), third / ((variance + 1e-3) * np.sqrt(variance + 1e-3))


@kernel
def _weigh(
    outputs: Floats,
    inputs: Singles,
    baseline: Floats,
    layout: Ints,
    weights: Floats,
    low: float,
    high: float,
    faint: float,
) -> tuple[Floats, Floats, Singles]:
    members, signals = len(weights), FIRST_MEMBER + 3 * len(weights)
    for m in range(members):
        if layout[m, START] + layout[m, COUNT] > outputs.shape[1]:
            raise ValueError("The outputs do not fit the committee.")
    centres, spreads, means = np.empty(len(outputs)), np.empty(len(outputs)), np.empty(members)
    clues = np.empty((len(outputs), signals + inputs.shape[1]), np.float32)
    for row in range(len(outputs)):
        centre = start = baseline[row] if row < len(baseline) else 0.0
        for m in range(members):
            mean, spread, skew = _opinion(
                outputs, row, layout[m, START], layout[m, COUNT], layout[m, ARE_VOTES] > 0
            )
            means[m] = min(max(start + mean, low), high)
            centre += weights[m] * (means[m] - start)
            clues[row, FIRST_MEMBER + 3 * m + 1] = np.log(1 + spread / faint) if spread else 0.0
            clues[row, FIRST_MEMBER + 3 * m + 2] = min(max(skew, -3.0), 3.0)
            if m == 0:
                spreads[row] = spread
        disagreement = 0.0
        for m in range(members):
            clues[row, FIRST_MEMBER + 3 * m] = means[m] - centre
            disagreement += weights[m] * (means[m] - centre) ** 2
        centres[row] = clues[row, CENTRE] = centre
        for j in range(len(HINGES)):
            clues[row, FIRST_HINGE + j] = max(centre - HINGES[j], 0.0)
        clues[row, DISAGREEMENT] = np.log(1 + np.sqrt(disagreement) / faint)
        for j in range(inputs.shape[1]):
            clues[row, signals + j] = inputs[row, j]
    return centres, spreads, clues
