"""Each column's share of a row's answer: Shapley values, from a few fixed paths.

A path starts at a reference row, and takes on the explained row's values one column at a time. A column's
share is how far the answer moves at its step, averaged over the paths. So the shares always add up, and a
column that the model does not use gets exactly 0.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from giveortake.models.arrays import Floats, Ints
from giveortake.models.bundle.stored import stored
from giveortake.models.jit import kernel

# From (rows, features) to (rows, outputs). A row's outputs must not depend on the other rows.
Function = Callable[[Floats], Floats]

# The points along paths are scored at most so many at a time, with at most so many cells in them.
MOST_POINTS, MOST_CELLS = 4096, 2_000_000
# On a wider table, the columns that matter least share steps, so that a row's cost stays bounded.
MOST_STEPS, SHARED_STEPS = 128, 32
# An explainer has at most as many paths as give this many points, unless that is too few to be accurate.
POINTS_PER_ROW, PATHS_WHEN_WIDE = 240, 8


@stored("explainer")
@dataclass(frozen=True)
class Explainer:
    references: Floats  # (paths, features)
    steps: Ints  # (paths, columns): when each column takes the explained row's value
    weights: Floats  # (paths,), adding up to 1

    def __post_init__(self) -> None:
        if (
            not len(self.references) == len(self.steps) == len(self.weights)
            or not 0 <= self.steps.min() <= self.steps.max() < MOST_STEPS
        ):
            raise ValueError("The explainer's paths do not fit its references.")

    @classmethod
    def of_centres(cls, centres: Floats, sizes: Ints, columns: int) -> "Explainer":
        """Paths from the centres of clusters, which are taken in proportion to their sizes."""
        pairs = most_paths(columns) // 2
        taken = np.searchsorted(np.cumsum(sizes), (np.arange(pairs) + 0.5) / pairs * sizes.sum())
        steps = draw_steps(np.arange(columns), 2 * pairs, np.random.default_rng(0))
        return cls(np.repeat(centres[taken], 2, axis=0), steps, np.full(2 * pairs, 0.5 / pairs))

    @cached_property
    def cost(self) -> int:
        """How many rows are scored, at most, to explain one."""
        return len(self.weights) * (int(self.steps.max()) + 1)

    def shares(self, function: Function, features: Floats, owners: Ints) -> Floats:
        """(outputs, 1 + columns, rows): the base, then each column's share. They add up to the function.

        `owners` gives the column that each feature belongs to.
        """
        size = max(1, min(MOST_POINTS, MOST_CELLS // features.shape[1]) // self.cost)
        parts = [
            _average(self.shares_by_path(function, features[start : start + size], owners), self.weights)
            for start in range(0, len(features), size)
        ]
        return parts[0] if len(parts) == 1 else np.concatenate(parts, axis=2)

    def shares_by_path(self, function: Function, features: Floats, owners: Ints) -> Floats:
        """(paths, outputs, 1 + columns, rows)."""
        if not features.shape[1] == len(owners) == self.references.shape[1] or (
            owners.max() >= self.steps.shape[1]
        ):
            raise ValueError("The features do not fit the explainer.")
        together = max(1, MOST_CELLS * len(self.weights) // (self.cost * features.size))
        parts = []
        for first in range(0, len(self.weights), together):
            references, steps = (
                self.references[first : first + together],
                self.steps[first : first + together],
            )
            points, stops, differs = _points(features, references, steps, owners)
            parts.append(_differences(function(points), stops, differs, steps))
        return parts[0] if len(parts) == 1 else np.concatenate(parts)


def most_paths(columns: int) -> int:
    return max(PATHS_WHEN_WIDE, POINTS_PER_ROW // columns)


def draw_steps(ranking: Ints, paths: int, rng: np.random.Generator) -> Ints:
    """(paths, columns): random orders, each followed by its reverse. `ranking` has the main columns first."""
    count = min(len(ranking), MOST_STEPS)
    alone = count if len(ranking) == count else MOST_STEPS - SHARED_STEPS
    steps = np.empty((paths, len(ranking)), np.int64)
    for path in range(0, paths, 2):
        order = rng.permutation(count)
        steps[path, ranking[:alone]] = order[:alone]
        steps[path, ranking[alone:]] = rng.choice(order[alone:], len(ranking) - alone)
    steps[1::2] = count - 1 - steps[: paths - 1 : 2]
    return steps


@kernel
def _points(features: Floats, references: Floats, steps: Ints, owners: Ints) -> tuple[Floats, Ints, Ints]:
    """The rows to score; which of them each row's path is at before each step and after the last; and
    whether each column differs from its reference. A step that changes nothing needs no new point."""
    rows, paths, count = len(features), len(references), steps.max() + 1
    points = np.empty((paths + rows * (1 + paths * (count - 1)), features.shape[1]))
    stops = np.empty((rows, paths, count + 1), np.int64)
    differs = np.zeros((rows, paths, steps.shape[1]), np.int64)
    moves, when = np.empty(count, np.bool_), np.empty(len(owners), np.int64)
    used = paths + rows
    for j in range(len(owners)):
        for path in range(paths):
            points[path, j] = references[path, j]
        for row in range(rows):
            points[paths + row, j] = features[row, j]
    for row in range(rows):
        for path in range(paths):
            moves[:], last = False, -1
            for j in range(len(owners)):
                own, other, when[j] = features[row, j], references[path, j], steps[path, owners[j]]
                if own != other and not (np.isnan(own) and np.isnan(other)):
                    differs[row, path, owners[j]], moves[when[j]], last = 1, True, max(last, when[j])
            at = stops[row, path, 0] = path
            for step in range(count):
                if step == last:
                    at = paths + row
                elif moves[step]:
                    for j in range(len(owners)):
                        points[used, j] = features[row, j] if when[j] <= step else references[path, j]
                    at, used = used, used + 1
                stops[row, path, step + 1] = at
    return points[:used], stops, differs


@kernel
def _differences(values: Floats, stops: Ints, differs: Ints, steps: Ints) -> Floats:
    """The columns that change at one step split its move evenly."""
    rows, paths, columns = differs.shape
    shares = np.zeros((paths, values.shape[1], 1 + columns, rows))
    sharing = np.empty(stops.shape[2], np.int64)
    for row in range(rows):
        for path in range(paths):
            sharing[:] = 0
            for column in range(columns):
                sharing[steps[path, column]] += differs[row, path, column]
            for output in range(values.shape[1]):
                shares[path, output, 0, row] = values[path, output]
                for column in range(columns):
                    if differs[row, path, column]:
                        step = steps[path, column]
                        move = (
                            values[stops[row, path, step + 1], output]
                            - values[stops[row, path, step], output]
                        )
                        shares[path, output, 1 + column, row] = move / sharing[step]
    return shares


def _average(by_path: Floats, weights: Floats) -> Floats:
    # A running sum adds in one order, whatever the number of rows. A matrix product may not.
    return np.array(np.cumsum(by_path * weights[:, None, None, None], axis=0)[-1])
