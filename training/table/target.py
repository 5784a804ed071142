"""Choose the scale on which the target is modelled."""

from collections.abc import Callable

import numpy as np

from giveortake.models.arrays import Floats
from giveortake.models.evaluation.scores import interval_scores
from giveortake.models.table.target import Warp
from giveortake.training.learners.networks import fit_network
from giveortake.training.table.encoder import skewness
from giveortake.training.table.sample import Sample

POWERS = (0.5, 0.25, 0.0)
# In standard errors of the gain.
CLEAR_GAIN, CLEAR_LOSS = 0.5, 3.0
# Errors are lopsided if they reach this many times as far above their median as below it.
LOPSIDED = 3.0
# A target with both signs is bent only from this skewness.
LEAST_SKEW = 1.0
ZERO_SHARE, FEW_VALUES = 0.1, 30
BIN_ROWS, MOST_BINS = 100, 4
PILOT_ROWS = 3000


def fit_warp(target: Floats, power: float) -> Warp:
    sizes = np.abs(target[target != 0])
    # Values below the unit are left about linear, so zeros and small values do not fly off.
    # A target that crosses zero is bent only in its tails.
    unit = (
        float(np.median(sizes) if _crosses_zero(target) else np.quantile(sizes, 0.1) / 2)
        if len(sizes)
        else 1.0
    )
    bent = Warp(power, unit, 0, 1).apply(target)
    return Warp(power, unit, float(bent.mean()), float(bent.std()) if np.ptp(bent) else 1e-30)


def choose_warp(target: Floats, truth: Floats, centres: Callable[[Warp], Floats]) -> Warp:
    """Bend as far as clearly tightens rough intervals around `centres`, which predict `truth`."""
    best = fit_warp(target, 1.0)
    if np.abs(target).max() <= 2 * np.abs(target).min() or np.ptp(target) == 0:
        return best  # over so short a span, every power is nearly straight
    if _crosses_zero(target) and abs(skewness(target)) < LEAST_SKEW:
        return best
    if np.mean(target == 0) > ZERO_SHARE and len(np.unique(target[:5000])) > FEW_VALUES:
        # The root keeps a few large amounts from hiding which rows have any. A stronger bend makes the
        # way back to a mean erratic.
        return fit_warp(target, 0.5)
    span = np.array([target.min(), target.max()])
    plain = centres(best)
    best_scores = _rough_scores(best, plain, truth, span)
    # Unbent, such rows crowd at the lower bound, and the least difference between the folds' fits and the
    # served one moves many of them past it. So it takes a clear loss to leave the target unbent.
    crowded = target.min() >= 0 and _is_lopsided(best.apply(truth) - plain)
    for power in POWERS[:1] if np.mean(target == 0) > ZERO_SHARE else POWERS:
        warp = fit_warp(target, power)
        scores = _rough_scores(warp, centres(warp), truth, span)
        gain = best_scores - scores
        needed = -CLEAR_LOSS if crowded and best.power == 1 else CLEAR_GAIN
        if gain.mean() > needed * gain.std() / np.sqrt(len(gain)):
            best, best_scores = warp, scores
    return best


def _is_lopsided(errors: Floats) -> bool:
    low, median, high = np.quantile(errors, [0.05, 0.5, 0.95])
    return bool(high - median > LOPSIDED * (median - low))


def _crosses_zero(target: Floats) -> bool:
    return bool(min(np.mean(target < 0), np.mean(target > 0)) > 0.02)


def _rough_scores(warp: Warp, centres: Floats, truth: Floats, span: Floats) -> Floats:
    """Each row's interval score, from the errors of the rows with similar centres. A width that only grows
    with the centre is no reason to bend: the methods learn that themselves."""
    centres = centres.clip(*warp.apply(span))
    errors, ends = warp.apply(truth) - centres, np.empty((2, len(truth)))
    for rows in np.array_split(np.argsort(centres), int(np.clip(len(truth) // BIN_ROWS, 1, MOST_BINS))):
        ends[:, rows] = np.quantile(errors[rows], [[0.05], [0.95]])
    lower, upper = warp.undo(centres + ends).clip(*span)
    return interval_scores(truth, lower, upper, 0.9)


def network_centres(folds: list[tuple[Sample, Sample]], plain: Warp, warp: Warp, seed: int) -> Floats:
    """A small network's held-out predictions under `warp`. The folds' targets are on the `plain` scale."""
    centres = []
    for fitting, held in folds:
        part, projection = fitting.head(PILOT_ROWS), fitting.projection.astype(np.float32)
        bent = warp.apply(plain.undo(part.target))
        network = fit_network(
            part.inputs @ projection,
            bent,
            part.weights,
            hidden=5,
            seed=seed,
            skip=True,
            huber=1.0,
            iterations=15,
        )
        centres.append(network.predict(held.inputs @ projection)[:, 0])
    return np.concatenate(centres)
