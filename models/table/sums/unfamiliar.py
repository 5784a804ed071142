"""Rows that are unfamiliar for one reason miss together: a new shop's, or all that lie past one range."""

import zlib
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from giveortake.formats.names import find_column
from giveortake.formats.table import Table
from giveortake.models.arrays import Flags, Floats
from giveortake.models.inputs.labels import read_labels
from giveortake.models.table.intervals.contract import SIZE
from giveortake.models.table.sums.errors import SumErrors

if TYPE_CHECKING:
    from giveortake.models.table.model import TableModel


@dataclass(frozen=True)
class Unfamiliar:
    reasons: Floats  # (rows,): a label that is the same in every batch, or NaN
    spread: Floats  # (rows,): of the error that a row shares with the others of its reason


def label_numbers(table: Table, name: str) -> Floats:
    """(rows,): a number for each label of a column, the same in every batch. NaN where it is empty."""
    codes, keys, _ = read_labels(table, name)
    return np.array([*(zlib.crc32(key.encode(errors="replace")) for key in keys), np.nan])[codes]


def find_unfamiliar(
    model: "TableModel", errors: SumErrors, table: Table, features: Floats, flagged: Flags, spread: Floats
) -> Unfamiliar:
    """`flagged` marks the unfamiliar rows. A row with several reasons counts under one of them."""
    schema, reasons, shared = model.schema, np.full(len(features), np.nan), np.zeros(len(features))
    # Labels lie between 0 and this, so a feature's index times it keeps the features apart.
    apart = 2.0**33
    new_correlations = {each.feature: each.new_correlation for each in errors.segments}
    for at, feature in enumerate(schema.features):
        if feature.levels and (new := np.flatnonzero(features[:, at] < 0)).size:
            own = np.sqrt(new_correlations.get(at, 0.0)) * spread[new]
            leads = new[own >= shared[new]]
            shared[new] = np.maximum(shared[new], own)
            if leads.size:
                labels = label_numbers(table.take(leads), find_column(table, feature.column))
                reasons[leads] = at * apart + labels
    if not (rows := np.flatnonzero(flagged)).size:
        return Unfamiliar(reasons, shared)

    for column in schema.columns:
        feature = schema.features[at := schema.first_features[column.name]]
        values = features[rows, at]
        if not feature.levels:
            reasons[rows[values < feature.low]] = at * apart - 1
            reasons[rows[values > feature.high]] = at * apart - 2
        if not column.had_missing:
            reasons[rows[np.isnan(values)]] = at * apart - 3
    answers, _ = model.regressor.rows(features[rows])
    if answers.doubt is not None:
        # The trend's part is shared by all rows, familiar or not, and is counted there.
        trend = model.regressor.trend_spread(features[rows], answers.estimate)
        doubt = np.sqrt(np.maximum(answers.doubt[:, SIZE] ** 2 - trend**2, 0))
        shared[rows] = np.maximum(shared[rows], np.minimum(doubt, spread[rows]))
    return Unfamiliar(reasons, shared)
