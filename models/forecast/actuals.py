"""Values that reach a forecaster after training, kept apart from its bundle and laid over its history."""

import time

import numpy as np
import polars as pl

from giveortake.errors import Notice
from giveortake.formats.names import bind, find_column
from giveortake.formats.table import Table, quote
from giveortake.models.arrays import Flags
from giveortake.models.forecast.model import Forecaster
from giveortake.models.forecast.series.schema import SeriesRows, read_keys
from giveortake.models.forecast.series.selection import Selection
from giveortake.models.inputs.contract import InputColumn
from giveortake.models.inputs.labels import label_text
from giveortake.models.inputs.plain import plain_column


def plain_values(model: Forecaster, table: Table, notices: list[Notice]) -> pl.DataFrame:
    """In the long form: the series, the time as answers spell it, the target and the other inputs given."""
    schema, table = model.schema, model.schema.long_form(table)
    rows = schema.read(table, model.past.phase_of, notices)
    if len(rows.ticks) < len(table):  # An hour came twice as the clocks went back, and its first row stays.
        times = schema.time_rule.read(table, find_column(table, schema.time))
        pairs = np.column_stack([read_keys(table, schema.series)[1], times])
        table = table.take(np.sort(np.unique(pairs, axis=0, return_index=True)[1]))
    _refuse_leaps(model, table, rows)
    columns = [
        pl.Series(name, [key[at] for key in rows.keys], pl.String).gather(rows.series)
        for at, name in enumerate(schema.series)
    ]
    columns.append(time_column(model, schema.calendar.times(rows.ticks, rows.phases[rows.series])))
    columns.append(pl.Series(schema.target, rows.values, nan_to_null=True))
    inputs = other_inputs(model)
    for name, given in bind(table, inputs, schema.unused).items():
        columns.append(plain_column(table, given, inputs[name]).alias(name))
    return pl.DataFrame(columns)


def other_inputs(model: Forecaster) -> dict[str, InputColumn | None]:
    """The columns that it reads beside series, time and target. A driver comes with the model's column."""
    schema = model.schema
    drivers: dict[str, InputColumn | None] = {
        driver.column.name: driver.column for driver in (*schema.drivers, *schema.past)
    }
    labels = (name for name in (*schema.static, schema.stockout) if name and name not in schema.series)
    return drivers | dict.fromkeys(labels)


def in_history(model: Forecaster, table: Table) -> Flags:
    """Which rows are of a series that the model has, at or before its last value."""
    rows = model.schema.read(table, model.past.phase_of, [])
    places = np.array([model.past.find(key) for key in rows.keys])[rows.series]
    within: Flags = (places >= 0) & (rows.ticks <= model.past.panel.last_ticks[places])
    return within


def implied_zeros(before: Forecaster, after: Forecaster) -> pl.DataFrame:
    """With --gaps zero: the series and times that `before` could forecast, and that `after` has passed."""
    schema, origins = before.schema, Selection.of(before.schema, before.past).origins
    passed = after.past.panel.last_ticks.max() - before.past.panel.last_ticks
    counts = np.clip(passed, 0, before.horizon if schema.gaps == "zero" else 0)
    labels = Selection.of(schema, before.past).labels(origins.lengths, counts)
    series = [pl.Series(name, labels[name], pl.String) for name in schema.series]
    return pl.DataFrame([*series, time_column(before, labels[schema.time])])


def time_column(model: Forecaster, times: list[object]) -> pl.Series:
    return pl.Series(model.schema.time, [label_text(each) for each in times], pl.String)


def _refuse_leaps(model: Forecaster, table: Table, rows: SeriesRows) -> None:
    """A mistyped year would become the origin of every later forecast."""
    end, known = model.past.panel.last_ticks.max(), ~np.isnan(rows.values)
    ticks = np.unique(np.append(rows.ticks[known & (rows.ticks > end)], end))
    leaps = ticks[1:][np.diff(ticks) > model.horizon]
    if not len(leaps) or not model.schema.time_rule.calendar:
        return
    row = int(np.argmax(known & (rows.ticks == leaps[-1])))
    when = model.schema.calendar.times(rows.ticks[[row]], rows.phases[rows.series[[row]]])[0]
    if model.schema.time_rule.parse(when) > time.time():
        reason = (
            f"{quote(when)} has not come yet, and is far past the other values. Look for a mistyped time."
        )
        raise table.refusal("future_value", model.schema.time, row, reason)
