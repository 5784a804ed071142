"""Gradient-boosted trees, with their size and number chosen on the pilot folds."""

from dataclasses import replace
from functools import partial

import numpy as np

from giveortake.models.arrays import Floats, Ints
from giveortake.models.learners.trees import Trees
from giveortake.training.learners.boosting import Rows, Shape, SquaredError, boost, stop_early
from giveortake.training.table.members.contract import Fit, Pilot
from giveortake.training.table.sample import Sample

SHAPES = (Shape(rounds=350, leaves=6, depth=3, rate=0.08), Shape(rounds=350, leaves=40, depth=8, rate=0.06))
# Effects have taken the fine detail, and bring many more inputs.
SHAPES_ON_BASELINE = tuple(replace(shape, rounds=280, bins=64, input_share=0.45) for shape in SHAPES)
FAST_SHAPE = Shape(rounds=50, leaves=32, depth=7, rate=0.2, row_share=0.9, input_share=0.8)
FAST_SHAPE_ON_BASELINE = Shape(rounds=32, leaves=24, depth=7, rate=0.15, most_rows=30_000, bins=64)
FEWEST_ROUNDS = 10
MOST_ROWS = 2_000_000
# A table with more features than this, and than rows, gives only so many of its most useful ones.
MANY_FEATURES = 300


def plan(pilot: Pilot) -> Fit:
    if pilot.fast:
        return partial(fit, shape=FAST_SHAPE_ON_BASELINE if pilot.has_baseline else FAST_SHAPE)
    trials = []
    for shape in SHAPES_ON_BASELINE if pilot.has_baseline else SHAPES:
        stopped = [_stop_early(fitting, held, shape, pilot.seed) for fitting, held in pilot.folds]
        rounds = 1.1 * np.mean([each.rounds for each, _ in stopped])
        error = np.mean([losses.mean() for _, losses in stopped])
        trials.append((error, replace(shape, rounds=int(np.clip(rounds, FEWEST_ROUNDS, shape.rounds)))))
    _, shape = min(trials, key=lambda trial: trial[0])
    # The pilot saw a part of a large table. The whole repays larger trees.
    growth = int(np.clip(np.log(pilot.rows / len(pilot.folds[0][0])) / np.log(3), 0, 2))
    return partial(fit, shape=replace(shape, leaves=shape.leaves * 2**growth, depth=shape.depth + growth))


def fit(sample: Sample, seed: int, *, shape: Shape) -> Trees:
    part = sample.head(MOST_ROWS)
    columns = _columns(part)
    rows = _rows(part, columns)
    trees = boost(rows, SquaredError(), _sized(shape, part), seed)
    start = Trees.from_nodes(trees.inputs, [-1], [-1], [0], [0], rows.start[:1])
    return Trees.join([start, trees]).widened(columns, part.inputs.shape[1])


def _stop_early(fitting: Sample, held: Sample, shape: Shape, seed: int) -> tuple[Shape, Floats]:
    columns = _columns(fitting)
    rows = _rows(fitting, columns)
    tested = replace(_rows(held, columns), start=np.full(len(held), rows.start[0]))
    return stop_early(rows, tested, SquaredError(), _sized(shape, fitting), seed)


def _columns(sample: Sample) -> Ints:
    most = max(MANY_FEATURES, len(sample))
    if sample.features <= most:
        return np.arange(sample.features)
    return np.sort(sample.ranking[sample.ranking < sample.features][:most])


def _rows(sample: Sample, columns: Ints) -> Rows:
    start = np.full(len(sample), np.average(sample.target, weights=sample.weights))
    return Rows(sample.inputs.take(columns, axis=1), sample.target, sample.weights, start)


def _sized(shape: Shape, sample: Sample) -> Shape:
    return replace(shape, leaf_rows=float(np.clip(len(sample) // 200, 2, 15)))
