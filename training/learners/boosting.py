"""Gradient boosting of histogram trees (Friedman 2001), grown straight into the arrays that are served."""

from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from giveortake.models.arrays import Floats, Ints, Singles
from giveortake.models.learners.trees import Trees
from giveortake.training.learners.bins import BINS, bin_inputs
from giveortake.training.learners.histogram_tree import grow_tree

# Rounds without a better held-out loss, after which boosting stops.
PATIENCE = 20


class Loss(Protocol):
    """A loss of a target and a score, which is the sum of the trees."""

    def value(self, target: Floats, score: Floats) -> Floats: ...

    def descent(self, target: Floats, score: Floats) -> tuple[Floats, Floats | float]:
        """Minus the first derivative, and the expected second one."""


class SquaredError:
    def value(self, target: Floats, score: Floats) -> Floats:
        return (target - score) ** 2

    def descent(self, target: Floats, score: Floats) -> tuple[Floats, float]:
        return target - score, 1.0


@dataclass(frozen=True)
class Shape:
    rounds: int
    leaves: int
    depth: int  # what a row costs to score
    rate: float
    leaf_rows: float = 15
    row_share: float = 0.7  # that each tree sees
    most_rows: int = 250_000  # that each tree sees
    input_share: float = 0.6
    bins: int = BINS


@dataclass(frozen=True)
class Rows:
    """In random order. `start` is each row's score before the first tree."""

    inputs: Singles
    target: Floats
    weights: Floats
    start: Floats

    def take(self, rows: Ints) -> "Rows":
        return Rows(self.inputs[rows], self.target[rows], self.weights[rows], self.start[rows])


def boost(rows: Rows, loss: Loss, shape: Shape, seed: int) -> Trees:
    booster = _Booster(rows, loss, shape, seed)
    return Trees.join([booster.next_tree() for _ in range(shape.rounds)])


def stop_early(rows: Rows, held: Rows, loss: Loss, shape: Shape, seed: int) -> tuple[Shape, Floats]:
    """The shape with the rounds that serve `held` best, which may be 0, and each held row's loss then."""
    booster, score = _Booster(rows, loss, shape, seed), held.start.copy()
    best, best_losses = 0, held.weights * loss.value(held.target, score)
    for done in range(1, shape.rounds + 1):
        score += booster.next_tree().predict(held.inputs)[:, 0]
        losses = held.weights * loss.value(held.target, score)
        if losses.sum() < best_losses.sum():
            best, best_losses = done, losses
        elif done >= best + PATIENCE:
            break
    return replace(shape, rounds=best), best_losses


class _Booster:
    def __init__(self, rows: Rows, loss: Loss, shape: Shape, seed: int) -> None:
        self.rows, self.loss, self.shape, self.rng = rows, loss, shape, np.random.default_rng(seed)
        self.inputs, self.score = np.ascontiguousarray(rows.inputs), rows.start.copy()
        self.binned = bin_inputs(self.inputs, shape.bins)
        self.bin_counts = np.isfinite(self.binned.edges).sum(1) + 1
        # So that a row weighs 1 on average, and `leaf_rows` counts rows under any loss.
        self.weights = rows.weights / np.mean(rows.weights * loss.descent(rows.target, rows.start)[1])
        self.pulls = np.empty((len(self.score), 2))
        self.columns = min(max(round(shape.input_share * len(self.bin_counts)), 3), len(self.bin_counts))
        # With a power of two between the columns' histograms, they would compete for one place in the cache.
        self.histograms = np.empty((shape.leaves, self.columns, self.bin_counts.max() + 4, 2))

    def next_tree(self) -> Trees:
        shape, (count, width) = self.shape, self.inputs.shape
        slope, curvature = self.loss.descent(self.rows.target, self.score)
        np.multiply(self.weights, slope, out=self.pulls[:, 0])
        np.multiply(self.weights, curvature, out=self.pulls[:, 1])
        # The rows are in random order, so a run of them is a sample, and is read faster than any other.
        first, size = (
            int(self.rng.integers(count)),
            min(max(int(shape.row_share * count), 1), shape.most_rows),
        )
        sample = np.concatenate([np.arange(first + size - count), np.arange(first, min(first + size, count))])
        columns = np.sort(self.rng.permutation(width)[: self.columns])
        nodes, values, depth = grow_tree(
            self.binned.codes,
            self.binned.edges,
            self.bin_counts,
            self.pulls,
            sample,
            columns,
            self.histograms,
            shape.depth,
            float(shape.leaf_rows),
        )
        no_slopes = np.empty((len(values), 0), np.float32)
        tree = Trees(nodes, np.array([[0, depth]]), values * np.float32(shape.rate), no_slopes, width)
        self.score += tree.predict(self.inputs)[:, 0]
        return tree
