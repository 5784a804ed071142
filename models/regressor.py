"""From a matrix of features to each row's estimate, cluster and clues."""

from dataclasses import dataclass

import numpy as np

import models.process  # noqa: F401  Bundles may hold one.
from models.arrays import Floats
from models.clusters import Clusters
from models.committee import Committee
from models.difficulty import Difficulty, Smearing
from models.encoder import Encoder
from models.intervals.contract import Rows
from models.stored import stored


@stored("regressor")
@dataclass(frozen=True)
class Regressor:
    """With an empty committee, feature 0 is the user's own prediction, and is the estimate."""

    encoder: Encoder
    committee: Committee
    difficulty: Difficulty
    smearing: Smearing
    clusters: Clusters

    def rows(self, features: Floats) -> tuple[Rows, Floats]:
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
        return Rows(estimate, variance, cluster, centre, scale, clues), distances
