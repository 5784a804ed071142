"""Give each cluster its mean error, and choose the bias."""

import numpy as np

from models.arrays import Floats, Ints
from models.intervals.cluster import Cluster
from training.intervals.band import choose_bias, shared_fields
from training.intervals.contract import HeldOut
from training.settings import TableSettings

# Each cluster's mean starts from this many rows at the overall mean, so that it cannot chase one error.
PRIOR_ROWS = 4.0


def fit(held: HeldOut, settings: TableSettings) -> tuple[Cluster, Floats]:
    members, sizes = held.rows.cluster, np.abs(held.truth - held.rows.estimate)
    profile = cross_fitted(held, members, held.clusters)
    bias, _ = choose_bias(held, profile, settings)
    return Cluster(
        **shared_fields(held, bias), relative_errors=relative_errors(members, sizes, held.clusters)
    ), profile


def relative_errors(members: Ints, sizes: Floats, count: int, prior_rows: float = PRIOR_ROWS) -> Floats:
    """Each cluster's mean error, as a multiple of the mean over rows."""
    if not sizes.any():
        return np.ones(count)
    means = (np.bincount(members, sizes, count) + prior_rows * sizes.mean()) / (
        np.bincount(members, minlength=count) + prior_rows
    )
    relative: Floats = means / means[members].mean()
    return relative


def cross_fitted(held: HeldOut, members: Ints, count: int) -> Floats:
    sizes = np.abs(held.truth - held.rows.estimate)
    return held.folds.cross_fit(
        lambda fit, rows: relative_errors(members[fit], sizes[fit], count)[members[rows]], len(sizes)
    )
