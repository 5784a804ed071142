"""An ensemble of Levenberg-Marquardt networks, as large as the table repays."""

from functools import partial

import numpy as np

from models.networks import Networks
from training.members.contract import Fit, Pilot
from training.networks import fit_network, layers_of
from training.sample import Sample

MOST_ROWS, FAST_ROWS = 30_000, 4000
# Errors past this many standard deviations of the target count linearly.
HUBER = 1.0
# The largest first layer has about this many weights, however many inputs there are.
FIRST_LAYER_WEIGHTS = 240


def plan(pilot: Pilot) -> Fit:
    """Climb a ladder of sizes while each rung cuts the error enough to repay its cost."""
    small = pilot.rows < 2500
    widest = int(np.clip(FIRST_LAYER_WEIGHTS // (pilot.folds[0][0].projection.shape[1] + 1), 14, 20))
    # hidden layers, iterations, networks, the share of the last rung's error to get under
    ladder = [
        ((5,), 30, 5, 1.0),
        ((min(14, widest - 2), 10), 50, 4 if small else 3, 0.985),
        ((widest, 13), 80, 3 if small else 2, 0.97),
    ]
    if pilot.fast:
        ladder = [((4,), 12, 2, 1.0), ((10, 6), 25, 2, 0.9)]
    chosen, best = None, np.inf
    for hidden, iterations, count, share in ladder:
        rung = partial(fit, hidden=hidden, iterations=iterations, rows=FAST_ROWS if pilot.fast else MOST_ROWS)
        error = pilot.error(partial(rung, count=1))
        if chosen and error >= share * best:
            break
        chosen, best = partial(rung, count=count), error
    assert chosen
    return chosen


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
