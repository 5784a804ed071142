"""Fitting the spread of errors, and gathering their scores step by step."""

from statistics import NormalDist

import numpy as np

from giveortake.models.arrays import Floats, Ints
from giveortake.models.forecast.calibration import Calibration, Spread
from giveortake.models.forecast.mean_distribution import EDGES
from giveortake.training.forecast.cases import Cases, Errors

# Ridge on the spread's slopes, for each time that a true value comes up among the cases.
RIDGE = 10.0
# It grows by this factor as the true values fall from 600 to 200: one calm spell is little evidence.
LONE_RIDGE, LONE_VALUES = 4.0, (200, 600)
# One wild error may pull on the spread only as hard as an error of this many spreads.
LARGEST = 5.0
MOST_CASES = 30_000
# Neighbouring steps share a band until it has this many scores; it keeps at most that many.
BAND, MOST_SCORES = 10_000, 20_000
# Series of one kind, ordinary or intermittent, need this many scores to be calibrated on their own.
FEWEST_OF_A_KIND = 300
# The first round had nothing to learn from, so its scores are dropped once this many later ones exist.
FEWEST_LATER = 100
# The scores' shape is drawn towards a logistic's, which counts as this many true values.
SHAPE_VALUES = 1500
# Margins on the scores. A backtest understates later errors when it has few values, or spans few horizons.
FEW_WINDOWS, SHORT_SPAN = 0.12, 0.12
# An offset counts once its square is this many times its variance over the rounds.
OFFSET_THRESHOLD = 4.0
# A mean follows half of the scores' skew at this many true values, and no score beyond this size.
SKEW_VALUES, WILDEST = 40, 12.0
NAIVE_VALUES = 12  # true values, before the naive forecast can be found better
# The mean scores of a normal distribution, which stand in until there is a backtest.
NORMAL_SCORES: Floats = -np.diff(
    [0, *(NormalDist().pdf(NormalDist().inv_cdf(p)) for p in EDGES[1:-1]), 0]
) / np.diff(EDGES)


def calibrate(cases: Cases, horizon: int) -> tuple[Calibration, Calibration]:
    """For single steps, and for running totals."""
    if not len(cases):
        return Calibration.blank(horizon), Calibration.blank(horizon)
    sample = np.random.default_rng(0).permutation(len(cases))[:MOST_CASES]
    values = cases.distinct_values()
    small_sample_factor = float(np.interp(values, LONE_VALUES, (LONE_RIDGE, 1)))
    ridge = RIDGE * small_sample_factor * (1 + len(sample) / values)
    steps, totals = (fit_spread(errors, sample, ridge) for errors in (cases.steps, cases.totals))
    return rescored(steps, totals, _after_first_round(cases), horizon)


def rescored(steps: Spread, totals: Spread, cases: Cases, horizon: int) -> tuple[Calibration, Calibration]:
    if not len(cases):
        return Calibration.blank(horizon), Calibration.blank(horizon)
    bands, members = np.zeros((2, horizon), np.int64), list[Ints]()
    mixed = min(cases.sparse.sum(), (~cases.sparse).sum()) >= FEWEST_OF_A_KIND
    for kind in range(1 + int(mixed)):
        rows = np.flatnonzero(cases.sparse == kind) if mixed else np.arange(len(cases))
        own = _bands(np.bincount(cases.step[rows], minlength=horizon))
        bands[kind:] = own + len(members)
        members += [rows[own[cases.step[rows]] == band] for band in range(own.max() + 1)]

    evidence = cases.distinct_values(), len(np.unique(cases.series)), horizon

    def calibrated(spread: Spread, errors: Errors) -> Calibration:
        scores = errors.error / spread.factor(errors.features)
        scores = scores - np.where(
            cases.sparse, 0, _unrepeated_offset(scores[~cases.sparse], cases.round[~cases.sparse])
        )
        by_band = tuple(
            _band_scores(scores[rows], *evidence, bool(cases.sparse[rows].mean() > 0.5)) for rows in members
        )
        return Calibration(spread, bands, by_band)

    return calibrated(steps, cases.steps), calibrated(totals, cases.totals)


def fit_mean_scores(cases: Cases, spread: Spread) -> Floats:
    """The scores that a mean is taken over: the mean of those between each two of EDGES."""
    cases = _after_first_round(cases[~cases.sparse])
    if not len(cases):
        return NORMAL_SCORES
    scores = cases.steps.error / spread.factor(cases.steps.features)
    scores = np.sort(np.clip(scores - _unrepeated_offset(scores, cases.round), -WILDEST, WILDEST))
    sums = np.interp(EDGES * len(scores), np.arange(len(scores) + 1), np.append(0, np.cumsum(scores)))
    means = np.diff(sums) / np.diff(EDGES) / len(scores)
    symmetric, values = (means - means[::-1]) / 2, cases.distinct_values()
    shrunk: Floats = symmetric + (means - symmetric) * values / (values + SKEW_VALUES)
    return shrunk


def fit_naive_share(cases: Cases) -> float:
    """The weight that the seasonal naive forecast should have had, if it was the better of the two."""
    cases = cases[cases.corrected]
    own, naive = cases.base_error - cases.correction, cases.naive_error
    if cases.distinct_values() < NAIVE_VALUES or np.abs(naive).sum() >= np.abs(own).sum():
        return 0.0
    return min((0.5, 0.75, 0.9, 1.0), key=lambda share: np.abs(own + share * (naive - own)).sum())


def _after_first_round(cases: Cases) -> Cases:
    later = cases.round > 0
    return cases[later] if later.sum() >= FEWEST_LATER else cases


def _unrepeated_offset(scores: Floats, rounds: Ints) -> float:
    """The part of the scores' offset that the rounds do not agree on, and that the future will not repeat."""
    offsets = [np.clip(scores[rounds == each], -1.5, 1.5).mean() for each in np.unique(rounds)]
    if len(offsets) < 2:
        return 0.0
    offset, variance = np.clip(scores, -1.5, 1.5).mean(), np.var(offsets, ddof=1) / len(offsets)
    return float(offset * min(OFFSET_THRESHOLD * variance / (offset**2 + 1e-12), 1))


def fit_spread(errors: Errors, rows: Ints, ridge: float) -> Spread:
    """A gamma regression of the errors' sizes, by Fisher scoring."""
    features = errors.features[rows].astype(np.float64)
    sizes = np.abs(errors.error[rows]) * np.sqrt(np.pi / 2)
    means = features.mean(axis=0)
    design = np.column_stack([np.ones(len(rows)), features - means])
    penalty = np.full(design.shape[1], ridge)
    inverse, weights = np.linalg.inv(design.T @ design + np.diag(penalty)), np.zeros(design.shape[1])
    for _ in range(8):
        surprise = np.minimum(sizes * np.exp(-(design @ weights)), LARGEST) - 1
        weights += 0.8 * inverse @ (surprise @ design - penalty * weights)
    return Spread(
        float(weights[0] - means @ weights[1:]), weights[1:], features.min(axis=0), features.max(axis=0)
    )


def _bands(counts: Ints) -> Ints:
    """Each step's band. The last steps have the fewest scores, so bands are filled from the end."""
    bands, band, held = np.zeros(len(counts), np.int64), 0, 0
    for step in reversed(range(len(counts))):
        if held >= BAND and counts[: step + 1].sum() >= BAND:
            band, held = band + 1, 0
        bands[step], held = band, held + counts[step]
    return band - bands


def _band_scores(scores: Floats, values: int, series: int, horizon: int, skewed: bool) -> Floats:
    """Sorted, smoothed and widened. Forecasts overlap, so the evidence is the `values` distinct true values
    in `series` series, and not the number of scores."""
    scores = np.sort(scores)
    scores = scores[np.linspace(0, len(scores) - 1, min(len(scores), MOST_SCORES)).round().astype(np.int64)]
    if not skewed:
        ranks = np.arange(1, len(scores) + 1)
        logistic = np.log(ranks / ranks[::-1]) * np.abs(scores).mean() / np.log(4)
        scores += (logistic - scores) * SHAPE_VALUES / (SHAPE_VALUES + values)
    margin: float = (
        1 + FEW_WINDOWS * np.sqrt(horizon / values) + SHORT_SPAN * min(horizon * series / values, 2)
    )
    return scores * margin
