"""Some series of a history, picked by their keys, and the columns that name their rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from giveortake.errors import Notice, Refusal
from giveortake.formats.names import bind, listing
from giveortake.formats.table import Table, quote
from giveortake.models.arrays import Ints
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
        """All series, or those with these keys, once each and in this order."""
        if keys is None:
            return Selection(schema, history, np.arange(len(history.keys)))
        if not keys:
            raise Refusal("bad_series", 'The list of series is empty. Leave "series" out to get them all.')
        return Selection(schema, history, np.array(list({_find(schema, history, key): 0 for key in keys})))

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

    def require_drivers(self, horizon: int) -> None:
        schema, panel = self.schema, self.history.panel
        if not schema.drivers:
            return
        missing = np.isnan(panel.drivers_at(self.series, self.origins.lengths, horizon))
        if missing.any():
            row, step, term = map(int, np.unravel_index(missing.argmax(), missing.shape))
            name = [driver.column.name for driver in schema.drivers for _ in range(driver.terms)][term]
            when = self.history.time(schema, self.series[row], panel.last_ticks[self.series[row]] + 1 + step)
            raise Refusal(
                "missing_future",
                f"Column {quote(name)} has no value for {when}, step {step + 1} of {self._name(row)}. "
                f"Add a row per future time, with {listing(schema.known)} and no {quote(schema.target)}.",
                name,
            )

    def simple_notices(self, code: str, rows: Ints, reason: str) -> list[Notice]:
        """A warning that these series get less than the full method, if there are any."""
        if not len(rows):
            return []
        name, others = self._name(rows[0]), f", like {len(rows) - 1:,} more" * (len(rows) > 1)
        return [Notice(code, f"{name[0].upper()}{name[1:]} {reason}{others}, so its forecast is simple.")]

    def _name(self, row: int) -> str:
        return self.schema.name(self.history.keys[self.series[row]])


def _find(schema: SeriesSchema, history: History, given: dict[str, Any]) -> int:
    names = bind(Table({name: [value] for name, value in given.items()}), schema.series)
    if not len(names) == len(given) == len(schema.series):
        if not schema.series:
            raise Refusal("bad_series", 'This model has one series, with no key. Leave "series" out.')
        raise Refusal("bad_series", f"Name each series by an object with the keys {listing(schema.series)}.")
    key = tuple(given[names[name]] for name in schema.series)
    try:
        at = history.find(tuple(map(label_key, key)))
    except Unreadable as problem:
        raise Refusal("bad_series", f"A series' key {problem.args[1]}") from None
    if at < 0:
        raise Refusal("unknown_series", f"There is no history for {schema.name(key)}. Send its values.")
    return at
