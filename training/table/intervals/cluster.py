"""Give each cluster its mean error, and choose the bias."""

import numpy as np

from giveortake.models.arrays import Floats, Ints
from giveortake.models.table.intervals.cluster import Cluster
from giveortake.training.settings import TableSettings
from giveortake.training.table.held_out import HeldOut
from giveortake.training.table.intervals.symmetric import Choice, choose, shared_fields

# Each cluster's mean starts from this many rows at the overall mean, so that it cannot chase one error.
PRIOR_ROWS = 4.0


def fit(held: HeldOut, settings: TableSettings) -> tuple[Cluster, Floats]:
    choice, sizes = choose_clustering(held, settings), np.abs(held.truth - held.rows.estimate)
    errors = relative_errors(held.rows.cluster, sizes, int(held.rows.cluster.max()) + 1)
    return Cluster(**shared_fields(held, choice.bias), relative_errors=errors), choice.profile


def choose_clustering(held: HeldOut, settings: TableSettings) -> Choice:
    return choose(held, [_cross_fitted(held, members) for members in held.clusterings], settings)


def relative_errors(members: Ints, sizes: Floats, count: int, prior_rows: float = PRIOR_ROWS) -> Floats:
    """Each cluster's mean error, as a multiple of the mean over rows."""
    if not sizes.any():
        return np.ones(count)
    means = (np.bincount(members, sizes, count) + prior_rows * sizes.mean()) / (
        np.bincount(members, minlength=count) + prior_rows
    )
    relative: Floats = means / means[members].mean()
    return relative


def _cross_fitted(held: HeldOut, members: Ints) -> Floats:
    sizes, count = np.abs(held.truth - held.rows.estimate), int(members.max()) + 1
    return held.folds.cross_fit(
        lambda fit, rows: relative_errors(members[fit], sizes[fit], count)[members[rows]], len(sizes)
    )
