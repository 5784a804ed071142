"""Encoded rows, as members are fitted on them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse.linalg import lsqr

from giveortake.models.arrays import Floats, Ints, Singles
from giveortake.training.learners.random_trees import random_tree

# Levenberg-Marquardt costs rows x weights^2, so networks see at most this many directions.
DIRECTIONS = 20
RANKING_ROWS, RANKING_TREES = 2000, 12
# Up to this many inputs, the linear model is solved through the matrix of their products.
FEW_INPUTS = 400


@dataclass(frozen=True)
class Sample:
    """The rows are in random order, so the first few are a fair subsample."""

    inputs: Singles
    target: Floats
    weights: Floats
    features: int  # the leading inputs, one per feature: all that a tree needs

    def __len__(self) -> int:
        return len(self.target)

    def head(self, rows: int) -> "Sample":
        if rows >= len(self):
            return self
        return Sample(self.inputs[:rows], self.target[:rows], self.weights[:rows], self.features)

    @cached_property
    def linear(self) -> Floats:
        """Ridge coefficients, with the penalty chosen by generalised cross-validation."""
        root = np.sqrt(self.weights)
        scaled, y = self.inputs * root[:, None], self.target * root
        if scaled.shape[1] > FEW_INPUTS:
            # That matrix would grow with the square of the width. The penalty suits many weak inputs.
            solution: Floats = lsqr(scaled, y, damp=np.sqrt(scaled.shape[1]), iter_lim=30)[0]
            return solution
        sizes, axes = np.linalg.eigh(scaled.T @ scaled)
        along = axes.T @ (y @ scaled)
        damped = sizes.clip(0) + np.logspace(-1, 4, 11)[:, None]
        misfit = y @ y - np.sum(along**2 * (2 * damped - sizes) / damped**2, axis=1)
        freedom = np.maximum(len(y) - 1 - np.sum(sizes / damped, axis=1), 1e-3)
        coefficients: Floats = axes @ (along / damped[np.argmin(misfit / freedom**2)])
        return coefficients

    @cached_property
    def ranking(self) -> Ints:
        """The inputs, most useful first, by a linear and a tree view together."""
        part = self.head(RANKING_ROWS)
        rng, gains = np.random.default_rng(0), np.zeros(part.inputs.shape[1])
        goals, weights = part.target.astype(np.float32).reshape(-1, 1), part.weights.astype(np.float32)
        for _ in range(RANKING_TREES):
            tree = random_tree(part.inputs, goals, weights, rng, input_share=0.3, leaf_rows=5, depth=12)
            gains += np.bincount(tree.feature, tree.gain, len(gains))
        gains /= max(gains.sum(), 1e-30)
        slopes = np.abs(self.linear) * part.inputs.std(0)
        return np.argsort(-gains - slopes / max(slopes.sum(), 1e-12), kind="stable")

    @cached_property
    def projection(self) -> Floats:
        """(inputs, directions): every input if they are few; else the best, and a linear model of all."""
        width = self.inputs.shape[1]
        if width <= DIRECTIONS:
            return np.eye(width)
        return np.column_stack([np.arange(width)[:, None] == self.ranking[: DIRECTIONS - 1], self.linear])


def most_related(columns: Singles, values: ArrayLike, count: int) -> Ints:
    """The `count` columns that correlate most with `values`, in their own order."""
    centred, values = columns - columns.mean(0), np.asarray(values, np.float64)
    strength = np.abs((values - values.mean()) @ centred) / np.maximum(centred.std(0), 1e-6)
    return np.sort(np.argsort(-strength, kind="stable")[:count])
