"""Weigh the members on their out-of-fold predictions, and keep those with enough weight."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.optimize import nnls

from giveortake.models.arrays import Floats, Ints, Singles
from giveortake.models.table.committee import FIRST_MEMBER, Committee, Member, Weighing, are_votes
from giveortake.models.table.encoder import Encoder
from giveortake.models.table.preparation import Preparation, Prepared
from giveortake.models.table.target import Warp
from giveortake.models.table.time_curve import TimeCurve
from giveortake.training.progress import Progress
from giveortake.training.settings import TableSettings
from giveortake.training.table.cross_fit import FoldFit, encode, fit_all
from giveortake.training.table.data import Data
from giveortake.training.table.folds import MOST_HELD_OUT, Folds
from giveortake.training.table.target import choose_warp
from giveortake.training.table.trend.fit import FORECAST_POINTS
from giveortake.training.table.trend.hindsight import Hindsight, find_hindsight

# A member with less weight than this does not repay what it costs to store and score.
LEAST_WEIGHT = 0.04
# From this weight, the committee's error is mostly the networks'.
DOMINANT_WEIGHT = 0.8
# Members may leave the target's range by this share of it.
REACH = 0.15
# With this many rows for each weight of a network, a row hardly moves its own estimate.
ROWS_PER_WEIGHT = 15
# The served members' mean error is measured on this many rows.
OFFSET_ROWS = 20_000


@dataclass(frozen=True)
class CrossFitted:
    """The final committee, and what the folds' committees said of the held-out `rows`."""

    preparation: Preparation
    encoder: Encoder
    committee: Committee
    warp: Warp
    rows: Ints
    centre: Floats
    spread: Floats
    clues: Singles
    anchors: Floats | None = None
    # These two are set under --time. The centres, clues and anchors then include the hindsight's level.
    hindsight: Hindsight | None = None
    trend_doubt: TimeCurve | None = None


def fit_committee(data: Data, folds: Folds, settings: TableSettings, progress: Progress) -> CrossFitted:
    warp, learned, whole, fold_fits = fit_all(data, folds.splits, settings, progress)
    preparation = learned.preparation
    rows, order = folds.checked, np.argsort(np.concatenate([held for _, held in folds.splits]))

    def gather(arrays: list[Any]) -> Any:
        return np.concatenate(arrays)[order]

    outputs = {name: gather([fit.outputs[name] for fit in fold_fits]) for name in whole.members}
    warped, weights = warp.apply(data.target), data.weights[rows]
    baseline = gather([_baseline(fit.held) for fit in fold_fits])
    target, span = warped[rows] - baseline, _span(warped, preparation.trend)

    means = _member_means(
        _weighing(whole.members, outputs, span), np.hstack(list(outputs.values())), baseline
    )
    kept = member_weights(means, target, weights) >= LEAST_WEIGHT
    kept[0] = True  # the networks
    means = means[:, kept]
    shares = member_weights(means, target, weights)
    start_matters = shares[0] > DOMINANT_WEIGHT and not preparation.effects and data.times is None
    served = _choose_served_fit(whole, fold_fits) if start_matters else whole
    members = {
        name: member for (name, member), keep in zip(served.members.items(), kept, strict=True) if keep
    }
    faint = max(0.1 * float(np.mean(np.abs(target - means @ shares))), 1e-6)
    weighing = replace(_weighing(members, outputs, span), weights=shares, faint=faint)

    # Flags and indicators differ between the folds' encoders. Only category means depend on the target.
    inputs = served.encoder.apply(gather([fit.held.matrix for fit in fold_fits]))
    spread = served.networks.predict(inputs).std(1)
    inputs[:, np.flatnonzero(data.levels)] = gather([fit.categories for fit in fold_fits])
    joined = np.hstack([outputs[name] for name in members])

    def weighed_on(start: Floats) -> Floats:
        """(rows, 2 + error features), with weights from the other folds. The members add to `start`."""

        def weigh(fitting: Ints, held: Ints) -> Floats:
            own = replace(weighing, weights=member_weights(means[fitting], target[fitting], weights[fitting]))
            return np.column_stack(own.apply(joined[held], inputs[held], start[held]))

        return folds.take(rows).cross_fit(weigh, len(rows))

    def served_centres() -> Floats:
        prepared = learned.prepare(data, rows[:OFFSET_ROWS])
        own = served.encoder.apply(prepared.matrix)
        return weighing.apply(committee.outputs(own), own, prepared.baseline)[0]

    committee = Committee(tuple(members), tuple(members.values()), weighing)
    anchors = None if whole.held.anchors is None else gather([fit.held.anchors for fit in fold_fits])
    weighed, hindsight = weighed_on(baseline), None
    if learned.trend_doubt:
        # The served members' own bias stays in the errors, for the later stages to correct.
        bias = np.average(warped[rows[:OFFSET_ROWS]] - served_centres(), weights=weights[:OFFSET_ROWS])
        errors, times = warped[rows] - weighed[:, 0] - bias, data.features[rows, data.time_feature]
        doubts = gather([fit.trend_doubts for fit in fold_fits])
        hindsight = find_hindsight(errors, weighed[:, 0], times, weights, doubts)
        weighed = weighed_on(baseline + hindsight.level)
        anchors = None if anchors is None else anchors + hindsight.level[:, None]
    elif preparation.effects and data.times is None:
        # The folds' members learned on their own effects and were tested on the served ones, which moves all
        # their outputs a little. The served members lack that offset, so it must not be corrected in them.
        weighed[:, 0] += np.mean(served_centres() - weighed[:OFFSET_ROWS, 0])
    # With few networks, their variance depends on the random start, so the served ones' spread calibrates
    # best. If it may differ for new rows, the folds' spreads stand in, each put on the served scale.
    if settings.group or settings.time or len(warped) < ROWS_PER_WEIGHT * served.networks.weights.shape[1]:
        ratios = [np.full(len(fit.categories), fit.spread / served.spread) for fit in fold_fits]
        spread = weighed[:, 1] / gather(ratios)
    centre, clues = weighed[:, 0].copy(), weighed[:, 2:].astype(np.float32, order="C")
    crossed = CrossFitted(preparation, served.encoder, committee, warp, rows, centre, spread, clues, anchors)
    return replace(crossed, hindsight=hindsight, trend_doubt=learned.trend_doubt)


def _choose_served_fit(whole: FoldFit, fold_fits: list[FoldFit]) -> FoldFit:
    """With little noise, a fit's error is set by where the optimiser lands. A fit on all rows that landed
    worse than the folds would not be covered by their errors, so a typical fold's fit serves instead."""
    typical = sorted(fold_fits, key=lambda fit: fit.error)[(len(fold_fits) - 1) // 2]
    return whole if whole.error <= 1.03 * typical.error else typical


def adopt_prediction(data: Data, folds: Folds) -> CrossFitted:
    """Feature 0, the user's prediction, replaces the committee. It is out of sample, so no row is lost."""
    own = data.features[:, :1]
    warp = choose_warp(data.target, data.target, lambda warp: warp.apply(own[:, 0]))
    rows = np.arange(len(own)) if len(own) <= MOST_HELD_OUT else folds.checked
    # Categories are ordered by the prediction, which keeps the true values out of the clues.
    preparation = Preparation(data.kept, None)
    prepared = preparation.apply(data.features)
    predicted = replace(data, target=own[:, 0], weights=np.ones(len(own)))
    encoder, _ = encode(predicted, prepared, warp, preparation)
    weighing = Weighing(np.array([[0, 1, 0]]), np.ones(1), -1e30, 1e30, 1.0)
    weighed = weighing.apply(warp.apply(own[rows]), encoder.apply(prepared.matrix[rows]), prepared.baseline)
    return CrossFitted(preparation, encoder, Committee((), (), weighing), warp, rows, *weighed)


def member_weights(means: Floats, target: Floats, weights: Floats) -> Floats:
    """Non-negative least squares, drawn towards equal weights as far as the rows leave them in doubt."""
    root, count = np.sqrt(weights / weights.mean()), means.shape[1]
    design, y = means * root[:, None], target * root
    pull = 3 * nnls(design, y)[1] / np.sqrt(len(y)) + 1e-9
    shares: Floats = nnls(
        np.vstack([design, pull * np.eye(count)]), np.append(y, np.full(count, pull / count))
    )[0]
    return shares


def _weighing(members: dict[str, Member], outputs: dict[str, Floats], span: tuple[float, float]) -> Weighing:
    """With no weights yet."""
    counts = [outputs[name].shape[1] for name in members]
    layout = np.column_stack(
        [np.cumsum(counts) - counts, counts, [are_votes(member) for member in members.values()]]
    )
    return Weighing(layout, np.zeros(len(members)), *span, 1.0)


def _span(target: Floats, trend: TimeCurve | None) -> tuple[float, float]:
    """Outside this, no member is followed. It moves with a trend that goes on."""
    margin = REACH * np.ptp(target)
    moves = trend.values[-1] - trend.values[-FORECAST_POINTS] if trend else 0.0
    return float(target.min() - margin + min(moves, 0)), float(target.max() + margin + max(moves, 0))


def _baseline(prepared: Prepared) -> Floats:
    return prepared.baseline if len(prepared.baseline) else np.zeros(len(prepared.matrix))


def _member_means(unweighted: Weighing, outputs: Floats, baseline: Floats) -> Floats:
    """(rows, members). With no weights the centre is the baseline, so a member's offset is what it adds."""
    _, _, clues = unweighted.apply(outputs, np.empty((len(outputs), 0), np.float32), baseline)
    return clues[:, FIRST_MEMBER::3].astype(np.float64)
