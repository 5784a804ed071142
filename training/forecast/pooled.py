"""Fitting the pooled committee on the base forecast's errors."""

import numpy as np
from joblib import Parallel

from giveortake.models.arrays import Floats, Singles
from giveortake.models.forecast.recipes.pooled import Pooled, mirrored
from giveortake.models.learners.networks import Networks
from giveortake.models.learners.trees import Trees
from giveortake.parallel.local import delayed
from giveortake.training.forecast.cases import Cases
from giveortake.training.learners.m5 import fit_m5
from giveortake.training.learners.networks import fit_network

# Members of each kind, and cases for each: in a backtest, and in the model that is kept.
MEMBERS, CASES = (2, 5), (12_000, 25_000)
NODES, ITERATIONS, HUBER = 4, 14, 0.6
# Weight decay for each time that a true value comes up among the cases.
DECAY = 2.0
LEAVES, LEAF_CASES, TREE_SHARE = 10, 400, 0.25
# Errors count up to here, in expected errors. The tree has no robust loss, so it gets the lower limit.
LARGEST, TREE_LARGEST = 6.0, 2.5
# The prior trust rises towards TRUST, and is half of it at HALF_TRUST true values.
TRUST, HALF_TRUST, PRIOR_WEIGHT = 0.8, 150, 20.0
VALUES_NEEDED = 40


def fit_pooled(cases: Cases, trusts: Floats, final: bool, seed: int) -> Pooled:
    """`trusts` are those of the rounds that made the cases."""
    cases = cases[cases.corrected]
    values = cases.distinct_values()
    if values < VALUES_NEEDED:
        return Pooled()
    rng, tasks = np.random.default_rng(seed), []
    for _ in range(MEMBERS[final]):
        rows = rng.permutation(len(cases))[: CASES[final]]
        # Half are shown upside down, which teaches that falls behave like rises.
        signs = rng.choice(np.array([-1, 1], np.float32), len(rows))
        inputs = mirrored(cases.leads[rows], cases.context[rows], signs[:, None])
        decay = DECAY * (1 + len(rows) / values)
        tasks.append(
            delayed(_fit_pair)(inputs, cases.base_error[rows] * signs, decay, int(rng.integers(2**31)))
        )
    networks, trees = zip(*Parallel(prefer="threads")(tasks), strict=True)
    forest = Trees.join(trees, [1 / len(trees)] * len(trees))
    return Pooled(Networks.join(networks), forest, TREE_SHARE, _trust(cases, trusts, values))


def _fit_pair(inputs: Singles, errors: Floats, decay: float, seed: int) -> tuple[Networks, Trees]:
    network = fit_network(
        inputs,
        np.clip(errors, -LARGEST, LARGEST),
        hidden=NODES,
        seed=seed,
        skip=True,
        decay=decay,
        huber=HUBER,
        iterations=ITERATIONS,
    )
    leaf = max(LEAF_CASES, len(errors) // LEAVES)
    return network, fit_m5(inputs, np.clip(errors, -TREE_LARGEST, TREE_LARGEST), min_rows=leaf)


def _trust(cases: Cases, trusts: Floats, values: int) -> float:
    """The share of earlier committees' corrections that would have been best, by robust regression."""
    trust = prior = TRUST * values / (values + HALF_TRUST)
    tried = trusts[cases.round] > 0
    correction, error = cases.correction[tried] / trusts[cases.round[tried]], cases.base_error[tried]
    for _ in range(5):
        weights = (
            correction * HUBER / np.maximum(np.abs(error - trust * correction), HUBER) * values / len(cases)
        )
        trust = float((weights @ error + PRIOR_WEIGHT * prior) / (weights @ correction + PRIOR_WEIGHT))
    return float(np.clip(trust, 0.1, 1))
