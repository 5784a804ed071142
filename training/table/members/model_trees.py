"""Bagged M5 model trees."""

from functools import partial

import numpy as np

from giveortake.models.learners.trees import Trees
from giveortake.training.learners.m5 import fit_m5
from giveortake.training.table.members.contract import Fit, Pilot
from giveortake.training.table.sample import Sample

MOST_ROWS, MOST_INPUTS = 50_000, 24
LEAF_ROWS, DEPTH = 6, 14


def plan(pilot: Pilot) -> Fit | None:
    return None if pilot.fast else partial(fit, count=16 if pilot.rows < 2500 else 8)


def fit(sample: Sample, seed: int, *, count: int) -> Trees:
    part, width = sample.head(MOST_ROWS), sample.inputs.shape[1]
    columns = np.arange(width) if width <= MOST_INPUTS else sample.ranking[:MOST_INPUTS]
    inputs, rng = np.ascontiguousarray(part.inputs[:, columns]), np.random.default_rng(seed)
    trees = [
        # The Bayesian bootstrap: every row stays in, at a random weight.
        fit_m5(
            inputs,
            part.target,
            part.weights * rng.exponential(size=len(part)),
            min_rows=LEAF_ROWS,
            max_depth=DEPTH,
        )
        for _ in range(count)
    ]
    return Trees.join(trees, [1 / count] * count).widened(columns, width)
