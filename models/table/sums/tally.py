"""Running totals for many sums. Memory grows with the number of sums, and not with their rows."""

import numpy as np
from scipy.sparse import csr_array

from giveortake.models.arrays import Floats, Ints
from giveortake.models.table.sums import terms
from giveortake.models.table.sums.errors import SumErrors
from giveortake.models.table.sums.terms import Terms, cell_starts


class Totals:
    """Columns of numbers, added up for each sum."""

    def __init__(self) -> None:
        self._values, self._count = np.zeros((0, 0)), 0

    @property
    def values(self) -> Floats:
        """(columns, sums)."""
        return self._values[:, : self._count]

    def add(self, sums: Ints, columns: Floats) -> None:
        """`columns` is (columns, rows), and `sums` says which sum each row belongs to."""
        count = max(self._count, int(sums.max()) + 1)
        if count > self._values.shape[1]:
            larger = np.zeros((len(columns), max(count, self._count * 3 // 2)))
            larger[: len(self._values), : self._count] = self.values
            self._values = larger
        self._count = count
        for total, column in zip(self._values, columns, strict=True):
            np.add.at(total, sums, column)


class Tally:
    """The terms of each sum, and from them the variance that its rows share."""

    def __init__(self, errors: SumErrors) -> None:
        self.errors, self.totals, self._starts = errors, Totals(), cell_starts(errors)
        self._cells = csr_array((0, max(int(self._starts[-1]), 1)))

    def add(self, sums: Ints, rows: Terms) -> None:
        self.totals.add(sums, rows.totals.T)
        shape = (self.totals.values.shape[1], self._cells.shape[1])
        self._cells.resize(shape)
        places = (np.repeat(sums.astype(np.int32), rows.cells.shape[1]), rows.cells.astype(np.int32).ravel())
        self._cells += csr_array((rows.amounts.ravel(), places), shape=shape)

    def shared_variance(self) -> Floats:
        """(sums,): the covariances of all pairs of different rows."""
        errors, totals = self.errors, self.totals.values
        spread, squares = totals[terms.SPREAD], self._cells.power(2)
        # A sum with the held-out rows' mix of segments has only the model's overall error. Columns that
        # go together single out the same rows, so only the one that sets a sum furthest apart counts.
        by_segment = np.zeros(len(spread))
        for at, each in enumerate(errors.segments):
            weighted = each.correlations * each.shares
            apart = (
                squares @ self._in_partition(at, each.correlations)
                - 2 * spread * (self._cells @ self._in_partition(at, weighted))
                + spread**2 * (weighted @ each.shares)
            )
            by_segment = np.maximum(by_segment, apart - totals[terms.FIRST_SEGMENT + at])

        by_label = -totals[terms.SAME_ROW]
        correlations = [shared.correlation for shared in (*errors.times, errors.group) if shared]
        for at, correlation in enumerate([*correlations, 1.0], len(errors.segments)):
            by_label += squares @ self._in_partition(at, correlation)
        if group := errors.group:
            company = np.minimum(group.company, totals[terms.COUNT] - 1)
            by_label += group.correlation * company * totals[terms.UNKNOWN_GROUP]
        overall = errors.correlation * (spread**2 - totals[terms.VARIANCE])
        doubts = totals[terms.DOUBT] ** 2 + totals[terms.TREND] ** 2
        variance: Floats = np.maximum(overall + by_segment + by_label, 0) + doubts
        return variance

    def _in_partition(self, at: int, values: Floats | float) -> Floats:
        """(cells,): these values in one partition's cells, and 0 in the others."""
        cells = np.zeros(self._cells.shape[1])
        cells[self._starts[at] : self._starts[at + 1]] = values
        return cells
