"""From a matrix of features to each row's estimate, cluster and error features."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

import giveortake.models.learners.forest
import giveortake.models.learners.gaussian_process  # noqa: F401  Bundles may hold these members.
from giveortake.models.arrays import Floats
from giveortake.models.bundle.stored import stored
from giveortake.models.table.clusters import Clusters
from giveortake.models.table.committee import Committee
from giveortake.models.table.encoder import Encoder
from giveortake.models.table.error_scale import LogLinear, with_anchors
from giveortake.models.table.exposure import Exposure
from giveortake.models.table.intervals.contract import RowEstimates
from giveortake.models.table.mean import MeanModel, Smearing
from giveortake.models.table.preparation import NO_BASELINE, Preparation, Prepared
from giveortake.models.table.target import Warp
from giveortake.models.table.time_curve import TimeCurve
from giveortake.models.table.unknowns import Unknowns

NO_CLUSTERS = np.empty(0, np.int64)


@stored("regressor")
@dataclass(frozen=True)
class RowEstimator:
    """With an empty committee, feature 0 is the user's own prediction, and is the estimate."""

    encoder: Encoder
    committee: Committee
    difficulty: LogLinear  # the error scale
    smearing: Smearing
    clusters: Clusters
    preparation: Preparation | None = None
    mean: MeanModel | None = None
    exposure: Exposure | None = None
    unknowns: Unknowns | None = None
    trend_doubt: TimeCurve | None = None  # under --time: the standard deviation of the trend's forecast

    @property
    def warp(self) -> Warp:
        """The scale of the rows' centres."""
        return self.exposure.warp if self.exposure else self.smearing.warp

    @cached_property
    def _smearing(self) -> Smearing:
        """The floor and cap are of totals, not of rates."""
        return self.smearing.for_rates() if self.exposure else self.smearing

    def rows(self, features: Floats) -> tuple[RowEstimates, Floats]:
        """What the methods need, and each row's distance from its cluster's centre."""
        rows = self.as_given(features)
        if self.unknowns:
            limits = self.smearing.floor, self.smearing.cap
            doubts = self.trend_doubt.apply(features) if self.trend_doubt else None
            if self.exposure and doubts is not None:
                doubts = self.exposure.total_doubts(doubts, rows.estimate, features, self.smearing.warp)
            rows = self.unknowns.allow_for(rows, features, self.as_given, self.warp, limits, doubts)
        rows.cluster, distances = self.clusters.assign(rows.clues)
        return rows, distances

    def as_given(self, features: Floats) -> RowEstimates:
        """Before any allowance for unknown values, and without clusters."""
        committee, smearing = self.committee, self._smearing
        prepared = (
            self.preparation.apply(features) if self.preparation else Prepared(features, NO_BASELINE, None)
        )
        inputs = self.encoder.apply(prepared.matrix)
        outputs = committee.outputs(inputs) if committee.members else smearing.warp.apply(features[:, :1])
        centre, spread, clues = committee.weighing.apply(outputs, inputs, prepared.baseline)
        if prepared.anchors is not None:
            clues = with_anchors(clues, prepared.anchors, centre, committee.weighing.faint)
        scale = self.difficulty.apply(clues)
        estimate, variance = smearing.apply(centre, scale, spread)
        if not committee.members:
            estimate = np.clip(features[:, 0], smearing.floor, smearing.cap)
        elif self.mean:
            sizes = smearing.sizes(centre, scale)
            estimate = np.clip(self.mean.apply(estimate, sizes, clues), smearing.floor, smearing.cap)
        if prepared.anchors is not None:
            clues = with_anchors(clues, prepared.anchors, centre, scale)
        rows = RowEstimates(estimate, variance, NO_CLUSTERS, centre, scale, clues)
        if self.exposure:
            rows = self.exposure.totals(rows, features[:, self.exposure.feature])
            rows = replace(rows, estimate=rows.estimate.clip(self.smearing.floor, self.smearing.cap))
        return rows
