"""Encoded rows, as members are fitted on them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from sklearn.ensemble import ExtraTreesRegressor

from giveortake.models.arrays import Floats, Ints, Singles

# Levenberg-Marquardt costs rows x weights^2, so networks see at most this many directions.
DIRECTIONS = 20
RANKING_ROWS = 2000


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

    @property
    def unequal_weights(self) -> Floats | None:
        """None when all weigh the same, for which scikit-learn has faster code."""
        return self.weights if np.ptp(self.weights) else None

    @cached_property
    def linear(self) -> Floats:
        """Ridge coefficients, with the penalty chosen by generalised cross-validation."""
        root = np.sqrt(self.weights)
        scaled, y = self.inputs * root[:, None], self.target * root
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
        forest = ExtraTreesRegressor(12, max_features=0.3, min_samples_leaf=5, random_state=0)
        gains = forest.fit(part.inputs, part.target, part.unequal_weights).feature_importances_
        slopes = np.abs(self.linear) * part.inputs.std(0)
        return np.argsort(-gains - slopes / max(slopes.sum(), 1e-12), kind="stable")

    @cached_property
    def projection(self) -> Floats:
        """(inputs, directions): every input if they are few; else the best, and a linear model of all."""
        identity = np.eye(self.inputs.shape[1])
        if len(identity) <= DIRECTIONS:
            return identity
        return np.column_stack([identity[:, self.ranking[: DIRECTIONS - 1]], self.linear])


def most_related(columns: Singles, values: ArrayLike, count: int) -> Ints:
    """The `count` columns that correlate most with `values`, in their own order."""
    centred, values = columns - columns.mean(0), np.asarray(values, np.float64)
    strength = np.abs((values - values.mean()) @ centred) / np.maximum(centred.std(0), 1e-6)
    return np.sort(np.argsort(-strength, kind="stable")[:count])
