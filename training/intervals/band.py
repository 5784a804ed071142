"""Choose the bias of a symmetric band."""

from typing import Any

import numpy as np

from models.arrays import Floats
from models.intervals.baseline import Baseline
from models.scores import interval_scores
from training.intervals.contract import HeldOut
from training.settings import TableSettings

# Never 0: a row with no variance would get no width at any level.
BIASES = (1.0, 0.95, 0.9, 0.8, 0.65, 0.5, 0.35, 0.2, 0.1, 0.03)


def shared_fields(held: HeldOut, bias: float) -> dict[str, Any]:
    mean_error = float(np.mean(np.abs(held.truth - held.rows.estimate)))
    return {
        "scores": np.empty(0),
        "floor": held.floor,
        "cap": held.cap,
        "bias": bias,
        "mean_error": mean_error,
    }


def choose_bias(held: HeldOut, profile: Floats, settings: TableSettings) -> tuple[float, float]:
    """The bias that gives these cross-fitted profiles the best interval score, and that score."""
    scores = {}
    for bias in BIASES if settings.bias is None else [settings.bias]:
        band = Baseline(**shared_fields(held, bias))
        budget = float(np.quantile(band.score(held.rows, profile, held.truth), settings.level))
        bounds = band.spend(held.rows.estimate, profile, budget)
        scores[float(bias)] = float(interval_scores(held.truth, *bounds, settings.level).mean())
    return min(scores.items(), key=lambda pair: pair[1])
