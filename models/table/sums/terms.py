"""What each row brings to its sum. All of it adds up, so batches can come in any size and order."""

from dataclasses import dataclass

import numpy as np

from giveortake.errors import Notice
from giveortake.formats.names import bind
from giveortake.formats.table import Table, quote
from giveortake.models.arrays import Flags, Floats, Ints
from giveortake.models.table.sums.errors import SumErrors
from giveortake.models.table.sums.unfamiliar import Unfamiliar, label_numbers

# Groups and times are hashed into this many cells, with random signs under which collisions cancel out. So
# memory stays flat however many there are, and their part of a variance is off by about 0.3% at most.
HASH_BITS = 18
HASHED_CELLS = 1 << HASH_BITS

# The columns of `Terms.totals`. One more follows for each of the model's segmented features.
COUNT, SPREAD, VARIANCE, FOURTH, LOG_ALL_ZERO, SAME_ROW, UNKNOWN_GROUP, DOUBT, TREND = range(9)
FIRST_SEGMENT = 9


@dataclass(frozen=True)
class Terms:
    totals: Floats  # (rows, columns)
    # (rows, partitions): a row's cell among each feature's segments, then among each kind of time, the
    # groups and the reasons to be unfamiliar; and the signed spread that it adds there.
    cells: Ints
    amounts: Floats

    def corrected(self, stretch: float, doubt: Floats, above_zero: Flags) -> "Terms":
        """With errors `stretch` times as large, and a further one of size `doubt` that all rows share."""
        powers = np.full(self.totals.shape[1], 2)
        powers[[COUNT, LOG_ALL_ZERO, SPREAD, TREND, FOURTH]] = 0, 0, 1, 1, 4
        totals = self.totals * stretch**powers
        totals[:, DOUBT], totals[above_zero, LOG_ALL_ZERO] = doubt, np.log(1e-300)
        return Terms(totals, self.cells, self.amounts * stretch)


def cell_starts(errors: SumErrors) -> Ints:
    """Where each partition's cells start, and where the last one's end."""
    hashed = len(errors.times) + (errors.group is not None) + 1
    return np.cumsum([0, *(len(each.shares) for each in errors.segments), *[HASHED_CELLS] * hashed])


def row_terms(
    errors: SumErrors,
    table: Table,
    features: Floats,
    estimate: Floats,
    spread: Floats,
    trend: Floats,
    unfamiliar: Unfamiliar,
    warnings: list[Notice],
) -> Terms:
    """`trend` is the spread of a further error, from the trend's forecast, that all rows share."""
    chance = np.where(spread > 0, errors.rows.chance_not_zero(estimate), 1e-300)
    variance, starts = spread**2, cell_starts(errors)
    totals = np.zeros((len(spread), FIRST_SEGMENT + len(errors.segments)), order="F")
    totals[:, COUNT], totals[:, SPREAD], totals[:, VARIANCE] = 1, spread, variance
    totals[:, FOURTH], totals[:, LOG_ALL_ZERO] = variance**2 / chance, np.log(np.maximum(1 - chance, 1e-300))
    totals[:, TREND] = trend
    cells = np.empty((len(spread), len(starts) - 1), np.int64)
    amounts = np.repeat(spread[:, None], cells.shape[1], axis=1)
    for at, segments in enumerate(errors.segments):
        cells[:, at] = own = segments.of(features)
        totals[:, FIRST_SEGMENT + at] = variance * (segments.correlations * (1 - segments.shares))[own]

    labelled = [(time.correlation, time.of(features)) for time in errors.times]
    if group := errors.group:
        labels = _group_labels(table, group.column, warnings)
        totals[:, UNKNOWN_GROUP] = variance * np.isnan(labels)
        labelled.append((group.correlation, labels))
    labelled.append((1.0, unfamiliar.reasons))
    amounts[:, -1] = unfamiliar.spread
    for at, (correlation, labels) in enumerate(labelled, len(errors.segments)):
        cells[:, at], signs = _hashed(labels)
        amounts[:, at] *= signs
        totals[:, SAME_ROW] += correlation * amounts[:, at] ** 2
    return Terms(totals, cells + starts[:-1], amounts)


def _group_labels(table: Table, column: str, warnings: list[Notice]) -> Floats:
    """A number for each row's group, the same in every batch. NaN where the group is unknown."""
    if not (found := bind(table, [column])):
        message = f"There is no column {quote(column)}, so rows count as sharing a group as in training."
        warnings.append(Notice("no_group", message, column))
        return np.full(len(table), np.nan)
    return label_numbers(table, found[column])


def _hashed(labels: Floats) -> tuple[Ints, Floats]:
    """Each label's cell, and its sign, which is 0 for NaN."""
    bits = (labels + 0.0).view(np.uint64)  # adding 0 turns -0.0 into 0.0
    for factor in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB, 0x9E3779B97F4A7C15):
        bits = (bits ^ (bits >> np.uint64(31))) * np.uint64(factor)
    top = (bits >> np.uint64(63 - HASH_BITS)).astype(np.int64)
    return top >> 1, np.where(np.isnan(labels), 0.0, 2.0 * (top & 1) - 1)
