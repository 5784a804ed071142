"""What training could not teach shows in the width: a value that was never missing, a new or rare
category, a number in the far tail or past it. The model itself is asked how much each could matter."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from giveortake.models.arrays import Flags, Floats, Ints
from giveortake.models.bundle.stored import stored
from giveortake.models.jit import kernel
from giveortake.models.table.intervals.contract import ABOVE, BELOW, SIZE, RowEstimates
from giveortake.models.table.tails import Tails
from giveortake.models.table.target import Warp

Estimate = Callable[[Floats], RowEstimates]

# The normal score of the 95% quantile, by which a range becomes a standard deviation.
Z = 1.645
# A new category need not lie among the few that are known. From so many, this allowance shrinks.
NEW_CATEGORY, FEW_CATEGORIES = 0.5, 8
# Rows are imputed in blocks of about this many cells.
BLOCK_CELLS = 500_000
# The rows of `Unknowns.rules`.
MISSING, UNSEEN, FIRST_LEVEL, LEVELS = range(4)


@stored("unknowns")
@dataclass(frozen=True)
class Unknowns:
    """`rules` says of each feature whether a missing and an unseen value are to be imputed, and where its
    levels' `rare_doubts` are."""

    rules: Ints  # (4, features)
    owners: Ints  # (features,): the first feature of each one's column, which speaks for them all
    draws: Floats  # (2, draws, features): values to try for a missing and for an unseen one
    rare_doubts: Floats  # standard deviations on the warped scale
    tails: Tails

    def __post_init__(self) -> None:
        if self.rules.min() < 0 or (self.rules[FIRST_LEVEL] + self.rules[LEVELS]).max() > len(
            self.rare_doubts
        ):
            raise ValueError("The rules for unknown values point outside their arrays.")

    def allow_for(
        self,
        rows: RowEstimates,
        features: Floats,
        estimate: Estimate,
        warp: Warp,
        limits: tuple[float, float],
        trend_doubts: Floats | None = None,
    ) -> RowEstimates:
        """`rows`, changed in place. `estimate` gave them, from `features`."""
        at, imputed, extreme, rare = _screen(features, self.rules, self.tails.starts, self.rare_doubts)
        if trend_doubts is not None:
            rows.doubt = as_doubt(np.column_stack([trend_doubts, trend_doubts]), rows.centre, warp, limits)
            rare = np.hypot(rare, trend_doubts[at])
        if not len(at):
            return rows
        # From here on, arrays hold only the rows `at`, which are few in a usual table.
        squares, moves = np.repeat(rare[:, None] ** 2, 2, axis=1), np.zeros(len(at))
        if len(far := at[extreme]):
            moves[extreme], doubts = self.tails.follow(
                features[far], rows.estimate[far], rows.centre[far], estimate, warp, limits[0]
            )
            squares[extreme] += doubts**2
        waiting, block = np.flatnonzero(imputed), max(BLOCK_CELLS // self.draws[0].size, 1)
        for start in range(0, len(waiting), block):
            some = waiting[start : start + block]
            squares[some] += self._impute(rows, at[some], features[at[some]], estimate) ** 2
        if len(moved := at[moves != 0]):
            moves = moves[moves != 0]
            rows.estimate[moved] = (rows.estimate[moved] + moves).clip(*limits)
            rows.centre[moved] = warp.apply((warp.undo(rows.centre[moved]) + moves).clip(*limits))
        if rows.doubt is None:
            rows.doubt = np.zeros((len(features), 3))
        rows.doubt[at] = as_doubt(np.sqrt(squares), rows.centre[at], warp, limits)
        return rows

    def _impute(self, rows: RowEstimates, at: Ints, features: Floats, estimate: Estimate) -> Floats:
        """Average these rows over the draws. Returns (rows, 2): how far the centres spread to each side."""
        missing = (np.isnan(features) & (self.rules[MISSING] > 0))[:, self.owners]
        unseen = (features < 0) & (self.rules[UNSEEN] > 0)
        tried = np.where(missing[:, None], self.draws[MISSING], features[:, None])
        tried = np.where(unseen[:, None], self.draws[UNSEEN], tried)
        answers, shape = estimate(np.ascontiguousarray(tried.reshape(-1, features.shape[1]))), tried.shape[:2]
        centres = np.sort(answers.centre.reshape(shape))
        rows.estimate[at], rows.centre[at] = answers.estimate.reshape(shape).mean(1), centres.mean(1)
        rows.scale[at] = np.sqrt(np.mean(answers.scale.reshape(shape) ** 2, axis=1))
        # Of twenty draws, the 5% quantile lies between the first two.
        ends = 0.75 * centres[:, [0, -1]] + 0.25 * centres[:, [1, -2]]
        reaches = np.abs(ends - rows.centre[at, None])
        # Where a column has few values, an end is one of them, and that value's own noise must fit in too.
        spreads: Floats = (reaches + np.minimum(reaches / 10, Z * rows.scale[at, None])) / Z
        allowances = 1 + NEW_CATEGORY * FEW_CATEGORIES / np.maximum(self.rules[LEVELS], FEW_CATEGORIES)
        new = unseen.any(1)
        spreads[new] = ((unseen[new] * allowances).max(1) * spreads[new].max(1))[:, None]
        return spreads


def as_doubt(sides: Floats, centres: Floats, warp: Warp, limits: tuple[float, float]) -> Floats:
    """`RowEstimates.doubt`, from (rows, 2) standard deviations below and above the centres."""
    doubt = np.empty((len(centres), 3))
    doubt[:, BELOW], doubt[:, ABOVE] = sides.T
    ends = warp.undo(centres[:, None] + Z * sides * [-1, 1]).clip(*limits)
    doubt[:, SIZE] = np.abs(ends - warp.undo(centres[:, None]).clip(*limits)).max(1) / Z
    return doubt


@kernel
def _screen(
    features: Floats, rules: Ints, starts: Floats, rare_doubts: Floats
) -> tuple[Ints, Flags, Flags, Floats]:
    """The rows that need an allowance. Of those: which to impute, which are extreme, and how rare each is."""
    if not features.shape[1] == rules.shape[1] == starts.shape[1]:
        raise ValueError("The features do not fit the rules for unknown values.")
    at, rare, found = np.empty(len(features), np.int64), np.empty(len(features)), 0
    imputed, extreme = np.empty(len(features), np.bool_), np.empty(len(features), np.bool_)
    for row in range(len(features)):
        unknown, beyond, doubt = False, False, 0.0
        for j in range(features.shape[1]):
            x = features[row, j]
            unknown |= (np.isnan(x) & (rules[MISSING, j] > 0)) | ((x < 0) & (rules[UNSEEN, j] > 0))
            beyond |= (x < starts[0, j]) | (x > starts[1, j])
            if rules[LEVELS, j] and 0 <= x < rules[LEVELS, j]:
                doubt = max(doubt, rare_doubts[rules[FIRST_LEVEL, j] + int(x)])
        if unknown or beyond or doubt > 0:
            at[found], imputed[found], extreme[found], rare[found] = row, unknown, beyond, doubt
            found += 1
    return at[:found], imputed[:found], extreme[:found], rare[:found]
