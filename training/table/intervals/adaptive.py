"""Learn the shape of each row's error: a forest whose leaves hold quantiles of the scaled errors."""

from dataclasses import replace
from itertools import product

import numpy as np

from giveortake.models.arrays import Floats, Ints, Singles
from giveortake.models.evaluation.scores import interval_scores
from giveortake.models.learners.trees import Trees
from giveortake.models.table.intervals.adaptive import Adaptive
from giveortake.models.table.intervals.discrete_target import DiscreteTarget
from giveortake.models.table.intervals.profile import KNOTS, from_references, references
from giveortake.training.settings import TableSettings
from giveortake.training.table.held_out import HeldOut
from giveortake.training.table.intervals.quantile_forest import (
    KNOT_WEIGHTS,
    PROBABILITIES,
    fit_quantile_forest,
)

# (trees, depth, most rows)
FOREST, FAST_FOREST = (20, 12, 25_000), (6, 6, 5000)
JUDGED_ROWS = 20_000
# How much of a profile comes from the forest; the rest is the same for all rows, which keeps the knots apart.
TRUSTS = (0.0, 0.3, 0.5, 0.7, 0.85, 0.97)
# How much of the forest's part is measured from its leaves' references.
MIXES = (0.0, 0.5, 1.0)
# How far tied values are spread to each side, in steps of the target.
JITTERS = (0.1, 0.2, 0.3, 0.4, 0.5)
# A pile at an end of the target's range is at least this many rows, and this share of them.
PILE_ROWS, PILE_SHARE = 10, 0.015


def fit(held: HeldOut, settings: TableSettings) -> tuple[Adaptive, Floats]:
    rows, warp = held.rows, held.warp
    support = find_support(held)
    steps = warp.apply(held.truth + support.step / 2) - warp.apply(held.truth - support.step / 2)
    grain = float(np.median(steps)) / 4
    blank = _constant(np.array(KNOTS), rows.clues.shape[1])
    method = Adaptive(np.empty(0), held.floor, held.cap, blank, grain, warp, support)
    errors = method.errors(rows, held.truth)

    # The folds share these: conformal ranks undo any relabelling that is the same for all rows,
    # but not the noise between one fold's tail quantiles and another's.
    even = np.quantile(errors, PROBABILITIES) + 1e-6 * np.array(KNOTS)

    # 1 on a pile at the lowest value, and -1 on one at the highest.
    landed = (held.truth == support.lowest).astype(float) - (held.truth == support.highest)

    reference = references(rows, grain, held.anchors)
    tree_count, depth, most_rows = FAST_FOREST if settings.fast else FOREST

    def grow(fitting: Ints) -> Trees:
        own = fitting[:most_rows]
        arrays = rows.clues[own], errors[own], landed[own], reference[own]
        return fit_quantile_forest(*arrays, held.signals, (tree_count, depth), settings.seed)

    def profile_at(outputs: Floats, trust: float, mix: float) -> Floats:
        shaped = _mixed(outputs, mix) * trust
        shaped[:, : len(KNOTS)] += (1 - trust) * even
        return from_references(shaped, reference[: len(shaped)]) if mix else shaped

    outputs = held.folds.cross_fit(lambda fitting, new: grow(fitting).predict(rows.clues[new]), len(errors))
    # Errors count in the user's units, as they do in the interval score; but no row counts for very many.
    sizes = (rows.scale + grain) / warp.slope(warp.undo(rows.centre))
    sizes = np.minimum(sizes, np.quantile(sizes, 0.95))[:JUDGED_ROWS]

    def loss(trust: float, mix: float) -> float:
        return _pinball(profile_at(outputs[:JUDGED_ROWS], trust, mix), errors[:JUDGED_ROWS], sizes)

    # References cost time in scoring, so they must gain a little.
    trust, mix = min(product(TRUSTS, MIXES), key=lambda pair: loss(*pair) * (1.002 if pair[1] else 1))
    trees = _constant(even, blank.inputs)
    if trust:
        grown = grow(np.arange(len(errors)))
        grown = replace(grown, values=_mixed(grown.values, mix).astype(np.float32, order="C"))
        start = _constant(np.pad(even, (0, grown.values.shape[1] - len(even))), blank.inputs)
        trees = Trees.join([start, grown], [1 - trust, trust])
    method, profile = replace(method, trees=trees, anchors=held.anchors), profile_at(outputs, trust, mix)
    if support.step:
        method = _choose_jitter(method, held, profile, settings.level)
    return method, profile


def _choose_jitter(method: Adaptive, held: HeldOut, profile: Floats, level: float) -> Adaptive:
    """Any jitter keeps the coverage. A wide one rounds bounds outwards more often, which may not pay."""

    def score(trial: Adaptive) -> float:
        bounds = trial.calibrated(held.rows, profile, held.truth).bounds(held.rows, profile, level)
        return float(interval_scores(held.truth, *bounds, level).mean())

    return min(
        (replace(method, support=replace(method.support, jitter=jitter)) for jitter in JITTERS), key=score
    )


def find_support(held: HeldOut) -> DiscreteTarget:
    values, counts = np.unique(held.truth, return_counts=True)
    pile = max(PILE_ROWS, PILE_SHARE * len(held.truth))
    lowest, highest = (
        values[0] if counts[0] >= pile else -np.inf,
        values[-1] if counts[-1] >= pile else np.inf,
    )
    step = float(f"{np.diff(values).min():.12g}") if 1 < len(values) <= len(held.truth) / 4 else 0.0
    origin = 0.0 if DiscreteTarget(step, 0.0, 0, 0).holds(values) else float(values[0])
    support = DiscreteTarget(step, origin, float(lowest), float(highest))
    # Steps far finer than the errors change nothing. With errors far finer than the steps, the jitter
    # would drown them, unless the errors are small only because one value is the rule.
    error = np.abs(held.truth - held.rows.estimate).mean()
    matters = error / 20 < step and (step < 5 * error or counts.max() > len(held.truth) / 2)
    return support if matters and support.holds(values) else replace(support, step=0.0)


def _constant(quantiles: Floats, inputs: int) -> Trees:
    return Trees.from_nodes(inputs, [-1], [-1], [0], [0], [quantiles])


def _mixed(outputs: Floats | Singles, mix: float) -> Floats:
    """A forest's outputs, with this share of the quantiles measured from references."""
    plain = outputs[:, : len(KNOTS)].astype(np.float64)
    if not mix:
        return plain
    mixed = mix * outputs[:, len(KNOTS) :].astype(np.float64)
    mixed[:, : len(KNOTS)] += (1 - mix) * plain
    return mixed


def _pinball(profile: Floats, errors: Floats, sizes: Floats) -> float:
    misses = errors[:, None] - profile
    return float(sizes @ (misses * (PROBABILITIES - (misses < 0)) @ KNOT_WEIGHTS))
