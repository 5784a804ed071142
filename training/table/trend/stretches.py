"""Measure the target's level in each stretch of time, apart from what the other columns explain."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.sparse import csc_array

from giveortake.models.arrays import Floats, Ints
from giveortake.training.table.data import Data
from giveortake.training.table.effects.design import Place, make_blocks

MOST_STRETCHES, STRETCH_ROWS = 64, 5
# The other columns enter as an additive model. It has the most related numbers and, of their knots and the
# categories' levels, those with the most rows.
MOST_NUMBERS, MOST_CATEGORIES, MOST_COLUMNS = 20, 20, 600
PENALTY = 0.3
# A column that explains this share of the time's variance is a clock, such as a year or a price index.
# Its effect belongs to the trend.
CLOCK = 0.75
CLOCK_BINS = 12


@dataclass(frozen=True)
class Stretches:
    """The log-likelihood of the stretches' levels `x` is `pulls @ x - x @ precision @ x / 2`."""

    times: Floats  # of each stretch's average row
    shares: Floats  # of the rows
    precision: Floats
    pulls: Floats


def number_stretches(times: Floats) -> Ints:
    """Each row's stretch, from 0. Stretches have about equally many rows, and a moment lies in one."""
    count = int(np.clip(len(times) // STRETCH_ROWS, 1, MOST_STRETCHES))
    starts = np.unique(np.quantile(times, np.arange(count) / count, method="lower"))
    return np.searchsorted(starts, times, "right") - 1


def measure_stretches(data: Data, target: Floats) -> Stretches:
    """By a ridge regression on the other columns and the stretches, with the other columns solved out."""
    times, root = data.features[:, data.time_feature], np.sqrt(data.weights)
    labels = number_stretches(times)
    own, others = csc_array((root, (np.arange(len(root)), labels))), _other_columns(data, root)
    y, mass = root * (target - np.average(target, weights=data.weights)), np.bincount(labels, data.weights)
    penalties = np.append(0.0, np.full(others.shape[1] - 1, PENALTY))
    factor = cho_factor((others.T @ others).toarray() + np.diag(penalties))
    crossed, along = (others.T @ own).toarray(), others.T @ y
    solved = cho_solve(factor, np.column_stack([along, crossed]))
    precision, pulls = np.diag(mass) - crossed.T @ solved[:, 1:], own.T @ y - crossed.T @ solved[:, 0]
    levels = np.linalg.solve(precision + 1e-6 * np.eye(len(mass)), pulls)
    left = y @ y - along @ solved[:, 0] - pulls @ levels
    noise = max(left / max(len(y) - len(mass) - others.shape[1], len(y) / 4), 1e-8)
    middles = np.bincount(labels, data.weights * times) / mass
    return Stretches(middles, mass / mass.sum(), precision / noise, pulls / noise)


def _other_columns(data: Data, root: Floats) -> csc_array:
    """An intercept and the additive design, with each row scaled by `root`."""
    kept = data.kept != data.time_feature
    numbers, categories = data.kept[kept & (data.levels == 0)], data.kept[kept & (data.levels > 0)]
    numbers = numbers[np.argsort(-data.relatedness(numbers), kind="stable")[:MOST_NUMBERS]]
    keys = [(Place(j),) for j in categories[:MOST_CATEGORIES].tolist() if not _is_clock(data, j)]
    numbers = np.array([j for j in numbers if not _is_clock(data, j)], np.int64)
    entries = make_blocks([], data.features, keys, numbers).design.entries(data.features)
    columns = np.column_stack([np.zeros(len(root), np.int64), entries.columns + 1])
    values = np.column_stack([root, entries.values * root[:, None]])
    values[:, 1:][entries.columns < 0] = 0
    design = csc_array((values.ravel(), (np.repeat(np.arange(len(root)), columns.shape[1]), columns.ravel())))
    rows = np.diff(design.indptr)
    return design[:, np.argsort(-rows, kind="stable")[: min(MOST_COLUMNS, np.count_nonzero(rows))]]


def _is_clock(data: Data, feature: int) -> bool:
    times, values = data.features[:, data.time_feature], data.features[:, feature]
    if not data.schema.features[feature].levels:
        starts = np.sort(values)[:: len(values) // CLOCK_BINS + 1]
        values = starts[np.searchsorted(starts, values, "right") - 1]
    bins = np.unique(values, return_inverse=True)[1]
    means = np.bincount(bins, times) / np.bincount(bins)
    within = np.sum((times - means[bins]) ** 2) / max(len(times) - len(means), 1)
    return bool(within < (1 - CLOCK) * times.var())
