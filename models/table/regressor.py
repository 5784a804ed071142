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
from giveortake.models.table.intervals.contract import SIZE, RowEstimates
from giveortake.models.table.mean import MeanModel, Smearing
from giveortake.models.table.preparation import NO_BASELINE, Preparation, Prepared
from giveortake.models.table.target import Warp
from giveortake.models.table.time_curve import TimeCurve
from giveortake.models.table.unknowns import Unknowns, as_doubt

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
            doubts = self._trend_doubts(features, rows.estimate)
            rows = self.unknowns.allow_for(rows, features, self.as_given, self.warp, limits, doubts)
        rows.cluster, distances = self.clusters.assign(rows.clues)
        return rows, distances

    def trend_spread(self, features: Floats, estimate: Floats, counted: float = 0.0) -> Floats:
        """The standard deviation, in the user's units, that the trend's forecast gives to each estimate.
        `counted` is a part of `trend_doubt` to leave out."""
        if (doubts := self._trend_doubts(features, estimate, counted)) is None:
            return np.zeros(len(features))
        sides, limits = np.column_stack([doubts, doubts]), (self.smearing.floor, self.smearing.cap)
        return as_doubt(sides, self.warp.apply(estimate), self.warp, limits)[:, SIZE]

    def _trend_doubts(self, features: Floats, estimate: Floats, counted: float = 0.0) -> Floats | None:
        """On the scale of the rows' centres."""
        if not self.trend_doubt:
            return None
        doubts = self.trend_doubt.apply(features)
        if counted:
            doubts = np.sqrt(np.maximum(doubts**2 - counted**2, 0))
        if self.exposure:
            return self.exposure.total_doubts(doubts, estimate, features, self.smearing.warp)
        return doubts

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
