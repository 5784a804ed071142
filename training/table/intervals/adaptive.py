"""Learn the shape of each row's error: a forest whose leaves hold quantiles of the scaled errors."""

from dataclasses import replace

import numpy as np
from scipy.special import ndtr

from giveortake.models.arrays import Floats, Ints, Singles
from giveortake.models.evaluation.scores import interval_scores
from giveortake.models.learners.trees import Trees
from giveortake.models.table.intervals.adaptive import KNOTS, Adaptive
from giveortake.models.table.intervals.discrete_target import DiscreteTarget
from giveortake.training.learners.random_trees import random_tree
from giveortake.training.settings import TableSettings
from giveortake.training.table.held_out import HeldOut
from giveortake.training.table.sample import most_related

PROBABILITIES = ndtr(KNOTS)
# (trees, depth, most rows)
FOREST, FAST_FOREST = (28, 12, 25_000), (6, 6, 5000)
MOST_INPUTS = 20
LEAF_ROWS = 20
# How much of a profile comes from the forest; the rest is the same for all rows, which keeps the knots apart.
TRUSTS = (0.0, 0.3, 0.5, 0.7, 0.85, 0.97)
COMMON_POINT_MASS = 0.15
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

    landed = (held.truth == support.lowest).astype(float) - (held.truth == support.highest)

    def grow(fitting: Ints) -> Trees:
        fitting = fitting[: (FAST_FOREST if settings.fast else FOREST)[2]]
        return _quantile_forest(rows.clues[fitting], errors[fitting], landed[fitting], held.signals, settings)

    shaped = held.folds.cross_fit(lambda fitting, new: grow(fitting).predict(rows.clues[new]), len(errors))
    trust = min(TRUSTS, key=lambda trust: _pinball(even + trust * (shaped - even), errors))
    trees = _constant(even, blank.inputs)
    if trust:
        trees = Trees.join([trees, grow(np.arange(len(errors)))], [1 - trust, trust])
    method, profile = replace(method, trees=trees), even + trust * (shaped - even)
    return _choose_jitter(method, held, profile, settings.level) if support.step else method, profile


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
    # Steps far finer than the errors change nothing. With errors far finer than the steps, the stand-ins'
    # noise would drown them, unless the errors are small only because one value is the rule.
    error = np.abs(held.truth - held.rows.estimate).mean()
    matters = error / 20 < step and (step < 5 * error or counts.max() > len(held.truth) / 2)
    return support if matters and support.holds(values) else replace(support, step=0.0)


def _quantile_forest(clues: Singles, errors: Floats, landed: Floats, signals: int, settings: TableSettings) -> Trees:
    count, depth, _ = FAST_FOREST if settings.fast else FOREST
    # A split should tell apart rows that land in either tail, and errors of different sizes.
    low, under, over, high = np.quantile(errors, PROBABILITIES[[1, 2, 4, 5]])
    size = np.minimum(np.abs(errors), np.quantile(np.abs(errors), 0.98))
    goals = np.column_stack([errors < low, errors < under, errors > over, errors > high, size])
    if np.mean(landed != 0) > COMMON_POINT_MASS:
        # Which rows land on it matters most, and the order of their stand-ins is noise.
        goals = np.column_stack([goals, landed, landed])
    columns = np.append(np.arange(signals), signals + most_related(clues[:, signals:], size, MOST_INPUTS))
    order, rng = np.argsort(errors), np.random.default_rng(settings.seed)
    ordered = np.ascontiguousarray(clues[:, columns][order])
    goals = (goals / np.maximum(goals.std(0), 1e-9))[order].astype(np.float32)
    leaf_rows, weights = max(LEAF_ROWS, int(0.5 * np.sqrt(len(errors)))), np.ones(len(errors), np.float32)
    trees = []
    for _ in range(count):
        tree = random_tree(ordered, goals, weights, rng, input_share=0.8, leaf_rows=leaf_rows, depth=depth)
        quantiles = _leaf_quantiles(tree.leaves, errors[order])
        trees.append(
            Trees.from_nodes(len(columns), tree.left, tree.left + 1, tree.feature, tree.threshold, quantiles)
        )
    return Trees.join(trees, [1 / count] * count).widened(columns, clues.shape[1])


def _leaf_quantiles(leaves: Ints, errors: Floats) -> Floats:
    """(nodes, knots), from sorted `errors`. The i-th of n sits at probability i / (n + 1)."""
    counts = np.bincount(leaves)[:, None]
    places = (
        np.cumsum(counts)[:, None] - counts + (PROBABILITIES * (counts + 1) - 1).clip(0, (counts - 1).clip(0))
    )
    quantiles: Floats = np.interp(places, np.arange(len(errors)), errors[np.argsort(leaves, kind="stable")])
    return quantiles


def _constant(quantiles: Floats, inputs: int) -> Trees:
    return Trees.from_nodes(inputs, [-1], [-1], [0], [0], [quantiles])


def _pinball(profile: Floats, errors: Floats) -> float:
    """Over the knots that leaves have enough rows for, with the tails counted as the interval score does."""
    misses, probabilities = errors[:, None] - profile[:, 1:-1], PROBABILITIES[1:-1]
    return float(np.mean(misses * (probabilities - (misses < 0)) @ np.array([3, 1, 0.5, 1, 3])))
