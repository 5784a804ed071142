"""Understanding a training table of series."""

import re
from dataclasses import replace

import numpy as np

from giveortake.errors import Notice, Refusal
from giveortake.formats.names import find_column, fold, listing
from giveortake.formats.table import Table, quote
from giveortake.models.arrays import Floats, Ints
from giveortake.models.forecast.series.drivers import CategoryDriver, Driver, NumberDriver
from giveortake.models.forecast.series.history import History
from giveortake.models.forecast.series.schema import SeriesRows, SeriesSchema, check_rows, read_keys
from giveortake.models.inputs.cells import require
from giveortake.models.inputs.columns import CategoryColumn, NumberColumn
from giveortake.training.forecast.frequency import infer_calendar
from giveortake.training.forecast.settings import ForecastSettings
from giveortake.training.inputs.columns import LeftOut, infer_column
from giveortake.training.inputs.layouts import to_long_form
from giveortake.training.inputs.number_rules import infer_numbers
from giveortake.training.inputs.time_rules import infer_times

RESULTS = re.compile(r"step|median|(total_)?(estimate|lower|upper|quantile_\d.*)|above_[-\d].*|why_.*")
MOST_LABELS = 20  # of one driver; the rarer ones share the usual label's effect
MOST_TERMS = 60  # the regression's cost grows with their square
# With fewer rows than this share of the grid, the times are taken to be irregular.
FILLED = 0.15


def read_series(
    table: Table, settings: ForecastSettings, notices: list[Notice]
) -> tuple[SeriesSchema, History]:
    check_rows(table)
    time_parts = settings.time_parts or (settings.time,)
    table, reshaping, keys = to_long_form(
        table, settings.target, time_parts, settings.series, settings.wide, notices
    )
    settings = replace(settings, series=keys, time=reshaping.time if reshaping else settings.time)
    target, time = find_column(table, settings.target), find_column(table, settings.time)
    keyed, known, past, static = (
        tuple(dict.fromkeys(find_column(table, name) for name in names))
        for names in (settings.series, settings.known, settings.past, settings.static)
    )
    static = tuple(name for name in static if name not in keyed)  # A key's values are kinds already.
    stockout = None if settings.stockout is None else find_column(table, settings.stockout)
    roles = [target, time, *keyed, *known, *past, *static, *filter(None, [stockout])]
    _check_roles(roles, [time, *keyed, *static])
    target_rule, values = infer_numbers(table, target, notices)
    if np.isnan(values).all():
        raise Refusal(
            "no_rows", f"The target {quote(target)} is empty in every row. Give some values.", target
        )
    _check_limits(table, target, values, settings, notices)
    time_rule, times = infer_times(table, time, notices)
    require(table, time, times, "a time")
    _, series = read_keys(table, keyed)
    offsets = time_rule.offsets(table, time) if time_rule.zoned else None
    calendar = infer_calendar(time, times, values, series, time_rule.calendar, offsets, settings.gaps)

    # A plan's values must not count as seen, or a price that never varied would pass for a known one.
    valued = np.flatnonzero(~np.isnan(values))
    seen = table.take(valued) if (known or past) and len(valued) < len(table) else table
    drivers, past_drivers = (
        tuple(
            driver
            for name in sorted(names, key=fold)
            if (driver := _driver(seen, name, series[valued], notices))
        )
        for names in (known, past)
    )
    left_out = {*known, *past} - {driver.column.name for driver in (*drivers, *past_drivers)}
    unused = tuple(sorted(name for name in table.columns if name not in roles or name in left_out))
    if others := [name for name in unused if name not in left_out]:
        advice = "Pass --known for one whose future is known, --past for one whose is not, or --static."
        notices.append(Notice("unused_column", f"Not used: {listing(others)}. {advice}", others[0]))
    schema = SeriesSchema(
        target,
        target_rule,
        time,
        time_rule,
        keyed,
        drivers,
        calendar,
        settings.gaps,
        unused,
        past_drivers,
        stockout,
        static,
        reshaping,
    )
    if schema.terms > MOST_TERMS:
        message = f"The drivers come to {schema.terms} terms, and the limit is {MOST_TERMS}. Give fewer."
        raise Refusal("too_many_drivers", message)

    rows = _with_values(schema.read(table, lambda key: None, notices, times), schema, notices)
    rows = _padded(rows, schema, notices) if settings.gaps == "zero" else rows
    history, _ = History.empty(schema.terms).overlaid(rows, schema, 0, settings.horizon)
    if settings.gaps != "zero" and len(rows.ticks) < FILLED * history.panel.lengths.sum():
        empty = f"over {1 - FILLED:.0%} of their steps ({calendar.name}) have no row"
        found = f"The times in {quote(time)} are irregular: {empty}."
        advice = "Look for a mistyped time, sum the rows into regular periods, or pass --gaps zero."
        raise Refusal("irregular_time", f"{found} {advice}", time)
    notices += history.gap_notices(schema)
    return schema, history


def _check_roles(named: list[str], written: list[str]) -> None:
    for name in named:
        if named.count(name) > 1:
            raise Refusal("bad_option", f"Column {quote(name)} is given to two options. Choose one.", name)
    for name in written:
        if RESULTS.fullmatch(name):
            raise Refusal(
                "reserved_column", f"Column {quote(name)} has the name of a result. Rename it.", name
            )


def _check_limits(
    table: Table, name: str, values: Floats, settings: ForecastSettings, notices: list[Notice]
) -> None:
    for option, limit, sign in (("floor", settings.floor, -1), ("cap", settings.cap, 1)):
        if limit is not None and (beyond := sign * values > sign * limit).any():
            found = f"{beyond.sum():,} values of {quote(name)} lie beyond the {option} of {limit:g}"
            message = (
                f"{found}, first {table.place(int(beyond.argmax()))}. No interval can cover such values."
            )
            notices.append(Notice("beyond_limit", message, name))


def _driver(table: Table, name: str, series: Ints, notices: list[Notice]) -> Driver | None:
    try:
        column, (values, *_) = infer_column(table, name, notices)
    except LeftOut as reason:
        notices.append(Notice(reason.args[0], f"Left out {quote(name)}: {reason.args[1]}.", name))
        return None
    given = ~np.isnan(values)
    if isinstance(column, CategoryColumn):
        mostly_empty = bool(given.mean() < 0.5 or len(column.labels) == 1)
        commonest = np.argsort(-np.bincount(values[given].astype(np.int64)), kind="stable")
        special = commonest if mostly_empty else commonest[1:]  # Otherwise the commonest is the usual case.
        return CategoryDriver(column, tuple(special[:MOST_LABELS].tolist()), mostly_empty)
    if not isinstance(column, NumberColumn):
        raise Refusal(
            "bad_option", f"Column {quote(name)} holds dates. A driver is a number or a label.", name
        )
    values, series = values[given], np.unique(series[given], return_inverse=True)[1]
    distinct = len(np.unique(values))
    if distinct <= 2:
        return NumberDriver(column, False, column.low, column.high - column.low or 1.0, False)

    def means(values: Floats) -> Floats:
        return np.bincount(series, values) / np.bincount(series)

    logged = bool(column.low > 0 and means(values).max() > 2 * means(values).min())
    values = np.log(values) if logged else values
    centre, scale = float(np.median(values)), 2 * float(np.std(values - means(values)[series]))
    return NumberDriver(column, logged, centre, max(scale, 0.01 * float(np.ptp(values))), kinked=False)


def _with_values(rows: SeriesRows, schema: SeriesSchema, notices: list[Notice]) -> SeriesRows:
    valued = np.bincount(rows.series[~np.isnan(rows.values)], minlength=len(rows.keys)) > 0
    if valued.all():
        return rows
    first = schema.name(rows.keys[valued.argmin()])
    found = f"Left out {(~valued).sum():,} series with no values, first {first}."
    notices.append(Notice("empty_series", found, schema.target))
    kept, places = rows.take(valued[rows.series]), np.flatnonzero(valued).tolist()
    keys, attributes = ([each[at] for at in places] for each in (rows.keys, rows.attributes))
    series = (np.cumsum(valued) - 1)[kept.series]
    return replace(kept, keys=keys, phases=rows.phases[valued], series=series, attributes=attributes)


def _padded(rows: SeriesRows, schema: SeriesSchema, notices: list[Notice]) -> SeriesRows:
    """An export that omits days without sales omits the latest ones too, so all series end together."""
    rows, early = rows.run_on()
    if len(early):
        when = schema.calendar.times(rows.ticks[-1:], rows.phases[early[:1]])[0]
        message = (
            f"{len(early):,} series have no row for the latest time, {when}. They count as zero up to it."
        )
        notices.append(Notice("trailing_zeros", message, schema.target))
    return rows
