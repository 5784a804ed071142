"""Keeping a lone absurd value, such as a typing mistake, out of the history that forecasts go on from."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from giveortake.formats.table import Table
from giveortake.models.arrays import Flags, Floats, Ints
from giveortake.models.forecast.actuals import time_column
from giveortake.models.forecast.model import Forecaster
from giveortake.models.forecast.series.history import History
from giveortake.models.forecast.series.leaps import take_out_leaps
from giveortake.models.forecast.series.panel import Origins

# A value is far at this many units from its forecast. The unit is the interval's width, or the largest move
# that its series has made if that is more.
FAR = 10.0


@dataclass(frozen=True)
class FarValues:
    """`rows` has their series, time and target. `is_latest` marks those that no later value follows."""

    rows: pl.DataFrame
    is_latest: Flags


def with_plausible_history(model: Forecaster, table: Table) -> tuple[Forecaster, FarValues]:
    """As `with_history`, but a far value gives way to its forecast, unless the next value bears it out."""
    history, places, _ = model.read(table, keep_all=True)
    panel, values = history.panel, history.panel.values.copy()
    # Only leaps are forecast, which spares nearly all the work.
    cells, largest_moves = take_out_leaps(values, panel.offsets, _new_cells(model, history, table))
    series = np.searchsorted(panel.offsets, cells, "right") - 1
    origins, leaps = Origins(series, cells - panel.offsets[series]), panel.values[cells]
    was_signed = (places >= 0) & model.past.panel.signed[places]
    calm = replace(history, panel=replace(panel, values=values, signed=was_signed))
    medians, widths = _next_steps(model, calm, places, origins)
    # A series that has never moved is measured by the others.
    units = np.maximum(
        widths, np.where(largest_moves[series] > 0, largest_moves[series], largest_moves.max())
    )
    far = (units > 0) & (np.abs(leaps - medians) > FAR * units)

    values[cells] = np.where(far, medians, leaps)
    signed = was_signed | (np.fmin.reduceat(values, panel.offsets[:-1]) < 0)
    past = replace(history, panel=replace(panel, values=values, signed=signed).tail(model.method.memory))
    return replace(model, past=past), _listed(model, history, origins[far], leaps[far])


def _new_cells(model: Forecaster, history: History, table: Table) -> Flags:
    """Where the table has changed the history. What the model has already is not doubted, nor a stock-out."""
    rows, old, new = model.schema.read(table, model.past.phase_of, []), model.past.panel, history.panel
    places, series = (
        np.array([each.find(key) for key in rows.keys])[rows.series] for each in (model.past, history)
    )
    known = np.maximum(places, 0)
    same = (places >= 0) & (old.values_at(known, rows.ticks - old.first_ticks[known], 1)[:, 0] == rows.values)
    cells, inside = new.cells(series, (rows.ticks - new.first_ticks[series])[:, None])
    is_new = np.zeros(len(new.values), np.bool_)
    is_new[cells[inside & ~(same | np.isnan(rows.values))[:, None]]] = True
    if model.schema.stockout is not None:
        is_new &= ~(new.drivers[:, -1] > 0)
    return is_new


def _next_steps(model: Forecaster, history: History, places: Ints, origins: Origins) -> tuple[Floats, Floats]:
    """The median and the interval's width for the step after each origin."""
    medians, widths = np.empty(len(origins)), np.empty(len(origins))
    for inputs in model.method.inputs(history, places, origins) if len(origins) else ():
        distribution = model.method.distribution(inputs, history.panel.signed[origins.series[inputs.rows]])
        lower, upper = distribution.bounds(model.level)
        medians[inputs.rows], widths[inputs.rows] = distribution.quantile(0.5)[:, 0], (upper - lower)[:, 0]
    return medians, widths


def _listed(model: Forecaster, history: History, origins: Origins, values: Floats) -> FarValues:
    schema, panel = model.schema, history.panel
    keys = [history.keys[at] for at in origins.series.tolist()]
    labels = [pl.Series(name, [key[at] for key in keys], pl.String) for at, name in enumerate(schema.series)]
    times = schema.calendar.times(origins.ticks(panel) + 1, history.phases[origins.series])
    rows = pl.DataFrame([*labels, time_column(model, times), pl.Series(schema.target, values)])
    return FarValues(rows, origins.lengths + 1 == panel.lengths[origins.series])
