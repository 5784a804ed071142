"""Sparse ridge regression by coordinate descent, on sixteen subsets of the rows at once.

Reading a row from memory costs more than the arithmetic on it, so the sixteen fits that cross-fitting needs
cost little more than one. A column belongs to a block, and a block has one penalty."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.sparse import csc_array

from giveortake.models.arrays import Floats, Ints, Singles
from giveortake.models.jit import kernel

FITS = 16
PENALTY_RANGE = (0.03, 1e4)
# A problem of over twice FIRST_ROWS starts from its solution on that many. A block whose columns each have
# SETTLED_ROWS among those is then left as it is, and only rarer columns learn from the other rows.
FIRST_ROWS, SETTLED_ROWS = 125_000, 1000


@dataclass(frozen=True)
class Solution:
    intercepts: Floats  # (FITS,)
    coefficients: Singles  # (columns, FITS)
    residuals: Singles  # (rows, FITS): also of the rows that a fit did not see
    penalties: Floats  # (blocks,)


@dataclass(frozen=True)
class Problem:
    """The rows are in random order, and fall into parts.
    Fit k never sees part k, so it predicts that part's rows out of sample."""

    design: csc_array  # of float32
    blocks: Ints  # (blocks, 2): first column and end, in the order of fitting
    least_rows: Singles  # (columns,): a column with fewer rows in a fit is left out of it
    parts: Ints  # (rows,)
    sees: Singles  # (parts, FITS): 1 where a fit sees a part, else 0
    weights: Singles  # (rows,)

    @cached_property
    def _arrays(self) -> tuple[Ints, np.ndarray, Singles]:
        return self.design.indptr.astype(np.int64), self.design.indices.astype(np.uint32), self.design.data

    def _with_values(self, values: Singles) -> csc_array:
        return csc_array((values, self.design.indices, self.design.indptr), self.design.shape)

    @cached_property
    def _squares(self) -> csc_array:
        return self._with_values(self.design.data**2)

    @cached_property
    def _first_rows(self) -> "Problem":
        rows = slice(FIRST_ROWS)
        return replace(self, design=self.design[rows], parts=self.parts[rows], weights=self.weights[rows])

    @cached_property
    def seen_weights(self) -> Singles:
        """(rows, FITS)."""
        return self.sees[self.parts] * self.weights[:, None]

    @cached_property
    def counts(self) -> Singles:
        """(columns, FITS): the rows that have each column, or 0 if they are too few."""
        counts: Singles = self._with_values(np.sign(self.design.data)).T @ self.sees[self.parts]
        counts[counts < self.least_rows[:, None]] = 0
        return counts

    @cached_property
    def curvatures(self) -> Singles:
        curvatures: Singles = self._squares.T @ self.seen_weights
        curvatures[self.counts == 0] = np.inf
        return curvatures

    def solve(self, targets: Singles, penalties: Floats, sweeps: int, tune: bool = False) -> Solution:
        """`targets` is (rows, 1) or (rows, FITS). With `tune`, the penalties move towards those that
        predict the unseen parts best."""
        seen, (starts, rows, values) = self.seen_weights, self._arrays
        blocks, penalties = list(enumerate(self.blocks.tolist())), penalties.copy()
        if len(self.parts) > 2 * FIRST_ROWS:
            rough = self._first_rows.solve(targets[:FIRST_ROWS], penalties, sweeps)
            intercepts, coefficients = rough.intercepts, rough.coefficients
            residuals = targets - intercepts.astype(np.float32) - self.design @ coefficients
            rare = (self._first_rows.counts[:, -1] < SETTLED_ROWS) & (self.counts[:, -1] > 0)
            blocks = [(block, (first, end)) for block, (first, end) in blocks if rare[first:end].any()]
        else:
            intercepts = (seen * targets).sum(0, np.float64) / np.maximum(seen.sum(0, np.float64), 1e-30)
            residuals = np.ascontiguousarray(targets - intercepts.astype(np.float32))
            coefficients = np.zeros((self.design.shape[1], FITS), np.float32)
        for sweep in range(sweeps):
            for block, (first, end) in blocks:
                state = (first, end, np.float32(penalties[block]), self.curvatures, coefficients, residuals)
                _descend(starts, rows, values, seen, *state)
                if tune and sweep:
                    step = _penalty_step(starts, rows, values, self.parts, self.weights, *state)
                    penalties[block] = np.clip(
                        penalties[block] * np.exp(np.clip(step, -1, 1)), *PENALTY_RANGE
                    )
        return Solution(intercepts, coefficients, residuals, penalties)

    def held_out(self, residuals: Singles) -> Floats:
        """Each row's residual in the fit that did not see it."""
        return residuals[np.arange(len(self.parts)), self.parts].astype(np.float64)

    def left_out(self, solution: Solution) -> Singles:
        """(rows, FITS): about what each seen row's residual would be, had that row alone been left out."""
        penalties = np.ones(self.design.shape[1], np.float32)
        for (first, end), penalty in zip(self.blocks, solution.penalties, strict=True):
            penalties[first:end] = penalty
        others = np.maximum(self.curvatures - 1, 0) + penalties[:, None]
        inflated: Singles = solution.residuals * (1 + self._squares @ (1 / others))
        return inflated


@kernel
def _descend(
    starts: Ints,
    rows: np.ndarray,
    values: Singles,
    seen: Singles,
    first: int,
    end: int,
    penalty: np.float32,
    curvatures: Singles,
    coefficients: Singles,
    residuals: Singles,
) -> None:
    steps, weights, errors = np.empty(FITS, np.float32), seen.reshape(-1), residuals.reshape(-1)
    # Not the constant FITS: a loop of known length is unrolled, not vectorised.
    fits = np.uint64(residuals.shape[1])
    for column in range(first, end):
        for k in range(fits):
            steps[k] = -penalty * coefficients[column, k]
        for at in range(starts[column], starts[column + 1]):
            origin, value = fits * rows[at], values[at]
            for k in range(fits):
                steps[k] += value * weights[origin + k] * errors[origin + k]
        for k in range(fits):
            steps[k] /= curvatures[column, k] + penalty
            coefficients[column, k] += steps[k]
        for at in range(starts[column], starts[column + 1]):
            origin, value = fits * rows[at], values[at]
            for k in range(fits):
                errors[origin + k] -= value * steps[k]


@kernel
def _penalty_step(
    starts: Ints,
    rows: np.ndarray,
    values: Singles,
    parts: Ints,
    weights: Singles,
    first: int,
    end: int,
    penalty: np.float32,
    curvatures: Singles,
    coefficients: Singles,
    residuals: Singles,
) -> float:
    """A Gauss-Newton step in the penalty's logarithm, on the squared residuals of the unseen parts."""
    slopes = np.zeros(len(parts))
    for column in range(first, end):
        for at in range(starts[column], starts[column + 1]):
            k = parts[rows[at]]
            slopes[rows[at]] += (
                values[at] * coefficients[column, k] * penalty / (curvatures[column, k] + penalty)
            )
    along, size = 0.0, 1e-30
    for row in range(len(parts)):
        along += weights[row] * slopes[row] * residuals[row, parts[row]]
        size += weights[row] * slopes[row] ** 2
    return -along / size
