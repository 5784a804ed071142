"""A correction, and how it moves any quantile of a row."""

from dataclasses import dataclass

import numpy as np

from giveortake.models.arrays import Floats
from giveortake.models.correction.knots import AMOUNT, KNOTS, MIDDLE, NORMAL_SCORES, SHARE, SPAN
from giveortake.models.jit import kernel

# Equal knots are told apart by their probabilities, through a gap of this many spreads.
TIE_GAP = 1e-6
# The least gap, in spreads, from which the stretch of a tail is judged.
LEAST_GAP = 0.05


@dataclass(frozen=True)
class Correction:
    """The knots move by the `terms` that knots.py lists. Then `widening` scales them about the middle."""

    terms: tuple[float, ...]
    widening: float
    shift: float  # how far the middle of a typical row moves, in spreads
    outcomes: int  # that it was learned from
    goes_negative: bool = False  # whether recent outcomes break a floor of 0
    shift_error: float = 0.0  # the standard error of `shift`

    @property
    def stretch(self) -> float:
        """About how many times as wide a 90% interval gets."""
        return max(1 + (self.terms[KNOTS - 1] - self.terms[0]) / SPAN, 0.0) * self.widening

    def moved_knots(self, knots: Floats, spread: Floats) -> Floats:
        return _moved_knots(knots, spread, np.array(self.terms), self.widening)


@kernel
def _moved_knots(knots: Floats, spread: Floats, terms: Floats, widening: float) -> Floats:
    """Knots that would cross stop at their inner neighbour."""
    moved = np.empty_like(knots)
    for row in range(len(knots)):
        middle = knots[row, MIDDLE] + terms[MIDDLE] * spread[row]
        shift = terms[AMOUNT] + terms[SHARE] * knots[row, MIDDLE] if spread[row] > 0 else 0.0
        for k in range(KNOTS):
            moved[row, k] = shift + middle + widening * (knots[row, k] + terms[k] * spread[row] - middle)
        for k in range(MIDDLE + 1, KNOTS):
            moved[row, k] = max(moved[row, k], moved[row, k - 1])
        for k in range(MIDDLE - 1, -1, -1):
            moved[row, k] = min(moved[row, k], moved[row, k + 1])
    return moved


@kernel
def follow_knots(values: Floats, score: float, knots: Floats, moved: Floats, spread: Floats) -> Floats:
    """Where each row's value goes when its knots move: in proportion between them, and in the tails.

    `score` is the normal score of the probability that the values stand for.
    """
    out = values.copy()
    for row in range(len(values)):
        if not spread[row] > 0:
            continue
        gap = TIE_GAP * spread[row]
        value, k = values[row] + gap * score, 0
        while k < KNOTS and value > knots[row, k] + gap * NORMAL_SCORES[k]:
            k += 1
        if 0 < k < KNOTS:
            left, right = (
                knots[row, k - 1] + gap * NORMAL_SCORES[k - 1],
                knots[row, k] + gap * NORMAL_SCORES[k],
            )
            share = (
                1.0 if values[row] == knots[row, k] != knots[row, k - 1] else (value - left) / (right - left)
            )
            out[row] = moved[row, k - 1] + share * (moved[row, k] - moved[row, k - 1])
        else:
            end, least = min(k, KNOTS - 1), LEAST_GAP * spread[row]
            before = max(abs(knots[row, end] - knots[row, MIDDLE]), least)
            after = max(abs(moved[row, end] - moved[row, MIDDLE]), least)
            out[row] = moved[row, end] + (values[row] - knots[row, end]) * after / before
    return out
