"""Fit the stages after the committee, each on the cross-fitted outputs of those before it."""

from dataclasses import dataclass, replace

import numpy as np

from giveortake.models.arrays import Floats
from giveortake.models.table.clusters import Clusters
from giveortake.models.table.effects.model import QUANTILES
from giveortake.models.table.error_scale import LogLinear, with_anchors
from giveortake.models.table.exposure import Exposure, total_features
from giveortake.models.table.intervals.contract import RowEstimates
from giveortake.models.table.mean import MeanModel, Smearing
from giveortake.models.table.regressor import RowEstimator
from giveortake.models.table.unknowns import as_doubt
from giveortake.training.table.committee import CrossFitted
from giveortake.training.table.data import Data
from giveortake.training.table.estimate.error_scale import FAST_SHAPE, SHAPE, choose_error_scale
from giveortake.training.table.estimate.mean import Smeared, choose_mean, fit_smearing
from giveortake.training.table.estimate.unknowns import fit_unknowns
from giveortake.training.table.folds import Folds
from giveortake.training.table.held_out import HeldOut
from giveortake.training.table.target import choose_warp


@dataclass(frozen=True)
class Stages:
    """All of a `RowEstimator` but its clusters, which are chosen on the `held` rows."""

    crossed: CrossFitted
    scale: LogLinear
    smearing: Smearing
    mean: MeanModel | None
    exposure: Exposure | None
    held: HeldOut

    def estimator(self, clusters: Clusters, data: Data, folds: Folds) -> RowEstimator:
        crossed = self.crossed
        parts = crossed.encoder, crossed.committee, self.scale, self.smearing, clusters
        estimator = RowEstimator(*parts, crossed.preparation, self.mean, self.exposure)
        if not crossed.committee.members:
            return estimator
        unknowns = fit_unknowns(estimator, data, folds, self.held, crossed.rows)
        return replace(estimator, unknowns=unknowns, trend_doubt=crossed.trend_doubt)


def fit_stages(
    data: Data, crossed: CrossFitted, folds: Folds, truth: Floats, limits: tuple[float, float], fast: bool
) -> Stages:
    """`folds` and `truth` are those of the held-out rows, and `truth` is the target as the user gave it."""
    warp, centre, clues, anchors = crossed.warp, crossed.centre, crossed.clues, crossed.anchors
    target, weights = data.target[crossed.rows], data.weights[crossed.rows]
    weighing = crossed.committee.weighing
    # Without effects, fast effort keeps its scoring short.
    shape = SHAPE if not fast else FAST_SHAPE if crossed.preparation.effects else None
    if anchors is not None:
        clues = with_anchors(clues, anchors, centre, weighing.faint)
    error_scale, scale = choose_error_scale(
        clues, weighing.signals, warp.apply(target) - centre, folds, shape
    )

    per_exposure = data.schema.exposure is not None and bool(crossed.committee.members)
    smearing = Smearing(warp, 0.0, 0.0, *limits)
    # The way from a centre to a mean must not make up for the folds' forecasts either.
    informed = centre + crossed.hindsight.tilt if crossed.hindsight else centre
    smearing = fit_smearing(
        smearing.for_rates() if per_exposure else smearing, informed, scale, target, weights
    )
    estimate, variance = smearing.apply(centre, scale, crossed.spread)
    mean = None
    if crossed.committee.members:
        known, _ = smearing.apply(informed, scale, crossed.spread)
        smeared = Smeared(
            known, smearing.sizes(informed, scale), clues, weighing.signals, target, weights, folds
        )
        mean, corrected = choose_mean(smeared, warp.power != 1, fast)
        estimate = corrected + (estimate - known)
    else:
        estimate = data.features[crossed.rows, 0]
    ends: tuple[int, ...] = ()  # where the first key's low and high anchor stand among the clues
    if anchors is not None:
        last = clues.shape[1] + anchors.shape[1] - 1
        clues, ends = with_anchors(clues, anchors, centre, scale), (last - len(QUANTILES) + 1, last)
    estimate = estimate.clip(smearing.floor, smearing.cap)
    rows = RowEstimates(estimate, variance, np.zeros(len(truth), np.int64), centre, scale, clues)

    exposure, rate_scale = None, scale
    if data.schema.exposure and per_exposure:
        feature = data.schema.first_features[data.schema.exposure]
        exposures = data.features[crossed.rows, feature]
        totals, estimate = target * exposures, rows.estimate * exposures
        warp = choose_warp(totals, totals, lambda warp: warp.apply(estimate))
        centre = warp.apply(estimate)
        clues = total_features(rows, centre, np.log(exposures / exposures.max()))
        total_scale, scale = choose_error_scale(
            clues, weighing.signals, warp.apply(totals) - centre, folds, shape
        )
        exposure = Exposure(feature, float(exposures.min()), float(exposures.max()), warp, total_scale)
        rows = RowEstimates(
            estimate.clip(*limits), variance * exposures**2, rows.cluster, centre, scale, clues
        )
    held = HeldOut(rows, truth, folds, warp, weighing.signals, *limits, anchors=() if exposure else ends)
    if crossed.hindsight:
        unaided = _without_hindsight(
            held, crossed, smearing, rate_scale, exposure, data.features[crossed.rows]
        )
        held = replace(held, unaided=unaided)
    return Stages(
        crossed, error_scale, replace(smearing, floor=limits[0], cap=limits[1]), mean, exposure, held
    )


def _without_hindsight(
    held: HeldOut,
    crossed: CrossFitted,
    smearing: Smearing,
    scale: Floats,
    exposure: Exposure | None,
    features: Floats,
) -> RowEstimates:
    """The rows as their folds would have served them. With an exposure, `scale` is that of the rates."""
    assert crossed.hindsight
    limits, doubts = (held.floor, held.cap), crossed.hindsight.doubt
    centre = crossed.centre - crossed.hindsight.level
    moves = smearing.apply(centre, scale, scale)[0] - smearing.apply(crossed.centre, scale, scale)[0]
    estimate = (held.rows.estimate + moves * (features[:, exposure.feature] if exposure else 1)).clip(*limits)
    if exposure:
        centre = held.warp.apply(estimate)
        doubts = exposure.total_doubts(doubts, estimate, features, smearing.warp)
    doubt = as_doubt(np.column_stack([doubts, doubts]), centre, held.warp, limits)
    return replace(held.rows, estimate=estimate, centre=centre, doubt=doubt)
