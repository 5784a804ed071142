"""Take apart the errors of rows that were held out in time.

Rows of one stretch err together, because their level was forecast. There are only a few folds, so that part
of their errors says little of the next forecast, and a stage that learned it would repeat an old mistake.
The stages learn from what is left. The doubt about the forecast is then added to every interval."""

from dataclasses import dataclass

import numpy as np

from giveortake.models.arrays import Floats, Ints
from giveortake.training.table.trend.stretches import number_stretches


@dataclass(frozen=True)
class Hindsight:
    """For each held-out row, on the warped scale."""

    level: Floats  # the error that all rows of its stretch share
    tilt: Floats  # the further error that those with a like centre share, as when only large shops shrank
    doubt: Floats  # the standard deviation that its fold's forecast claimed for `level`


def find_hindsight(
    errors: Floats, centres: Floats, times: Floats, weights: Floats, doubts: Floats
) -> Hindsight:
    stretches = number_stretches(times)
    middles = np.bincount(stretches, weights * centres) / np.bincount(stretches, weights)
    level = _shared(errors, np.ones(len(errors)), stretches, weights)
    return Hindsight(level, _shared(errors - level, centres - middles[stretches], stretches, weights), doubts)


def _shared(errors: Floats, along: Floats, stretches: Ints, weights: Floats) -> Floats:
    """What each stretch's slope on `along` explains, shrunk as far as chance could give such slopes."""
    mass = np.bincount(stretches, weights * along**2) + 1e-12
    slopes = np.bincount(stretches, weights * along * errors) / mass
    noises = np.bincount(stretches, (weights * along * (errors - slopes[stretches] * along)) ** 2) / mass**2
    counts = np.bincount(stretches)
    noises *= counts / np.maximum(counts - 1, 1)
    between = max(float(np.mean(slopes**2 - noises)), 1e-300)
    explained: Floats = (slopes * between / (between + noises))[stretches] * along
    return explained
