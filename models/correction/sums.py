"""Corrected sums. They add up the corrected rows, and allow for the correction's own error.

That error is small beside one row's. But it is the same in every row, so it does not cancel in a sum.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from giveortake.formats.table import Table
from giveortake.models.arrays import Floats
from giveortake.models.contract import Model
from giveortake.models.correction.answers import Limits, RowMoves, corrected_columns, floor_under
from giveortake.models.correction.correction import Correction
from giveortake.models.correction.knots import MIDDLE, PROBABILITIES, spreads
from giveortake.models.correction.serving import served_answers
from giveortake.models.forecast.answers.sums import Columns
from giveortake.models.forecast.distribution import Distribution
from giveortake.models.forecast.model import Forecaster
from giveortake.models.query import Answer, Query, quantile_column
from giveortake.models.table.sums.summands import Summands


def corrected_sums(
    model: Model, table: Table | None, query: Query, correction: Correction, limits: Limits
) -> Iterator[Answer]:
    """As `model.answers`: a forecaster's sums, or the rows of a table that `combine` will add up."""
    if isinstance(model, Forecaster):
        job = model.prepare(table, query)
        assert job.sums is not None
        asked = Query(job.level, job.sums.probabilities, total=query.total)
        sums = replace(job.sums, correct=partial(_series_terms, asked, correction, limits))
        yield from replace(job, sums=sums)
        return
    for served in served_answers(model, table, query, correction, limits):
        rows, knots, spread = served.answer, served.knots, served.spread
        assert isinstance(rows, Summands) and knots is not None and spread is not None
        above_middle = rows.columns["estimate"] - correction.moved_knots(knots, spread)[:, MIDDLE]
        doubt = np.nan_to_num(_doubt(correction, spread, above_middle))
        rows.terms = rows.terms.corrected(correction.stretch, doubt, rows.columns["lower"] > 0)
        rows.floor = floor_under(correction, limits)
        yield rows


def _series_terms(
    asked: Query, correction: Correction, limits: Limits, distribution: Distribution, terms: Columns
) -> Columns:
    """What each series adds to its sum, as (series, steps)."""
    shape, old = distribution.estimate.shape, {name: values.ravel() for name, values in terms.items()}
    knots = np.column_stack([distribution.quantile(probability).ravel() for probability in PROBABILITIES])
    moves = RowMoves(correction, knots, spreads(knots, old["estimate"]), limits)
    assert asked.level is not None
    answer = Answer(old | {"step": np.tile(np.arange(shape[1]) + 1, shape[0])}, asked.level)
    quantiles = {probability: old[quantile_column(probability)] for probability in asked.quantiles}
    new = corrected_columns(answer, asked, moves, quantiles)
    new["floor"], new["moved"] = np.minimum(old["floor"], moves.floor), new["estimate"] - old["estimate"]
    new["doubt"] = _doubt(correction, moves.spread, old["estimate"] - knots[:, MIDDLE])
    corrected = {name: values.reshape(shape) for name, values in new.items() if name != "step"}
    corrected["total_doubt"] = corrected["doubt"].cumsum(axis=1)
    for kind in ("", "total_") if asked.total else ("",):
        corrected[f"{kind}deviation"] = correction.stretch * terms[f"{kind}deviation"]
        corrected[f"{kind}variance"] = corrected[f"{kind}deviation"] ** 2
    return corrected


def _doubt(correction: Correction, spread: Floats, above_middle: Floats) -> Floats:
    """The standard error of each row's move. Estimates follow the median, which a stretch moves less."""
    doubt: Floats = np.hypot(correction.shift_error * spread, (correction.stretch - 1) * above_middle)
    return doubt
