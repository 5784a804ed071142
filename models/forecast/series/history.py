"""Series with their names, and how fresh rows are laid over them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from giveortake.errors import Notice, Refusal
from giveortake.models.arrays import Flags, Floats, Ints
from giveortake.models.bundle.stored import stored
from giveortake.models.forecast.series.panel import Panel, spans
from giveortake.models.forecast.series.schema import Key, SeriesRows, SeriesSchema
from giveortake.models.forecast.sizes import history_size
from giveortake.models.inputs.labels import label_key
from giveortake.models.sizing import announce

# Gaps take memory too, so the grid may have only so many places for each row that was given.
PLACES_PER_ROW, PLACES_AT_LEAST = 50, 2_000_000
# A plan may reach past the horizon, so that it still serves once newer values have come.
PLAN_STEPS = 1000
NEVER = np.iinfo(np.int64).max // 2


@stored("history")
@dataclass(frozen=True)
class History:
    keys: tuple[Key, ...]
    phases: Floats
    panel: Panel
    attributes: tuple[Key, ...] = ()  # each series' static labels, if there are static columns

    @staticmethod
    def empty(terms: int) -> "History":
        none = np.zeros(0, np.int64)
        panel = Panel(np.zeros(0), np.zeros((0, terms)), np.zeros(1, np.int64), none, none, none > 0)
        return History((), np.zeros(0), panel)

    @cached_property
    def _index(self) -> dict[Key, int]:
        return {tuple(map(label_key, key)): at for at, key in enumerate(self.keys)}

    @cached_property
    def descriptions(self) -> tuple[Key, ...]:
        """Each series' key, and then its static labels."""
        return tuple(map(tuple.__add__, self.keys, self.attributes)) if self.attributes else self.keys

    def matching(self, columns: tuple[int, ...]) -> dict[Key, list[int]]:
        """The series that have each combination of values in these columns of their descriptions."""
        if columns not in self._matches:
            matches: dict[Key, list[int]] = {}
            for at, described in enumerate(self.descriptions):
                matches.setdefault(tuple(label_key(described[column]) for column in columns), []).append(at)
            self._matches[columns] = matches
        return self._matches[columns]

    @cached_property
    def _matches(self) -> dict[tuple[int, ...], dict[Key, list[int]]]:
        return {}

    def find(self, key: Key) -> int:
        """The series' place, or -1."""
        return self._index.get(tuple(map(label_key, key)), -1) if self.keys else -1

    def take(self, series: Ints) -> "History":
        panel, places = self.panel, series.tolist()
        taken = panel.cut(series, np.zeros_like(series), np.diff(panel.offsets)[series])
        attributes = tuple(self.attributes[at] for at in places) if self.attributes else ()
        return History(tuple(self.keys[at] for at in places), self.phases[series], taken, attributes)

    def phase_of(self, key: Key) -> float | None:
        return None if (at := self.find(key)) < 0 else float(self.phases[at])

    def with_all(self, rows: SeriesRows) -> SeriesRows:
        """The same rows, for every stored series in its place and then the new ones."""
        places = np.array([self.find(key) for key in rows.keys])
        new = np.flatnonzero(places < 0)
        places[new] = len(self.keys) + np.arange(len(new))
        keys, phases = [*self.keys, *(rows.keys[at] for at in new)], np.append(self.phases, rows.phases[new])
        given = dict(zip(places.tolist(), rows.attributes, strict=True))
        attributes = [given.get(at, ("",) * len(rows.attributes[0])) for at in range(len(keys))]
        return replace(rows, keys=keys, phases=phases, series=places[rows.series], attributes=attributes)

    def overlaid(
        self, rows: SeriesRows, schema: SeriesSchema, width: int, horizon: int, keep_later: bool = False
    ) -> tuple["History", Ints]:
        """The series of `rows`, each ending at its last fresh value, and their stored places or -1.

        Stored values over `width` before the fresh ones are left behind, as are drivers that lie over
        `PLAN_STEPS` past the horizon. With `keep_later`, a series runs on to its last stored value.
        """
        places = np.array([self.find(key) for key in rows.keys])
        stored, signed = self._as_rows(rows, places)
        first, last = _extent(rows)
        stored_last = _extent(stored)[1]
        unchanged = first == NEVER
        first, last = np.where(unchanged, stored_last, first), np.where(unchanged, stored_last, last)
        last = np.maximum(last, stored_last) if keep_later else last
        if (last == -NEVER).any():
            name = schema.name(rows.keys[int(last.argmin())])
            message = f"There is no value for {name} to forecast from. Give one, or remove its rows."
            raise Refusal("empty_series", message, schema.target)
        first = np.minimum(first, _extent(stored, stored.ticks >= (first - width)[stored.series])[0])
        ends = last.copy()
        if schema.drivers:
            for layer in (stored, rows):
                np.maximum.at(ends, layer.series, layer.ticks)
        sizes = np.minimum(ends, last + horizon + max(horizon, PLAN_STEPS)) - first + 1
        _check_size(sizes, len(rows.ticks) + len(stored.ticks), rows.keys, schema)
        announce(history_size(len(sizes), int(sizes.sum()), rows.drivers.shape[1]))

        offsets = np.append(0, np.cumsum(sizes))
        values = np.full(offsets[-1], 0.0 if schema.gaps == "zero" else np.nan)
        drivers = np.full((offsets[-1], rows.drivers.shape[1]), np.nan)
        was_past = stored.ticks <= stored_last[stored.series]
        # Empty cells go down first, so that they are not taken for zeros and hide no stored value.
        for layer, chosen in (
            (rows, np.isnan(rows.values)),
            (stored, was_past),
            (rows, ~np.isnan(rows.values)),
        ):
            at, inside = _cells(layer, first, offsets)
            values[at[inside & chosen]] = layer.values[inside & chosen]
        for layer in (stored, rows):
            at, inside = _cells(layer, first, offsets)
            given = layer.drivers[inside]
            drivers[at[inside]] = np.where(np.isnan(given), drivers[at[inside]], given)
        lengths = last - first + 1
        values[spans(offsets[:-1] + lengths, sizes - lengths)] = np.nan
        signed[rows.series[rows.values < 0]] = True
        keys = tuple(
            key if at < 0 else self.keys[at] for key, at in zip(rows.keys, places.tolist(), strict=True)
        )
        panel = Panel(values, drivers, offsets, first, lengths, signed)
        return History(
            keys, rows.phases, panel, self._attributes(rows, places) if schema.static else ()
        ), places

    def _attributes(self, rows: SeriesRows, places: Ints) -> tuple[Key, ...]:
        """The fresh static labels, and the stored ones where none is given."""
        return tuple(
            fresh
            if at < 0
            else tuple(new or old for new, old in zip(fresh, self.attributes[at], strict=True))
            for fresh, at in zip(rows.attributes, places.tolist(), strict=True)
        )

    def gap_notices(self, schema: SeriesSchema) -> list[Notice]:
        panel = self.panel
        missing = np.flatnonzero(np.isnan(panel.values))
        series = np.searchsorted(panel.offsets, missing, "right") - 1
        places = missing - panel.offsets[series]
        gaps = places < panel.lengths[series]
        if not gaps.any():
            return []
        series, places = series[gaps], places[gaps]
        count = "1 gap" if len(series) == 1 else f"{len(series):,} gaps"
        first = self.time(schema, series[0], panel.first_ticks[series[0]] + places[0])
        if schema.series:
            count += f" in {len(np.unique(series)):,} series"
            first += f" in {schema.name(self.keys[series[0]])}"
        advice = (
            "" if schema.gaps == "zero" else " If a time without a row means zero, train with --gaps zero."
        )
        message = f"The history has {count}, first {first}. Later values keep their times.{advice}"
        return [Notice("gaps", message, schema.target)]

    def time(self, schema: SeriesSchema, series: int, tick: int) -> str:
        return str(schema.calendar.times(np.array([tick]), self.phases[[series]])[0])

    def _as_rows(self, fresh: SeriesRows, places: Ints) -> tuple[SeriesRows, Flags]:
        """The stored places of the fresh series, and whether each has been negative."""
        panel, found = self.panel, np.flatnonzero(places >= 0)
        own = places[found]
        sizes = panel.offsets[own + 1] - panel.offsets[own]
        cells, signed = spans(panel.offsets[own], sizes), np.zeros(len(places), np.bool_)
        signed[found] = panel.signed[own]
        series, ticks = np.repeat(found, sizes), spans(panel.first_ticks[own], sizes)
        return replace(
            fresh, series=series, ticks=ticks, values=panel.values[cells], drivers=panel.drivers[cells]
        ), signed


def _extent(rows: SeriesRows, among: Flags | bool = True) -> tuple[Ints, Ints]:
    """The ticks of each series' first and last value."""
    known = ~np.isnan(rows.values) & among
    first, last = np.full(len(rows.keys), NEVER), np.full(len(rows.keys), -NEVER)
    np.minimum.at(first, rows.series[known], rows.ticks[known])
    np.maximum.at(last, rows.series[known], rows.ticks[known])
    return first, last


def _cells(rows: SeriesRows, first: Ints, offsets: Ints) -> tuple[Ints, Flags]:
    at = offsets[rows.series] + rows.ticks - first[rows.series]
    return at, (at >= offsets[rows.series]) & (at < offsets[rows.series + 1])


def _check_size(sizes: Ints, rows: int, keys: list[Key], schema: SeriesSchema) -> None:
    if sizes.sum(dtype=np.float64) > max(PLACES_AT_LEAST, PLACES_PER_ROW * rows):
        longest = f"{schema.name(keys[int(sizes.argmax())])} spans {sizes.max():,} steps"
        found = f"The history is nearly all gaps: {longest} ({schema.calendar.name})."
        advice = "Look for a mistyped time, or sum the rows into longer periods."
        raise Refusal("too_many_gaps", f"{found} {advice}", schema.time)
