"""How the errors of rows add up.

Each row has a spread, the standard deviation of its error. Two rows' errors have a covariance of their
spreads times a correlation, which depends on what they share: the model, a segment, a group or a time.
"""

from dataclasses import dataclass

import numpy as np

from giveortake.models.arrays import Floats, Ints
from giveortake.models.bundle.stored import stored

# Quantiles are tabulated at these normal scores.
SCORES = np.linspace(-3, 3, 61)
# All the categories that training did not see are in this segment.
UNSEEN_SEGMENT = 1


@stored("row_spread")
@dataclass(frozen=True)
class RowSpread:
    """A row's variance is a product of powers of its interval's width and of its estimate's size."""

    offsets: Floats  # (2,): added to the width and to the size, which may be 0
    coefficients: Floats  # (3,): the logarithm of the factor, and the two powers
    estimates: Floats  # rising, with the chance at each that the true value is not 0
    chances: Floats

    def covariates(self, estimate: Floats, width: Floats) -> Floats:
        """(rows, 2)."""
        logs: Floats = np.log1p(np.column_stack([width, np.abs(estimate)]) / self.offsets)
        return logs

    def spread(self, estimate: Floats, width: Floats) -> Floats:
        logs = self.coefficients[0] + (self.covariates(estimate, width) * self.coefficients[1:]).sum(axis=1)
        spreads: Floats = np.exp(logs / 2)
        return spreads

    def chance_not_zero(self, estimate: Floats) -> Floats:
        return np.interp(estimate, self.estimates, self.chances)


@stored("sum_segments")
@dataclass(frozen=True)
class FeatureSegments:
    """One feature's categories or ranges. The model's error for a segment is shared by all its rows."""

    feature: int
    edges: Floats  # between the ranges of a number; empty for a category
    shares: Floats  # (segments,): of the held-out rows' spread
    correlations: Floats  # (segments,)
    new_correlation: float  # between the rows of one category that training did not see

    def of(self, features: Floats) -> Ints:
        """Each row's segment: 0 for a gap, 1 for an unseen category, and then the categories or ranges."""
        values = features[:, self.feature]
        codes = np.searchsorted(self.edges, values) if len(self.edges) else values
        return np.where(np.isnan(values), 0, np.clip(codes + 2, UNSEEN_SEGMENT, len(self.shares) - 1)).astype(
            np.int64
        )


@stored("shared_time")
@dataclass(frozen=True)
class SharedTime:
    """Rows whose times fall in one span of this length miss together. Length 0 means the same moment."""

    feature: int
    origin: float
    length: float
    correlation: float

    def of(self, features: Floats) -> Floats:
        """A label for each row's span."""
        times = features[:, self.feature]
        return np.floor((times - self.origin) / self.length + 1e-9) if self.length else times


@stored("shared_group")
@dataclass(frozen=True)
class SharedGroup:
    column: str
    correlation: float
    company: float  # how many other rows shared a held-out row's group, on average


@stored("sum_errors")
@dataclass(frozen=True)
class SumErrors:
    rows: RowSpread
    bias: float  # the mean error, in spreads
    # Quantiles of the sum of independent errors, in its standard deviations, by the effective number of rows.
    sizes: Floats
    quantiles: Floats  # (sizes, scores)
    # The correlation between any two rows, and the quantiles of shared errors in their standard deviations.
    correlation: float
    shared_quantiles: Floats  # (scores,)
    segments: tuple[FeatureSegments, ...]
    times: tuple[SharedTime, ...]
    group: SharedGroup | None
    # Under --time: the trend's doubt, on the warped scale, that the correlations above already hold.
    counted_trend_doubt: float = 0.0

    def error_quantile(self, score: Floats, size: Floats, own: Floats, shared: Floats) -> Floats:
        """For each sum, the quantile of its error at a normal score. `own` and `shared` are variances.

        The two parts keep their own shapes, and their distances from 0 add as standard deviations do.
        """
        place = (score - SCORES[0]) / (SCORES[1] - SCORES[0])
        left = np.clip(np.floor(place), 0, len(SCORES) - 2).astype(np.int64)
        height = np.interp(np.log(size), np.log(self.sizes), np.arange(len(self.sizes)))
        below = np.minimum(height.astype(np.int64), len(self.sizes) - 2)
        table = self.quantiles
        alone = _between(
            _between(table[below, left], table[below, left + 1], place - left),
            _between(table[below + 1, left], table[below + 1, left + 1], place - left),
            height - below,
        )
        together = _between(self.shared_quantiles[left], self.shared_quantiles[left + 1], place - left)
        square = own * alone * np.abs(alone) + shared * together * np.abs(together)
        distance: Floats = np.sign(square) * np.sqrt(np.abs(square))
        return distance


def _between(start: Floats, end: Floats, share: Floats) -> Floats:
    return start + share * (end - start)
