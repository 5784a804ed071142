"""Choose the scale on which the target is modelled."""

from collections.abc import Callable

import numpy as np

from models.arrays import Floats
from models.scores import interval_scores
from models.target import Warp
from training.networks import fit_network
from training.sample import Sample

POWERS = (1.0, 0.5, 0.25, 0.0)
PILOT_ROWS = 3000


def fit_warp(target: Floats, power: float) -> Warp:
    sizes = np.abs(target[target != 0])
    # Values below the unit are left about linear, so zeros and small values do not fly off.
    unit = float(np.quantile(sizes, 0.1)) / 2 if len(sizes) else 1.0
    bent = Warp(power, unit, 0, 1).apply(target)
    return Warp(power, unit, float(bent.mean()), float(bent.std()) if np.ptp(bent) else 1e-30)


def choose_warp(target: Floats, truth: Floats, centres: Callable[[Warp], Floats]) -> Warp:
    """Bend further while an even band around `centres`, which predict `truth`, scores better unwarped."""
    best, best_score = fit_warp(target, 1.0), np.inf
    if np.abs(target).max() <= 2 * np.abs(target).min() or np.ptp(target) == 0:
        return best  # over so short a span, every power is nearly straight
    span = np.array([target.min(), target.max()])
    for power in POWERS:
        warp = fit_warp(target, power)
        centre = centres(warp).clip(*warp.apply(span))
        ends = np.quantile(warp.apply(truth) - centre, [0.05, 0.95])
        lower, upper = warp.undo(centre + ends[:, None]).clip(*span)
        score = float(interval_scores(truth, lower, upper, 0.9).mean())
        if score > best_score:
            break
        best, best_score = warp, score
    return best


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
