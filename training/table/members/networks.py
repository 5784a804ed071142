"""An ensemble of Levenberg-Marquardt networks, as large as the table repays."""

from functools import partial

import numpy as np

from giveortake.models.learners.networks import Networks
from giveortake.training.learners.networks import fit_network, layers_of
from giveortake.training.table.members.contract import Fit, Pilot
from giveortake.training.table.sample import Sample

MOST_ROWS, FAST_ROWS = 30_000, 4000
# Errors past this many standard deviations of the target count linearly.
HUBER = 1.0
# The largest first layer has about this many weights, however many inputs there are.
FIRST_LAYER_WEIGHTS = 240


def plan(pilot: Pilot) -> Fit:
    """Try larger and larger networks, while each size cuts the error enough to repay its cost."""
    if pilot.fast and pilot.has_baseline:
        return partial(fit, hidden=(4,), iterations=10, rows=FAST_ROWS, count=3)
    small = pilot.rows < 2500
    first = int(np.clip(FIRST_LAYER_WEIGHTS // (pilot.folds[0][0].projection.shape[1] + 1), 12, 22))
    # hidden layers, iterations, networks
    sizes = [
        ((5,), 30, 3 if pilot.has_baseline and not small else 5),
        ((min(14, first), 10), 50, 3 + small),
        ((first, 14 if first > 14 else 11), 80, 2 + 2 * small),
    ]
    if pilot.fast:
        sizes = [((4,), 10, 4), ((first // 2 + 1, 7), 32, 2)]
    fits = [
        partial(fit, hidden=hidden, iterations=steps, rows=FAST_ROWS if pilot.fast else MOST_ROWS)
        for hidden, steps, _ in sizes
    ]
    at, best, needed = 0, pilot.error(partial(fits[0], count=1)), 0.9 if pilot.fast else 0.985
    for larger in fits[1:]:
        error = pilot.error(partial(larger, count=1))
        if error >= needed * best:
            break
        # After a large gain the table is low in noise, and one poor random start should not end the search.
        at, best, needed = at + 1, error, 1.05 if error < 0.85 * best else 0.97
    return partial(fits[at], count=sizes[at][2])


def fit(
    sample: Sample, seed: int, *, hidden: tuple[int, ...], iterations: int, rows: int, count: int
) -> Networks:
    projection, part = sample.projection.astype(np.float32), sample.head(rows)
    narrow = part.inputs @ projection
    fitted = [
        fit_network(
            narrow,
            part.target,
            part.weights,
            hidden=hidden,
            seed=100 * seed + index,
            skip=True,
            huber=HUBER,
            iterations=iterations,
        )
        for index in range(count)
    ]
    return Networks.join([_widened(network, projection) for network in fitted])


def _widened(network: Networks, projection: np.ndarray) -> Networks:
    """The same function of the unprojected inputs."""
    first, *later = layers_of(network.weights[0], network.sizes.tolist())
    weights = np.concatenate([part.ravel() for part in (projection @ first[:-1], first[-1], *later)])
    return Networks(
        np.array([len(projection), *network.sizes[1:]]), weights[None], network.skips @ projection.T
    )
