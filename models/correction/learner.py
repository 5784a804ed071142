"""Learning a correction from outcomes, as they arrive.

The candidates are mixed by how well each would have done at the time when the judged rows were served. So a
short memory wins where changes last, and loses where they are over before their outcomes arrive.

Time is counted in outcomes, and in delays: the number of outcomes that arrive between a row's answer and its
own. So the same constants suit ten rows a day and a million.
"""

from dataclasses import dataclass, field, replace

import numpy as np

from giveortake.models.arrays import Floats
from giveortake.models.correction.candidates import CANDIDATES, FEW, FEWEST_OUTCOMES, candidates
from giveortake.models.correction.correction import Correction
from giveortake.models.correction.evidence import DENSE, NewOutcomes, Records, Sample, residuals_after
from giveortake.models.correction.feedback import Feedback
from giveortake.models.correction.knots import KNOTS, MIDDLE, PROBABILITIES, TERMS

SNAPSHOT = np.dtype([("at", "<f8"), ("outcomes", "<i8"), ("terms", "<f4", (CANDIDATES, TERMS))])
MOST_SNAPSHOTS = 64
SHORTEST_DELAY = 100
# A candidate's record fades over this many delays.
MEMORY = 20.0
# Each delay with a loss 10% above another candidate's divides the weight by exp(0.1 x this).
SHARPNESS = 8.0
# A new change has no record until a second delay has passed. So a candidate's loss on the latest outcomes,
# which it has seen, counts as this much of a delay. That is enough only where the change is plain.
LATEST, HINDSIGHT = 120, 0.3
# The outer knots stand for the intervals, and so count more than their share of the pinball loss.
KNOT_WEIGHTS = np.array([3.0, 1.0, 1.0, 1.0, 3.0])
# The mean loss of the right knots on normal errors.
NORMAL_LOSS = 1.65
# In spreads. No outcome counts against a candidate for more than a miss by this much.
LARGEST_MISS = 10.0
# Of outcomes that arrive together, at most this many score the candidates.
SCORED = 2048
# A floor of 0 gives way when more than this share of the newest outcomes, and more than a few, lie under it.
NEGATIVE_SHARE = 0.01


@dataclass
class Learner:
    sample: Sample = field(default_factory=Sample)
    feedback: Feedback = field(default_factory=Feedback)
    # The candidates as they stood at earlier times, oldest first. Before any outcome, all were zero.
    snapshots: Records = field(default_factory=lambda: np.zeros(1, SNAPSHOT))
    losses: Floats = field(default_factory=lambda: np.zeros(CANDIDATES))
    outcomes: int = 0
    delay: float = SHORTEST_DELAY

    def add(self, arrived: NewOutcomes) -> None:
        fresh = arrived.evidence
        if not len(fresh):
            return
        self.outcomes += len(fresh)
        scored = fresh[:: len(fresh) // SCORED + 1]
        then = self.snapshots[
            np.maximum(np.searchsorted(self.snapshots["at"], scored["served_at"], "right") - 1, 0)
        ]
        delay = max(float(np.median(self.outcomes - then["outcomes"])), SHORTEST_DELAY)
        delays = len(fresh) / delay
        self.delay += (delay - self.delay) * (1.0 if delay > self.delay else min(delays, 1.0))
        self.losses = self.losses * np.exp(-delays / MEMORY) + delays * _relative_losses(
            scored, then["terms"]
        )
        self.feedback.add(arrived.levels, arrived.missed, arrived.tied)
        self.sample.add(fresh)

    def revise(self, before: NewOutcomes, after: NewOutcomes) -> None:
        """Take outcomes that were added before, and whose values have been corrected."""
        if len(after.evidence):
            self.feedback.add(before.levels, before.missed, before.tied, -1)
            self.feedback.add(after.levels, after.missed, after.tied)
            self.sample.revise(after.evidence)

    def correction(self, now: float) -> Correction | None:
        """What to serve from `now` on, by the clock of `served_at`. None leaves answers as they are."""
        offered, variances = candidates(self.sample)
        self._remember(now, offered)
        losses = self.losses
        if len(latest := self.sample.rows[:LATEST]):
            losses = losses + HINDSIGHT * _relative_losses(latest, offered[None])
        weights = np.exp(SHARPNESS * (losses.min() - losses))
        terms = weights @ offered / weights.sum()
        widening = self.feedback.settle(self.delay) if self.outcomes >= FEWEST_OUTCOMES else 1.0
        if widening == 1 and not terms.any():
            return None
        newest = self.sample.rows[:DENSE]
        shift = float(terms[MIDDLE] + np.median(newest["units"] @ terms[KNOTS:]))
        goes_negative = bool(newest["negative"].sum() > max(NEGATIVE_SHARE * len(newest), FEW))
        correction = Correction(tuple(terms.tolist()), widening, shift, self.outcomes, goes_negative)
        # Each candidate's shift has its own error, and the candidates disagree.
        apart = offered[:, MIDDLE] + offered[:, KNOTS:] @ np.median(newest["units"], axis=0) - shift
        variance = np.average(variances * correction.stretch**2 + apart**2, weights=weights)
        return replace(correction, shift_error=float(np.sqrt(variance)))

    def _remember(self, now: float, offered: Floats) -> None:
        snapshots = np.append(self.snapshots, np.zeros(1, SNAPSHOT))
        snapshots[-1] = (max(now, snapshots["at"][-2]), self.outcomes, offered)
        if len(snapshots) > MOST_SNAPSHOTS:
            # Drop the one whose neighbours are closest together for their age.
            counts = snapshots["outcomes"]
            gaps = (counts[2:] - counts[:-2]) / (self.outcomes - counts[1:-1] + 1)
            snapshots = np.delete(snapshots, gaps.argmin() + 1)
        self.snapshots = snapshots


def _relative_losses(rows: Records, terms: Floats) -> Floats:
    """Each candidate's pinball loss beyond the best one's. `terms` is (rows, CANDIDATES, TERMS)."""
    errors = residuals_after(rows, terms)
    shares = np.array(PROBABILITIES)
    losses = np.maximum(shares * errors, (shares - 1) * errors) @ KNOT_WEIGHTS
    regrets = np.minimum(losses - losses.min(axis=1, keepdims=True), LARGEST_MISS)
    relative: Floats = regrets.mean(axis=0) / NORMAL_LOSS
    return relative
