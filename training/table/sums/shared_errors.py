"""How strongly held-out errors go together, from the products of all pairs of rows that share a label."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq, nnls
from scipy.special import ndtr, stdtrit

from giveortake.models.arrays import Floats, Ints
from giveortake.models.table.sums.errors import SCORES

# Past this skewness of a mean, its correction would grow without bound.
MOST_SKEW = 0.55


def codes_of(labels: Floats | Ints) -> Ints:
    return np.unique(labels, return_inverse=True)[1]


def both(first: Ints, second: Ints) -> Ints:
    """Codes that are equal where both of these are."""
    return codes_of(first * (second.max() + 1) + second)


def pair_products(values: Floats, codes: Ints) -> float:
    """Summed over the ordered pairs of different rows with one code."""
    return float(np.sum(np.bincount(codes, values) ** 2) - values @ values)


@dataclass(frozen=True)
class Partitions:
    """Ways in which rows belong together, each with the correlation that it adds."""

    codes: Sequence[Ints]
    correlations: Floats

    @classmethod
    def fit(cls, errors: Floats, spread: Floats, codes: Sequence[Ints]) -> "Partitions":
        """Non-negative least squares of each pair's product on what the pair shares."""
        if not codes:
            return cls(codes, np.zeros(0))
        overlaps = np.array([[pair_products(spread, both(one, other)) for one in codes] for other in codes])
        products = np.array([pair_products(errors, each) for each in codes])
        # Partitions may be equal, or have no pairs.
        root = np.linalg.cholesky(overlaps + np.diag(1e-6 * np.diag(overlaps) + 1e-6 * spread @ spread))
        return cls(codes, np.minimum(nnls(root.T, np.linalg.solve(root, products))[0], 1))

    def covariance(self, spread: Floats, within: Ints) -> float:
        """What they add up to, over the pairs of rows with one code in `within`."""
        pairs = zip(self.correlations, self.codes, strict=True)
        return sum(value * pair_products(spread, both(within, codes)) for value, codes in pairs if value)


def segment_correlations(
    errors: Floats, spread: Floats, codes: Ints, count: int, known: Partitions
) -> Floats:
    """(count,): the variance of the model's error for each segment, in squared spreads.

    Where the model has left a segment's effect out, the held-out errors in it go together. Where it has
    learned the effect, they pull against each other, since each informs the others' estimates. By about as
    much, the model has learned their noise, and new rows share that error.
    """
    explained = known.covariance(spread, codes)
    found = pair_products(errors, codes) - explained
    design_effect = 1 + explained / (spread @ spread)
    pairs = np.maximum(np.bincount(codes, spread, count) ** 2 - np.bincount(codes, spread**2, count), 0)
    rows = np.bincount(codes, minlength=count) / design_effect
    # With few segments, a finding is uncertain, so one standard error is added to it.
    noise = design_effect * np.sqrt(
        2 * np.sum(pairs * np.bincount(codes, spread**2, count) / np.maximum(rows * design_effect, 1))
    )
    if not pairs.sum():
        return np.zeros(count)
    if found > noise:
        return np.full(count, min(found / pairs.sum(), 1.0))

    def excess(log_prior_rows: float) -> float:
        return float(np.sum(pairs / (rows + np.exp(log_prior_rows))) - max(-found, 0) - noise)

    prior_rows = np.exp(brentq(excess, 0, 50, xtol=0.01)) if excess(0) > 0 > excess(50) else 1.0
    correlations: Floats = 1 / (rows + prior_rows)
    return correlations


def shared_quantiles(errors: Floats, units: Ints) -> Floats:
    """Of the true mean error about the measured one, in standard errors, given independent `units`.

    Student's t, with Hall's (1992) correction for skew: a sample that lacks its rare large values has both
    a low mean and a low variance.
    """
    totals = np.bincount(units, errors)
    totals = totals / (np.linalg.norm(totals) or 1)
    skew = float(np.clip(np.sum(totals**3), -MOST_SKEW, MOST_SKEW))
    plain: Floats = stdtrit(max(len(totals) - 1, 2), ndtr(SCORES))
    if abs(skew) < 1e-6:
        return plain
    corrected: Floats = 3 / skew * (1 - np.cbrt(1 - skew * (plain + skew / 6)))
    return corrected
