"""Candidate corrections, from none at all to one that follows the last few dozen outcomes.

Each candidate starts from the one before it, looks at a shorter window, and moves towards that window's own
offsets only as far as the window disagrees with it beyond chance. So with no drift all of them are zero.
"""

import math

import numpy as np

from giveortake.models.arrays import Floats
from giveortake.models.correction.evidence import Records, Sample, residuals_after
from giveortake.models.correction.knots import KNOTS, MIDDLE, NORMAL_SCORES, PROBABILITIES, TERMS

FEWEST_OUTCOMES = 30
WINDOWS = tuple(FEWEST_OUTCOMES * 2**power for power in range(19, -1, -1))
CANDIDATES = 2 * (1 + len(WINDOWS))

# A window that agrees with the offsets exceeds this chi-squared, of 5 degrees of freedom, once in 1,000.
CHANCE_DISAGREEMENT = 20.5
# This many wild outcomes on one side cannot set an outer knot.
FEW = 8
# By how much a shift must reduce the scatter to be taken, in units of 1 / sqrt(outcomes).
CLEARLY_BETTER = 1.0
# The median of normal errors varies this many times as much as their mean.
MEDIAN_VARIANCE = math.pi / 2

_SHARES = np.array(PROBABILITIES)
# The inverse covariance of the shares of one outcome that lie under each knot.
_PRECISION = np.linalg.inv(np.minimum.outer(_SHARES, _SHARES) - np.outer(_SHARES, _SHARES))


def candidates(sample: Sample) -> tuple[Floats, Floats]:
    """(CANDIDATES, TERMS), and the variance of each one's shift where errors have a variance of 1.

    There is one for each memory, and then the same without their shift. A change of width often lasts where
    a shift does not, since a forecaster follows a shift by itself.
    """
    terms, variances = _by_memory(sample)
    unshifted = np.zeros_like(terms)
    unshifted[:, :KNOTS] = (terms[:, :KNOTS] - terms[:, KNOTS - 1 :: -1]) / 2
    return np.vstack([terms, unshifted]), np.append(variances, np.zeros_like(variances))


def _by_memory(sample: Sample) -> tuple[Floats, Floats]:
    """The first row is zero, and the last has the shortest memory."""
    terms, variances = np.zeros((1 + len(WINDOWS), TERMS)), np.zeros(1 + len(WINDOWS))
    sizes = np.searchsorted(np.cumsum(sample.weights), WINDOWS, "right")
    for at, size in enumerate(sizes.tolist()):
        terms[at + 1] = start = terms[at]
        variances[at + 1] = variances[at]
        if size < FEWEST_OUTCOMES or (at and size == sizes[at - 1]):
            continue
        rows, weights = sample.rows[:size], sample.weights[:size] / sample.weights[:size].sum()
        disagreement = _disagreement(_left_by(rows, start), weights)
        if disagreement > CHANCE_DISAGREEMENT:
            own = _own_shift(rows, weights)
            own[:KNOTS] = _own_offsets(_left_by(rows, own), weights)
            share = 1 - (CHANCE_DISAGREEMENT / disagreement) ** 2
            terms[at + 1] += share * (own - start)
            variances[at + 1] += share * (MEDIAN_VARIANCE * (weights @ weights) - variances[at])
    return terms, variances


def _left_by(rows: Records, terms: Floats) -> Floats:
    return residuals_after(rows, terms[None, None])[:, 0]


def _disagreement(residuals: Floats, weights: Floats) -> float:
    """Chi-squared of the shares under each knot. An outcome on a knot counts on whichever side suits."""
    under, not_over = weights @ (residuals < 0), weights @ (residuals <= 0)
    excess = np.clip(_SHARES, under, not_over) - _SHARES
    return float(excess @ _PRECISION @ excess / (weights @ weights))


def _own_shift(rows: Records, weights: Floats) -> Floats:
    """Terms with an amount or a share, if either explains the window clearly better than offsets alone."""
    errors, terms = rows["residuals"][:, MIDDLE].astype(np.float64), np.zeros(TERMS)
    least = _scatter(errors, weights) * math.exp(-CLEARLY_BETTER * np.sqrt(weights @ weights))
    for term, units in enumerate(rows["units"].T.astype(np.float64), KNOTS):
        size = _median(np.divide(errors, units, out=np.zeros(len(rows)), where=units != 0), weights)
        if (scatter := _scatter(errors - size * units, weights)) < least:
            least, terms = scatter, size * np.eye(TERMS)[term]
    return terms


def _scatter(errors: Floats, weights: Floats) -> float:
    """The mean distance from the median, with the furthest tenth drawn in."""
    distances = np.abs(errors - _median(errors, weights))
    return float(weights @ np.minimum(distances, np.quantile(distances, 0.9)))


def _median(values: Floats, weights: Floats) -> float:
    return float(np.quantile(values, 0.5, weights=weights, method="inverted_cdf"))


def _own_offsets(residuals: Floats, weights: Floats) -> Floats:
    """The offsets that put the right share of a window under each knot."""
    order = np.argsort(residuals.T, axis=1)
    ascending, weights = np.take_along_axis(residuals.T, order, axis=1), weights[order]
    ranks = (np.cumsum(weights, axis=1) - weights / 2 < _SHARES[:, None]).sum(axis=1)
    own: Floats = ascending[np.arange(KNOTS), np.minimum(ranks, ascending.shape[1] - 1)]
    # Where few outcomes lie beyond an outer knot, it goes no further than the quartiles suggest.
    slope = max(own[-2] - own[1], 0.0) / (NORMAL_SCORES[-2] - NORMAL_SCORES[1])
    suggested = own[MIDDLE] + slope * NORMAL_SCORES
    own[0] = max(own[0], min(ascending[0, FEW], suggested[0]))
    own[-1] = min(own[-1], max(ascending[-1, -1 - FEW], suggested[-1]))
    return own
