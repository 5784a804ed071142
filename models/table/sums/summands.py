"""The answer for a batch of rows that are to be summed."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from giveortake.errors import Refusal
from giveortake.formats.table import Table
from giveortake.models.kept import kept_columns
from giveortake.models.query import Answer, Query
from giveortake.models.table.explanation.columns import WIDTH
from giveortake.models.table.sums.errors import SumErrors
from giveortake.models.table.sums.terms import Terms, row_terms
from giveortake.models.table.sums.unfamiliar import find_unfamiliar

if TYPE_CHECKING:
    from giveortake.models.table.model import TableModel


@dataclass(slots=True)
class Summands(Answer):
    """Its kept columns are those of --by."""

    terms: Terms = field(kw_only=True)
    floor: float = field(kw_only=True)  # of one row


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
    errors = sum_errors(model)
    expected = (*query.by, errors.group.column) if errors.group else query.by
    encoded = model.schema.encode(table, query.on_error, expected)
    rows = model.predict(table, replace(query, methods=(model.recommended,)), encoded)
    # Only the results that a sum has can clash with a --by column, so "cluster" does not.
    left_out = ("cluster", f"{model.recommended}_lower", f"{model.recommended}_upper")
    results = {
        name: values
        for name, values in rows.columns.items()
        if name not in left_out and not name.startswith(WIDTH)
    }
    keys = kept_columns(table, replace(query, keep=query.by, keep_all=False), results)

    estimate, width = results["estimate"], results["upper"] - results["lower"]
    near = _with_trend_doubt_up_to(model, errors.counted_trend_doubt)
    if rows.level != model.level or near is not model:
        segments = model.local.segments(table, []) if model.local else None
        width = near.estimates_and_widths(encoded.matrix, model.level, model.recommended, segments)[:, 1]
    # A flagged row holds NaN. Its sum gets no answer anyway.
    estimate, width = np.nan_to_num(estimate), np.nan_to_num(width)
    spread = errors.rows.spread(estimate, width)
    trend = model.regressor.trend_spread(encoded.matrix, estimate, errors.counted_trend_doubt)
    if model.schema.exposure:  # A row without any is sure to be 0.
        none = encoded.matrix[:, model.schema.first_features[model.schema.exposure]] == 0
        spread[none], trend[none] = 0, 0
    flags = rows.columns["unfamiliar"]
    unfamiliar = find_unfamiliar(model, errors, table, encoded.matrix, flags, spread)
    terms = row_terms(errors, table, encoded.matrix, estimate, spread, trend, unfamiliar, rows.warnings)
    floor = model.intervals[0].floor
    return Summands(
        keys | results, rows.level, warnings=rows.warnings, errors=rows.errors, terms=terms, floor=floor
    )


def _with_trend_doubt_up_to(model: "TableModel", most: float) -> "TableModel":
    """The rest of that doubt is a term of its own, so it must not widen the rows' spreads as well."""
    if not (doubt := model.regressor.trend_doubt):
        return model
    limited = replace(doubt, values=np.minimum(doubt.values, most))
    return replace(model, regressor=replace(model.regressor, trend_doubt=limited))
