"""The answer for a batch of rows that are to be summed."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from giveortake.errors import Refusal
from giveortake.formats.table import Table
from giveortake.models.query import Answer, Query
from giveortake.models.table.sums.errors import SumErrors
from giveortake.models.table.sums.terms import Terms, row_terms

if TYPE_CHECKING:
    from giveortake.models.table.model import TableModel


@dataclass(slots=True)
class Summands(Answer):
    """Its kept columns are those of --by."""

    terms: Terms = field(kw_only=True)


@dataclass(slots=True)
class Sums(Answer):
    """`first_rows` has the position in the input of each sum's first row."""

    first_rows: list[int] = field(kw_only=True)


def sum_errors(model: "TableModel") -> SumErrors:
    if model.sum_errors is None:
        found = "This bundle is from before sums, and does not say how its errors add up"
        raise Refusal("needs_training", f"{found}. Train it again, or recalibrate it on fresh rows.")
    return model.sum_errors


def summands(model: "TableModel", table: Table, query: Query) -> Summands:
    if query.keep:
        raise Refusal("bad_option", "A sum has no one row to copy from, so leave out --keep, or use --by.")
    if query.methods:
        raise Refusal("bad_option", "A sum has only one kind of interval, so leave out the methods.")
    group = sum_errors(model).group
    encoded = model.schema.encode(table, query.on_error, (*query.by, group.column) if group else query.by)
    rows = model.predict(table, replace(query, keep=query.by, methods=(model.recommended,)), encoded)
    estimate, width = rows.columns["estimate"], rows.columns["upper"] - rows.columns["lower"]
    if rows.level != model.level:
        segments = model.local.segments(table, []) if model.local else None
        width = model.estimates_and_widths(encoded.matrix, model.level, model.recommended, segments)[:, 1]
    # A flagged row holds NaN. Its sum gets no answer anyway.
    estimate, width = np.nan_to_num(estimate), np.nan_to_num(width)
    terms = row_terms(sum_errors(model), table, encoded.matrix, estimate, width, rows.warnings)
    return Summands(rows.columns, rows.level, warnings=rows.warnings, errors=rows.errors, terms=terms)
