"""What a forecaster expects of a table, and how a table becomes rows on the grid."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from giveortake.errors import Notice, Refusal
from giveortake.formats.names import bind, find_column, listing
from giveortake.formats.table import Table, quote
from giveortake.models.arrays import Flags, Floats, Ints
from giveortake.models.bundle.stored import stored
from giveortake.models.forecast.series.calendar import HOUR, Calendar
from giveortake.models.forecast.series.drivers import Driver, read_stockouts
from giveortake.models.inputs.cells import require
from giveortake.models.inputs.dates import DAY
from giveortake.models.inputs.labels import read_labels
from giveortake.models.inputs.numbers import NumberRule
from giveortake.models.inputs.reshaping import Reshaping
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
    attributes: list[Key]  # one per key: its label in each static column, or ""

    def take(self, rows: Flags) -> "SeriesRows":
        return replace(
            self,
            series=self.series[rows],
            ticks=self.ticks[rows],
            values=self.values[rows],
            drivers=self.drivers[rows],
        )

    def run_on(self) -> tuple["SeriesRows", Ints]:
        """With a zero at the latest time for each series that has no row there; and those series."""
        end = self.ticks[~np.isnan(self.values)].max()
        early = np.setdiff1d(np.arange(len(self.keys)), self.series[self.ticks == end])
        rows = replace(
            self,
            series=np.append(self.series, early),
            ticks=np.append(self.ticks, np.full(len(early), end)),
            values=np.append(self.values, np.zeros(len(early))),
            drivers=np.vstack([self.drivers, np.full((len(early), self.drivers.shape[1]), np.nan)]),
        )
        return rows, early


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
    past: tuple[Driver, ...] = ()  # known only up to the origin; their terms follow those of `drivers`
    stockout: str | None = None  # its flags are the last term
    static: tuple[str, ...] = ()
    reshaping: Reshaping | None = None

    @property
    def known_terms(self) -> int:
        return sum(driver.terms for driver in self.drivers)

    @property
    def terms(self) -> int:
        return self.known_terms + sum(driver.terms for driver in self.past) + (self.stockout is not None)

    @property
    def known(self) -> tuple[str, ...]:
        return tuple(driver.column.name for driver in self.drivers)

    def name(self, key: Key) -> str:
        """For a message."""
        return f"series {', '.join(map(quote, key))}" if key else "the series"

    def long_form(self, table: Table) -> Table:
        return table if self.reshaping is None else self.reshaping.apply(table)

    def read(
        self,
        table: Table,
        phase_of: Callable[[Key], float | None],
        notices: list[Notice],
        times: Floats | None = None,
    ) -> SeriesRows:
        """`phase_of` gives the phase of a series that has one already. Training has read the `times`."""
        table = self.long_form(table)
        check_rows(table)
        optional = (
            *(driver.column.name for driver in self.past),
            *self.static,
            *filter(None, [self.stockout]),
        )
        expected = (*self.series, self.time, self.target, *self.known, *optional)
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
            driver.read(table, names[driver.column.name], notices)
            if driver.column.name in names
            else np.full((len(table), driver.terms), np.nan)
            for driver in (*self.drivers, *self.past)
        ]
        if self.stockout is not None:
            given_as = names.get(self.stockout)
            drivers.append(
                np.full((len(table), 1), np.nan) if given_as is None else read_stockouts(table, given_as)
            )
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
        static = [self._static(table, names.get(name), keys, series) for name in self.static]
        attributes = [tuple(labels[at] for labels in static) for at in range(len(keys))]
        rows = SeriesRows(
            keys, phases, series, ticks, values, np.hstack([np.empty((len(table), 0)), *drivers]), attributes
        )
        return self._without_duplicates(table, time, times, rows)

    def _static(self, table: Table, name: str | None, keys: list[Key], series: Ints) -> list[str]:
        """Each series' label. One row of it is enough."""
        if name is None:
            return [""] * len(keys)
        codes, _, labels = read_labels(table, name)
        own = np.full(len(keys), -1)
        np.maximum.at(own, series, codes)
        if (differs := (codes >= 0) & (codes != own[series])).any():
            row = int(differs.argmax())
            both = f"{quote(labels[codes[row]])} and {quote(labels[own[series[row]]])}"
            found = f"{self.name(keys[series[row]])} has both {both}."
            raise table.refusal(
                "not_static", name, row, f"{found} Give a series one value, or train with it as --known."
            )
        return [labels[code] if code >= 0 else "" for code in own.tolist()]

    def _values(self, table: Table) -> Floats:
        name = find_column(table, self.target)
        values = self.target_rule.read(table, name)
        if (huge := np.abs(values) > LARGEST).any():
            reason = f"{values[huge.argmax()]:g} is too large. Use a larger unit, or leave the cell empty."
            raise table.refusal("not_finite", name, int(huge.argmax()), reason)
        return values

    def _without_duplicates(self, table: Table, time: str, times: Floats, rows: SeriesRows) -> SeriesRows:
        """An hour that came twice because the clocks went back gets its mean. Other repeats are refused."""
        order = np.lexsort((rows.ticks, rows.series))
        twice = np.flatnonzero((np.diff(rows.series[order]) == 0) & (np.diff(rows.ticks[order]) == 0))
        if not len(twice):
            return rows
        firsts, seconds = order[twice], order[twice + 1]
        local = self.calendar.unit == "second" and self.calendar.stride <= HOUR and not self.time_rule.zoned
        excused = _may_come_twice(times[seconds]) & (np.diff(twice, prepend=-2) > 1) & local
        if not excused.all():
            first, row = int(firsts[excused.argmin()]), int(seconds[excused.argmin()])
            name, when = self.name(rows.keys[rows.series[row]]), quote(table.cell(time, row))
            found = f"{name} has {when} already, at {table.place(first)}."
            advice = (
                "Sum the rows of each period, or train with every column that tells series apart as --series."
            )
            raise table.refusal("duplicate_time", time, row, f"{found} {advice}")
        values, kept = rows.values.copy(), np.ones(len(table), np.bool_)
        pairs = values[firsts], values[seconds]
        values[firsts], kept[seconds] = (np.fmin(*pairs) + np.fmax(*pairs)) / 2, False
        return replace(rows, values=values).take(kept)


def _may_come_twice(times: Floats) -> Flags:
    """Clocks go back in the night before a Sunday, between 23:00 and 04:00, in spring or autumn."""
    shifted = times + HOUR
    days = (shifted // DAY).astype(np.int64)
    months = days.astype("datetime64[D]").astype("datetime64[M]").astype(np.int64) % 12 + 1
    possible: Flags = (days % 7 == 3) & (shifted % DAY < 5 * HOUR) & np.isin(months, (2, 3, 4, 9, 10, 11))
    return possible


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
