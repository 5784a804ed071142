"""From a matrix of features to each row's estimate, cluster and clues."""

from dataclasses import dataclass

import numpy as np

import giveortake.models.learners.gaussian_process  # noqa: F401  Bundles may hold one.
from giveortake.models.arrays import Floats
from giveortake.models.bundle.stored import stored
from giveortake.models.table.clusters import Clusters
from giveortake.models.table.committee import Committee
from giveortake.models.table.encoder import Encoder
from giveortake.models.table.error_scale import ErrorScale, Smearing
from giveortake.models.table.intervals.contract import RowEstimates


@stored("regressor")
@dataclass(frozen=True)
class Regressor:
    """With an empty committee, feature 0 is the user's own prediction, and is the estimate."""

    encoder: Encoder
    committee: Committee
    difficulty: ErrorScale
    smearing: Smearing
    clusters: Clusters

    def rows(self, features: Floats) -> tuple[RowEstimates, Floats]:
        """What the methods need, and each row's distance from its cluster's centre."""
        committee, smearing = self.committee, self.smearing
        inputs = self.encoder.apply(features)
        outputs = committee.outputs(inputs) if committee.members else smearing.warp.apply(features[:, :1])
        centre, spread, clues = committee.weighing.apply(outputs, inputs)
        scale = self.difficulty.scale(clues)
        estimate, variance = smearing.apply(centre, scale, spread)
        if not committee.members:
            estimate = np.clip(features[:, 0], smearing.floor, smearing.cap)
        cluster, distances = self.clusters.assign(clues)
        return RowEstimates(estimate, variance, cluster, centre, scale, clues), distances
