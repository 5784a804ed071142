"""The grid that a series' times lie on: from times to ticks, which count its steps, and back."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from giveortake.models.arrays import Flags, Floats, Ints
from giveortake.models.bundle.stored import stored
from giveortake.models.inputs.dates import DAY

HOUR, WEEK = 3600, 7 * DAY
# How far from the grid a time may lie, in steps. A weekly figure may come a day late.
SLACK = 0.25
_NAMES: dict[tuple[str, float], str] = {
    ("month", 12): "yearly", ("month", 3): "quarterly", ("month", 1): "monthly",
    ("month", 0.5): "twice monthly", ("day", 7): "weekly", ("day", 1): "daily", ("second", 3600): "hourly",
}  # fmt: skip


def gains_after(times: Floats | Ints, changes: Sequence[tuple[float, float]]) -> Floats:
    """The sum of the gains of the clock's `changes` that come after each time."""
    instants, gains = np.array(changes, np.float64).reshape(-1, 2).T
    sums: Floats = np.append(np.cumsum(gains[::-1])[::-1], 0)
    return sums[np.searchsorted(instants, times, "right")]


@stored("calendar")
@dataclass(frozen=True)
class Calendar:
    """Each series also has a phase: how far into a step its times fall, in units."""

    unit: str  # "month", "day", "second", or "number" for plain numbers
    stride: float  # units in a step
    # Where some weekdays or hours never occur: the steps of the week that do, counted from Thursday 00:00.
    # Where some months never occur: the steps of the year that do.
    open_slots: tuple[int, ...] = ()
    day_of_month: int = 1  # 31 is the last day of any month
    time_of_day: float = 0.0  # in seconds, for days and months
    utc_offset: float | None = None  # in seconds, if times were written with one
    # Where values follow the local clock: each instant at which it changes, and the seconds that it gains.
    # They may run on past training, and leave the clock at `utc_offset`.
    clock_changes: tuple[tuple[float, float], ...] = ()
    second_day: int = 0  # of the month, where there are two steps in each
    # The weekdays, from Monday, that a day of the month must be one of, and whether it moves back to one.
    on_weekdays: tuple[int, ...] = ()
    moves_back: bool = False

    @property
    def name(self) -> str:
        plain = (
            f"in steps of {self.stride:g}" if self.unit == "number" else f"every {self.stride:g} {self.unit}s"
        )
        name = _NAMES.get((self.unit, self.stride), plain)
        if self.unit == "day" and self.open_slots == (0, 1, 4, 5, 6):
            return "business-day"
        if not self.open_slots:
            return name
        return f"{name}, {len(self.open_slots)} steps a {'year' if self.unit == 'month' else 'week'}"

    @property
    def slots_per_cycle(self) -> int:
        """The steps of a week, or of a year for months, with the closed ones."""
        return round({"month": 12, "day": 7}.get(self.unit, WEEK) / self.stride)

    @property
    def step_days(self) -> float:
        """About how long a step is. Plain numbers have no days, and count as endless."""
        return self.stride * {"month": 30.44, "day": 1, "second": 1 / DAY}.get(self.unit, math.inf)

    @property
    def steps_per_week(self) -> int:
        return (len(self.open_slots) or self.slots_per_cycle) if self.step_days <= 1 else 1

    @property
    def days_per_week(self) -> int:
        return len({slot * 7 // self.slots_per_cycle for slot in self.open_slots}) or 7

    def step_edges(self, days: Ints) -> Ints:
        """(4, days): the first day of the step before, of the step itself, and of the next two."""
        if self.unit != "month" or self.stride < 1:
            return days + np.round(np.arange(-1, 3) * self.step_days).astype(np.int64)[:, None]
        months = days.astype("datetime64[D]").astype("datetime64[M]")
        if self.day_of_month == 31:
            months = months - (int(self.stride) - 1)
        edges: Ints = (
            (months + np.arange(-1, 3)[:, None] * int(self.stride)).astype("datetime64[D]").astype(np.int64)
        )
        return edges

    def positions(self, times: Floats) -> Floats:
        """Times in units. Days are rounded, so that daylight saving cannot move one."""
        local = times + (self.utc_offset or 0.0)
        if self.unit in ("number", "second"):
            return local - self.behind(times) if self.open_slots else local
        days = np.round((local - self.time_of_day) / DAY)
        if self.unit == "day":
            return days
        dates = days.astype(np.int64).astype("datetime64[D]")
        months = dates.astype("datetime64[M]")
        if not self.second_day:
            return months.astype(np.float64)
        later = (dates - months).astype(np.int64) + 1 >= (self.day_of_month + self.second_day) / 2
        halves: Floats = months.astype(np.float64) + later / 2
        return halves

    def behind(self, times: Floats) -> Floats | float:
        """The seconds by which the local clock then stood behind `utc_offset`."""
        return gains_after(times, self.clock_changes) if self.clock_changes else 0.0

    @property
    def clock_steps(self) -> tuple[tuple[int, int], ...]:
        """The clock's changes as ticks and steps. Opening hours are on the clock already, and need none."""
        changes = () if self.open_slots else self.clock_changes
        offset, stride = self.utc_offset or 0.0, self.stride
        return tuple((math.ceil((at + offset) / stride), round(gain / stride)) for at, gain in changes)

    def ticks(self, positions: Floats, phases: Floats) -> tuple[Ints, Flags]:
        """The nearest tick, and whether the position is off the grid."""
        exact = np.clip((positions - phases) / self.stride, -(2.0**52), 2.0**52)
        ticks = np.round(exact).astype(np.int64)
        stray = (np.abs(exact - ticks) > SLACK) | (np.abs(exact) == 2.0**52)
        if not self.open_slots:
            return ticks, stray
        weeks, slots = np.divmod(ticks, self.slots_per_cycle)
        opened = np.array(self.open_slots)
        ranks = np.minimum(np.searchsorted(opened, slots), len(opened) - 1)
        return weeks * len(opened) + ranks, stray | (opened[ranks] != slots)

    def times(self, ticks: Ints, phases: Floats) -> list[Any]:
        """Numbers, or ISO 8601 text."""
        positions, rows = np.unique(self._positions_of(ticks, phases), return_inverse=True)
        return list(np.array(self._written(positions), object)[rows])

    def local_seconds(self, ticks: Ints, phases: Floats) -> Floats:
        """Since 1970, on the clock as it stood at the time."""
        seconds = self._seconds(self._positions_of(ticks, phases))
        return seconds if self.open_slots else seconds - self.behind(seconds - (self.utc_offset or 0.0))

    def _positions_of(self, ticks: Ints, phases: Floats) -> Floats:
        if self.open_slots:
            cycles, ranks = np.divmod(ticks, len(self.open_slots))
            ticks = cycles * self.slots_per_cycle + np.array(self.open_slots)[ranks]
        return ticks * self.stride + phases

    def _seconds(self, positions: Floats) -> Floats:
        if self.unit == "second":
            return positions
        return (self.days_in(positions) if self.unit == "month" else positions) * DAY + self.time_of_day

    def days_in(self, positions: Floats) -> Floats:
        """The day, since 1970, that each month or half month is dated."""
        months = np.floor(positions).astype(np.int64).astype("datetime64[M]")
        first, following = (each.astype("datetime64[D]") for each in (months, months + 1))
        days = np.minimum(first + np.where(positions % 1, self.second_day, self.day_of_month), following) - 1
        if self.on_weekdays:
            allowed = [weekday in self.on_weekdays for weekday in range(7)]
            days = np.busday_offset(days, 0, "backward" if self.moves_back else "forward", allowed)
        return np.asarray(days.astype(np.int64), np.float64)

    def _written(self, positions: Floats) -> list[Any]:
        if self.unit == "number":
            return [int(x) if x.is_integer() else x for x in np.round(positions, 9).tolist()]
        seconds = self._seconds(positions)
        if self.open_slots:
            seconds = seconds + self.behind(seconds - (self.utc_offset or 0.0))
        dated = self.unit != "second" and not self.time_of_day and self.utc_offset is None
        precision: Any = "D" if dated else "us" if self.unit == "second" and self.stride % 1 else "s"
        texts = np.datetime_as_string(
            np.round(seconds * 1e6).astype(np.int64).astype("datetime64[us]"), precision
        )
        return [text + self._zone for text in texts.tolist()]

    @property
    def _zone(self) -> str:
        if not self.utc_offset:
            return "" if self.utc_offset is None else "Z"
        hours, minutes = divmod(round(abs(self.utc_offset) / 60), 60)
        return f"{'-' if self.utc_offset < 0 else '+'}{hours:02}:{minutes:02}"
