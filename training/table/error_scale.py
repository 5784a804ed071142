"""Fit each row's error scale, and the smearing that makes the estimate a mean."""

from dataclasses import replace

import numpy as np
from scipy.optimize import brentq

from giveortake.models.arrays import Floats, Ints, Singles
from giveortake.models.table.error_scale import ErrorScale, Smearing
from giveortake.models.table.target import Warp
from giveortake.training.table.folds import Folds

# Ridge penalties to try, for (the committee's signals, the inputs), on standardised clues.
PENALTIES = ((20, 60), (20, 400), (60, 4000), (400, 40_000))
MOST_ROWS = 20_000
STEPS = 10
# A row's error counts as at most this many times its scale, so that one outlier cannot set the slopes.
LARGEST_RATIO = 8
FURTHEST_REACH = 4.0
# An error of this many scales is not noise.
WILD = 15


def choose_difficulty(
    clues: Singles, signals: int, errors: Floats, folds: Folds
) -> tuple[ErrorScale, Floats]:
    """The model that predicts held-out error sizes best, and its cross-fitted scales."""
    sizes = np.abs(errors) + max(0.02 * float(np.abs(errors).mean()), 1e-9)
    trials = []
    for pair in PENALTIES:
        penalty = np.repeat(pair, [signals, clues.shape[1] - signals])

        def predict(fitting: Ints, held: Ints, penalty: Floats = penalty) -> Floats:
            fitting = fitting[:MOST_ROWS]
            return fit_difficulty(clues[fitting], sizes[fitting], penalty).scale(clues[held])

        scales = folds.cross_fit(predict, len(sizes))
        # The Laplace likelihood, with the fit's own tolerance of outliers.
        ratios = sizes / scales
        misfit = np.minimum(ratios, LARGEST_RATIO) + LARGEST_RATIO * np.log(
            np.maximum(ratios / LARGEST_RATIO, 1)
        )
        trials.append((np.mean(np.log(scales) + misfit), penalty, scales))
    _, penalty, scales = min(trials, key=lambda trial: trial[0])
    return fit_difficulty(clues[:MOST_ROWS], sizes[:MOST_ROWS], penalty), scales


def fit_difficulty(clues: Singles, sizes: Floats, penalty: Floats) -> ErrorScale:
    """A gamma regression with a log link, by Fisher scoring, whose information matrix never changes."""
    centre = clues.mean(0, dtype=np.float64)
    design = (clues - centre).astype(np.float32)
    spread = np.sqrt(np.einsum("ij,ij->j", design, design) / len(design)).astype(np.float64)
    # Three standard deviations, but a flag's two values are never cut.
    reach = np.maximum(
        3 * spread, np.where(spread < 1, 2.0, 0.0) * (np.arange(len(spread)) >= np.argmax(penalty))
    )
    low, high = np.maximum(clues.min(0), centre - reach), np.minimum(clues.max(0), centre + reach)
    unit = np.maximum(spread, 1e-6)
    unit[np.argmax(penalty) :] = 1  # the inputs have their own unit
    design = np.clip(
        design, (low - centre).astype(np.float32), (high - centre).astype(np.float32)
    ) / unit.astype(np.float32)
    inverse = np.linalg.inv(design.T @ design + np.diag(penalty.astype(np.float64)))
    intercept, slopes = float(np.log(sizes.mean())), np.zeros(len(centre))
    for _ in range(STEPS):
        scales = np.exp(np.clip(intercept + design @ slopes.astype(np.float32), -60, 60).astype(np.float64))
        surprise = np.minimum(sizes / scales, LARGEST_RATIO) - 1
        intercept += 0.8 * surprise.mean()
        slopes += 0.8 * inverse @ (surprise.astype(np.float32) @ design - penalty * slopes)
    slopes /= unit
    least, most = float(scales.min()) / 1.5, float(scales.max()) * 1.5
    return ErrorScale(np.array([slopes, low, high]), float(intercept - slopes @ centre), least, most)


def fit_smearing(
    warp: Warp, centres: Floats, scales: Floats, truth: Floats, weights: Floats, floor: float, cap: float
) -> Smearing:
    """The shift centres the warped errors, and the reach makes the estimates add up to the truth."""
    # A stray value, such as a code for "unknown", must not move every other row's estimate.
    truth = warp.undo(np.clip(warp.apply(truth), centres - WILD * scales, centres + WILD * scales))
    shift = float(
        np.average(warp.apply(truth) - centres, weights=weights) / np.average(scales, weights=weights)
    )
    smearing = Smearing(warp, shift, 0.0, floor, cap)

    def excess(reach: float) -> float:
        estimates, _ = replace(smearing, reach=reach).apply(centres, scales, scales)
        return float(np.average(estimates - truth, weights=weights))

    if warp.power == 1:
        return smearing
    near, far = excess(0.0), excess(FURTHEST_REACH)
    reach = (
        brentq(excess, 0, FURTHEST_REACH, xtol=1e-3)
        if near * far < 0
        else FURTHEST_REACH * (abs(far) < abs(near))
    )
    return replace(smearing, reach=float(reach))
