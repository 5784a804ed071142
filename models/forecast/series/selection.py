"""Some series of a history, picked by their keys, and the columns that name their rows."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NoReturn

import numpy as np

from giveortake.errors import Notice, Refusal
from giveortake.formats.names import bind, listing
from giveortake.formats.table import Table, quote
from giveortake.models.arrays import Flags, Ints
from giveortake.models.forecast.series.drivers import NumberDriver, driver_terms
from giveortake.models.forecast.series.history import History
from giveortake.models.forecast.series.panel import Origins, spans
from giveortake.models.forecast.series.schema import SeriesSchema
from giveortake.models.inputs.cells import Unreadable
from giveortake.models.inputs.labels import label_key


@dataclass(frozen=True)
class Selection:
    schema: SeriesSchema
    history: History
    series: Ints

    @staticmethod
    def of(schema: SeriesSchema, history: History, keys: list[dict[str, Any]] | None = None) -> "Selection":
        """All series, or those that match these keys or parts of keys, once each and in this order."""
        if keys is None:
            return Selection(schema, history, np.arange(len(history.keys)))
        if not keys:
            raise Refusal("bad_series", 'The list of series is empty. Leave "series" out to get them all.')
        return Selection(
            schema, history, np.array(list({at: 0 for key in keys for at in _find(schema, history, key)}))
        )

    @property
    def origins(self) -> Origins:
        """After each one's last value."""
        return Origins(self.series, self.history.panel.lengths[self.series])

    def labels(self, starts: Ints, counts: Ints) -> dict[str, Any]:
        """The series and time columns of `counts` rows of each series, from its place `starts`."""
        keys, columns = [self.history.keys[at] for at in self.series.tolist()], {}
        for part, name in enumerate(self.schema.series):
            columns[name] = np.repeat(np.array([key[part] for key in keys], object), counts).tolist()
        ticks = spans(self.history.panel.first_ticks[self.series] + starts, counts)
        phases = np.repeat(self.history.phases[self.series], counts)
        return columns | {self.schema.time: self.schema.calendar.times(ticks, phases)}

    def without_ended(self, patience: int) -> tuple["Selection", list[Notice]]:
        """If most series run up to the latest time, leave out those over `patience` steps behind."""
        behind = self.history.panel.last_ticks[self.series]
        behind = behind.max() - behind
        ended = np.flatnonzero(behind > patience)
        if not len(ended):
            return self, []
        first = f"first {self._name(ended[0])} at {self._end(ended[0])}"
        found = f"{len(ended):,} series ended long before {self._end(int(behind.argmin()))}, {first}."
        if np.mean(behind <= 1) < 0.5:
            return self, [Notice("uneven_ends", f"{found} Each is forecast from its own last value.")]
        notice = Notice(
            "ended_series", f"{found} Such series are left out, unless they are asked for by their keys."
        )
        return replace(self, series=np.delete(self.series, ended)), [notice]

    def aligned_origins(self, patience: int) -> Origins:
        """All after the latest value of any, with gaps for a series that is up to `patience` steps behind."""
        ticks = self.history.panel.last_ticks[self.series]
        if np.ptp(ticks) > patience:
            early, late = int(ticks.argmin()), int(ticks.argmax())
            found = (
                f"{self._name(early)} ends at {self._end(early)}, and {self._name(late)} at {self._end(late)}"
            )
            raise Refusal(
                "uneven_ends",
                f"These series cannot be summed: {found}. Send their newer values, or choose the series.",
            )
        return Origins(self.series, self.origins.lengths + ticks.max() - ticks)

    def missing_drivers(self, origins: Origins, horizon: int) -> Flags:
        """(origins, steps, known terms)."""
        planned = self.history.panel.drivers_at(origins.series, origins.lengths, horizon)
        return np.isnan(planned[:, :, : self.schema.known_terms])

    def refuse_missing(self, origins: Origins, missing: Flags) -> NoReturn:
        schema = self.schema
        row, step, term = map(int, np.unravel_index(missing.argmax(), missing.shape))
        name = [driver.column.name for driver in schema.drivers for _ in range(driver.terms)][term]
        when = self.history.time(schema, self.series[row], origins.ticks(self.history.panel)[row] + 1 + step)
        raise Refusal(
            "missing_future",
            f"Column {quote(name)} has no value for {when}, step {step + 1} of {self._name(row)}. "
            f"Add a row per future time, with {listing(schema.known)} and no {quote(schema.target)}.",
            name,
        )

    def range_notices(self, origins: Origins, horizon: int) -> Iterator[Notice]:
        """Of planned values that lie far outside those of training."""
        planned = self.history.panel.drivers_at(origins.series, origins.lengths, horizon)
        for driver, terms in driver_terms(self.schema.drivers, planned.reshape(len(origins) * horizon, -1)):
            if isinstance(driver, NumberDriver) and (beyond := driver.beyond_range(terms)).any():
                row, step = divmod(int(beyond.argmax()), horizon)
                where = f"Column {quote(driver.column.name)}, at step {step + 1} of {self._name(row)},"
                found = f"{where} {driver.column.why_unfamiliar()}."
                yield Notice(
                    "out_of_range",
                    f"{found} It counts as a value just outside that range.",
                    driver.column.name,
                )

    def fallback_notices(
        self, code: str, rows: Ints, reason: str, outcome: str = "is simple"
    ) -> list[Notice]:
        """A warning that these series get less than the full method, if there are any."""
        if not len(rows):
            return []
        name, others = self._name(rows[0]), f", like {len(rows) - 1:,} more" if len(rows) > 1 else ""
        return [Notice(code, f"{name[0].upper()}{name[1:]} {reason}{others}, so its forecast {outcome}.")]

    def _end(self, row: int) -> str:
        return self.history.time(
            self.schema, self.series[row], self.history.panel.last_ticks[self.series[row]]
        )

    def _name(self, row: int) -> str:
        return self.schema.name(self.history.keys[self.series[row]])


def _find(schema: SeriesSchema, history: History, given: dict[str, Any]) -> list[int]:
    columns = (*schema.series, *schema.static)
    names = bind(Table({name: [value] for name, value in given.items()}), columns)
    if len(names) != len(given) or (columns and not given):
        if not schema.series:
            raise Refusal("bad_series", 'This model has one series, with no key. Leave "series" out.')
        raise Refusal(
            "bad_series", f"Name series by an object with some or all of the keys {listing(columns)}."
        )
    key = tuple(given[names[name]] for name in columns if name in names)
    try:
        wanted = tuple(map(label_key, key))
    except Unreadable as problem:
        raise Refusal("bad_series", f"A series' key {problem.args[1]}") from None
    found = history.matching(tuple(at for at, name in enumerate(columns) if name in names)).get(wanted)
    if not found:
        raise Refusal("unknown_series", f"There is no history for {schema.name(key)}. Send its values.")
    return found
