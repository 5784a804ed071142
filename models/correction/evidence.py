"""Outcomes as the learner takes them, and the bounded sample of them that it remembers."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from giveortake.models.arrays import Flags, Floats, Ints
from giveortake.models.correction.knots import KNOTS, TERMS

Records = NDArray[Any]

EVIDENCE = np.dtype(
    [
        ("key", "<u8"),  # a hash, which also serves as the row's random number
        ("served_at", "<f8"),
        ("residuals", "<f4", KNOTS),  # the outcome minus each uncorrected knot, in spreads
        ("units", "<f4", TERMS - KNOTS),  # how many spreads an amount of 1 is, and a share of 1
        ("negative", "?"),
    ]
)
# This many of the newest outcomes are all kept. Of those n times as old, one in n is.
DENSE = 512
# Keeps an absurd outcome finite in single precision.
LARGEST_RESIDUAL = 1e6
# Multiplying by it scatters neighbouring numbers over the 64 bits.
GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class NewOutcomes:
    """Outcomes that arrived together, and how the intervals that were served for them fared."""

    evidence: Records
    levels: Floats
    missed: Flags
    tied: Flags  # exactly on a bound

    @classmethod
    def of(
        cls,
        *,
        keys: Records,
        steps: Records,
        served_at: Floats,
        levels: Floats,
        lower: Floats,
        upper: Floats,
        truth: Floats,
        distances: Floats,
        spread: Floats,
        middle: Floats,
    ) -> "NewOutcomes":
        """`distances` is each true value minus its uncorrected knots, of which `middle` is the middle one.

        One value may have been forecast at many steps. It counts once, at a step picked by its hash.
        """
        rows = _one_of_each(keys, steps) if steps.any() else np.arange(len(keys))
        evidence, truth, lower, upper = np.empty(len(rows), EVIDENCE), truth[rows], lower[rows], upper[rows]
        evidence["key"], evidence["served_at"], evidence["negative"] = keys[rows], served_at[rows], truth < 0
        evidence["residuals"] = np.clip(
            distances[rows] / spread[rows, None], -LARGEST_RESIDUAL, LARGEST_RESIDUAL
        )
        evidence["units"] = np.column_stack([np.ones(len(rows)), middle[rows]]) / spread[rows, None]
        return cls(
            evidence, levels[rows], (truth < lower) | (truth > upper), (truth == lower) | (truth == upper)
        )


def _one_of_each(keys: Records, steps: Records) -> Ints:
    order = np.lexsort((steps, keys))
    distinct, firsts, counts = np.unique(keys[order], return_index=True, return_counts=True)
    rows: Ints = order[firsts + ((distinct * GOLDEN_RATIO) >> 33).astype(np.int64) % counts]
    return rows


def residuals_after(rows: Records, terms: Floats) -> Floats:
    """(rows, candidates, KNOTS): what is left of the residuals, given (rows or 1, candidates, TERMS)."""
    shifts = terms[..., KNOTS:] @ rows["units"][:, :, None].astype(np.float64)
    left: Floats = rows["residuals"][:, None, :] - terms[..., :KNOTS] - shifts
    return left


class Sample:
    """Outcomes from the last served to the first, each standing for `weights` of them.

    The order does not depend on when they arrived. Rows that were served together are in random order.
    """

    def __init__(self, rows: Records | None = None, weights: Floats | None = None) -> None:
        self.rows = np.empty(0, EVIDENCE) if rows is None else rows
        self.weights = np.empty(0) if weights is None else weights

    def add(self, fresh: Records) -> None:
        rows = np.concatenate([self.rows, fresh])
        weights = np.concatenate([self.weights, np.ones(len(fresh))])
        order = np.lexsort((rows["key"] >> 32, -rows["served_at"]))
        weights = weights[order]
        weights = np.maximum(weights, np.cumsum(weights) / DENSE)
        lots = (rows["key"][order] & 0xFFFFFFFF) / 2**32
        kept = lots * weights < 1
        self.rows, self.weights = rows[order[kept]], weights[kept]

    def revise(self, revised: Records) -> None:
        """Put corrected outcomes in the place of those that the sample holds."""
        _, old, new = np.intersect1d(self.rows["key"], revised["key"], return_indices=True)
        self.rows[old] = revised[new]
