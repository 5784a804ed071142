"""Each method goes through a stream round by round, and gives every row's bounds."""

import warnings

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin

from benchmarks.replay.streams import LEVEL
from giveortake.models.correction.answers import RowMoves
from giveortake.models.correction.evidence import NewOutcomes
from giveortake.models.correction.knots import KNOTS, MIDDLE, PROBABILITIES, spreads
from giveortake.models.correction.learner import Learner

# MAPIE adapts its level one row at a time, at about a millisecond each. So it sees this many a round for
# that, with a step size to match, and all rows for its window of errors.
ADAPTED_ROWS = 10


def _knots(stream):
    return np.column_stack([stream[f"quantile_{probability}"] for probability in PROBABILITIES])


def _rounds(stream):
    """Each round's number, the rows whose outcomes have just become known, and the rows to answer."""
    rounds, known_in = stream["round"], stream["known_in"]
    for number in np.unique(rounds).tolist():
        yield number, np.flatnonzero(known_in == number), np.flatnonzero(rounds == number)


def fixed(stream):
    return stream["lower"].copy(), stream["upper"].copy()


def corrected(stream):
    """The server's own learner and correction."""
    knots, truth, estimate, (lower, upper) = (
        _knots(stream),
        stream["truth"],
        stream["estimate"],
        fixed(stream),
    )
    spread, learner, correction = spreads(knots, estimate), Learner(), None
    keys = np.random.default_rng(0).integers(2**64, size=stream["key"].max() + 1, dtype=np.uint64)[
        stream["key"]
    ]
    for number, known, served in _rounds(stream):
        if len(known := known[spread[known] > 0]):
            delivery = NewOutcomes.of(
                keys=keys[known],
                steps=stream["step"][known],
                served_at=stream["round"][known] + 1.5,
                levels=np.full(len(known), LEVEL),
                lower=lower[known],
                upper=upper[known],
                truth=truth[known],
                distances=truth[known, None] - knots[known],
                spread=spread[known],
                middle=knots[known, MIDDLE],
            )
            learner.add(delivery)
            correction = learner.correction(now=number + 1.0)
        if correction:
            moves = RowMoves(correction, knots[served], spread[served], stream.limits)
            lower[served], upper[served] = moves.interval(
                lower[served], upper[served], LEVEL, moves.estimate(estimate[served])
            )
    return lower, upper


class Zero(RegressorMixin, BaseEstimator):
    """MAPIE is given errors, whose estimate is 0."""

    def fit(self, rows, errors):
        self.n_features_in_ = 1
        return self

    def predict(self, rows):
        return np.zeros(len(rows))


def mapie(stream, window, gamma, scaled):
    """Adaptive conformal inference on a sliding window of signed errors, around giveortake's estimates.

    It starts from errors drawn from the bundle's own quantiles, so it is as well calibrated at first. With
    `scaled`, errors are in units of each row's own interval, so that it has giveortake's widths too.
    """
    from mapie.regression import TimeSeriesRegressor

    knots, rng, (lower, upper) = _knots(stream), np.random.default_rng(0), fixed(stream)
    centre, down, up = stream["estimate"], np.ones(len(knots)), np.ones(len(knots))
    if scaled:
        centre, least = knots[:, MIDDLE], np.maximum(spreads(knots, centre) / 10, 1e-9)
        down, up = np.maximum(centre - lower, least), np.maximum(upper - centre, least)

    def errors(values, rows):
        return (values - centre[rows]) / np.where(values < centre[rows], down[rows], up[rows])

    def inputs(count):
        return np.zeros((count, 1))

    drawn = rng.integers(len(knots), size=window)
    scores = np.interp(rng.permutation(window) + 0.5, np.array(PROBABILITIES) * window, np.arange(KNOTS))
    start = errors(_design_effect_of_days(knots[drawn], scores, rng), drawn)
    peer = TimeSeriesRegressor(Zero().fit(None, None), method="aci", cv="prefit").fit(inputs(window), start)
    with warnings.catch_warnings(action="ignore"):
        for _, known, served in _rounds(stream):
            if len(known):
                fresh = rng.permutation(errors(stream["truth"][known], known))[:window]
                if gamma:
                    some = fresh[:ADAPTED_ROWS]
                    peer.adapt_conformal_inference(inputs(len(some)), some, gamma, confidence_level=LEVEL)
                peer.update(inputs(len(fresh)), fresh)
            ends = peer.predict(inputs(1), confidence_level=LEVEL, allow_infinite_bounds=True)[1][0, :, 0]
            # An infinite bound would score infinitely, so it gets the window's extreme.
            ends = np.clip(np.sort(ends), peer.conformity_scores.min(), peer.conformity_scores.max())
            for bounds, end in zip((lower, upper), ends, strict=True):
                moved = centre[served] + end * (down if end < 0 else up)[served]
                bounds[served] = np.clip(moved, stream.limits.floor, stream.limits.cap)
    return lower, upper


def _design_effect_of_days(knots, places, rng):
    """Each row's value at a fractional place among its knots. At either end, a draw from beyond that knot."""
    rows, left = np.arange(len(knots)), np.minimum(places.astype(int), knots.shape[1] - 2)
    values = knots[rows, left] + (places - left) * (knots[rows, left + 1] - knots[rows, left])
    beyond = (values - knots[:, MIDDLE]) * rng.exponential(0.25, len(knots))
    return values + np.where((places == 0) | (places == knots.shape[1] - 1), beyond, 0)
