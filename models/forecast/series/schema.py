"""What a forecaster expects of a table, and the one road from a table to rows on the grid."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from giveortake.errors import Notice, Refusal
from giveortake.formats.names import bind, find_column, listing
from giveortake.formats.table import Table, quote
from giveortake.models.arrays import Floats, Ints
from giveortake.models.bundle.stored import stored
from giveortake.models.forecast.series.calendar import Calendar
from giveortake.models.forecast.series.drivers import Driver
from giveortake.models.inputs.cells import require
from giveortake.models.inputs.labels import read_labels
from giveortake.models.inputs.numbers import NumberRule
from giveortake.models.inputs.times import TimeRule
from giveortake.models.table.schema import LARGEST

Key = tuple[str, ...]  # a series' label in each series column


@dataclass(frozen=True)
class SeriesRows:
    """A table's rows, in its order, for the series in `keys`."""

    keys: list[Key]
    phases: Floats  # one per key
    series: Ints
    ticks: Ints
    values: Floats
    drivers: Floats  # (rows, terms)


@stored("series_schema")
@dataclass(frozen=True)
class SeriesSchema:
    target: str
    target_rule: NumberRule
    time: str
    time_rule: TimeRule
    series: tuple[str, ...]
    drivers: tuple[Driver, ...]
    calendar: Calendar
    gaps: str  # what a time without a row means: "missing" or "zero"
    unused: tuple[str, ...] = ()  # training's other columns, which may come again without a warning

    @property
    def known(self) -> tuple[str, ...]:
        return tuple(driver.column.name for driver in self.drivers)

    def name(self, key: Key) -> str:
        """For a message."""
        return f"series {', '.join(map(quote, key))}" if key else "the series"

    def read(
        self,
        table: Table,
        phase_of: Callable[[Key], float | None],
        notices: list[Notice],
        times: Floats | None = None,
    ) -> SeriesRows:
        """`phase_of` gives the phase of a series that has one already. Training has read the `times`."""
        check_rows(table)
        expected = (*self.series, self.time, self.target, *self.known)
        names = bind(table, expected, self.unused)
        if extra := [name for name in table.columns if name not in (*names.values(), *self.unused)]:
            message = f"Ignored {listing(extra)}, which the model does not use."
            notices.append(Notice("extra_column", message, extra[0]))
        keys, series = read_keys(table, self.series)
        time = find_column(table, self.time)
        if times is None:
            times = require(table, time, self.time_rule.read(table, time), "a time")
        # A table may bring the future's drivers alone, or the latest values alone.
        drivers = [
            driver.read(table, names[name], notices)
            if name in names
            else np.full((len(table), driver.terms), np.nan)
            for name, driver in zip(self.known, self.drivers, strict=True)
        ]
        only_drivers = self.target not in names and names.keys() & set(self.known) and not extra
        values = np.full(len(table), np.nan) if only_drivers else self._values(table)

        positions = self.calendar.positions(times)
        latest = np.full(len(keys), -np.inf)
        np.maximum.at(latest, series, positions)
        given = np.array([phase_of(key) for key in keys], np.float64)
        phases = np.where(np.isnan(given), latest % self.calendar.stride, given)
        ticks, stray = self.calendar.ticks(positions, phases[series])
        if stray.any():
            row = int(stray.argmax())
            found = f"{quote(table.cell(time, row))} does not fit the times of {self.name(keys[series[row]])}"
            reason = f"{found} ({self.calendar.name}). Give one row for each period, at regular times."
            raise table.refusal("irregular_time", time, row, reason)
        self._refuse_duplicates(table, time, keys, series, ticks)
        return SeriesRows(
            keys, phases, series, ticks, values, np.hstack([np.empty((len(table), 0)), *drivers])
        )

    def _values(self, table: Table) -> Floats:
        name = find_column(table, self.target)
        values = self.target_rule.read(table, name)
        if (huge := np.abs(values) > LARGEST).any():
            reason = f"{values[huge.argmax()]:g} is too large. Use a larger unit, or leave the cell empty."
            raise table.refusal("not_finite", name, int(huge.argmax()), reason)
        return values

    def _refuse_duplicates(self, table: Table, time: str, keys: list[Key], series: Ints, ticks: Ints) -> None:
        order = np.lexsort((ticks, series))
        twice = (np.diff(series[order]) == 0) & (np.diff(ticks[order]) == 0)
        if twice.any():
            first, row = order[twice.argmax() : twice.argmax() + 2].tolist()
            name, when = self.name(keys[series[row]]), quote(table.cell(time, row))
            found = f"{name} has {when} already, at {table.place(first)}."
            advice = (
                "Sum the rows of each period, or train with every column that tells series apart as --series."
            )
            if self.calendar.unit == "second" and not self.time_rule.zoned:
                advice += " If the clocks went back, write times with their UTC offset."
            raise table.refusal("duplicate_time", time, row, f"{found} {advice}")


def check_rows(table: Table) -> None:
    if not len(table):
        raise Refusal("no_rows", "There are no rows. Give at least one.")
    for row in table.faults:
        raise table.fault(row)


def read_keys(table: Table, columns: Sequence[str]) -> tuple[list[Key], Ints]:
    """The distinct keys in sorted order, and each row's place among them."""
    keys: list[Key] = [()]
    series = np.zeros(len(table), np.int64)
    for name in (find_column(table, column) for column in columns):
        codes, _, labels = read_labels(table, name, missing=frozenset({""}))
        require(table, name, np.where(codes < 0, np.nan, 0.0), "a series")
        pairs, series = np.unique(series * len(labels) + codes, return_inverse=True)
        keys = [(*keys[pair // len(labels)], labels[pair % len(labels)]) for pair in pairs.tolist()]
    return keys, series
