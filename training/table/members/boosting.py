"""Gradient-boosted trees, with their size and number chosen on the pilot folds."""

from dataclasses import replace
from functools import partial

import numpy as np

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


def plan(pilot: Pilot) -> Fit:
    if pilot.fast:
        return partial(fit, shape=FAST_SHAPE_ON_BASELINE if pilot.has_baseline else FAST_SHAPE)
    trials = []
    for shape in SHAPES_ON_BASELINE if pilot.has_baseline else SHAPES:
        stopped = [
            stop_early(_rows(fitting), _rows(held), SquaredError(), _sized(shape, fitting), pilot.seed)
            for fitting, held in pilot.folds
        ]
        rounds = 1.1 * np.mean([each.rounds for each, _ in stopped])
        error = np.mean([losses.mean() for _, losses in stopped])
        trials.append((error, replace(shape, rounds=int(np.clip(rounds, FEWEST_ROUNDS, shape.rounds)))))
    _, shape = min(trials, key=lambda trial: trial[0])
    # The pilot saw a part of a large table. The whole repays larger trees.
    growth = int(np.clip(np.log(pilot.rows / len(pilot.folds[0][0])) / np.log(3), 0, 2))
    return partial(fit, shape=replace(shape, leaves=shape.leaves * 2**growth, depth=shape.depth + growth))


def fit(sample: Sample, seed: int, *, shape: Shape) -> Trees:
    part = sample.head(MOST_ROWS)
    rows = _rows(part)
    trees = boost(rows, SquaredError(), _sized(shape, part), seed)
    start = Trees.from_nodes(trees.inputs, [-1], [-1], [0], [0], rows.start[:1])
    return replace(Trees.join([start, trees]), inputs=part.inputs.shape[1])


def _rows(sample: Sample) -> Rows:
    start = np.full(len(sample), np.average(sample.target, weights=sample.weights))
    return Rows(
        np.ascontiguousarray(sample.inputs[:, : sample.features]), sample.target, sample.weights, start
    )


def _sized(shape: Shape, sample: Sample) -> Shape:
    return replace(shape, leaf_rows=float(np.clip(len(sample) // 200, 2, 15)))
