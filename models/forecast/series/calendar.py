"""The grid that a series' times lie on: from times to ticks, which count its steps, and back."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from giveortake.models.arrays import Flags, Floats, Ints
from giveortake.models.bundle.stored import stored
from giveortake.models.inputs.dates import DAY

WEEK = 7 * DAY
# How far from the grid a time may lie, in steps. A weekly figure may come a day late.
SLACK = 0.25
_NAMES: dict[tuple[str, float], str] = {
    ("month", 12): "yearly", ("month", 3): "quarterly", ("month", 1): "monthly",
    ("day", 7): "weekly", ("day", 1): "daily", ("second", 3600): "hourly",
}  # fmt: skip


@stored("calendar")
@dataclass(frozen=True)
class Calendar:
    """Each series also has a phase: how far into a step its times fall, in units."""

    unit: str  # "month", "day", "second", or "number" for plain numbers
    stride: float  # units in a step
    # Where some weekdays or hours never occur: the steps of the week that do, counted from Thursday 00:00.
    open_slots: tuple[int, ...] = ()
    day_of_month: int = 1  # 31 is the last day of any month
    time_of_day: float = 0.0  # in seconds, for days and months
    utc_offset: float | None = None  # in seconds, if times were written with one
    # Where values follow the local clock: each instant at which it changed, and the seconds that it gained.
    clock_changes: tuple[tuple[float, float], ...] = ()

    @property
    def name(self) -> str:
        plain = (
            f"in steps of {self.stride:g}" if self.unit == "number" else f"every {self.stride:g} {self.unit}s"
        )
        name = _NAMES.get((self.unit, self.stride), plain)
        if self.unit == "day" and self.open_slots == (0, 1, 4, 5, 6):
            return "business-day"
        return name + f", {len(self.open_slots)} steps a week" * bool(self.open_slots)

    @property
    def slots_per_week(self) -> int:
        return round((7 if self.unit == "day" else WEEK) / self.stride)

    def positions(self, times: Floats) -> Floats:
        """Times in units. Days are rounded, so that daylight saving cannot move one."""
        local = times + (self.utc_offset or 0.0)
        if self.unit in ("number", "second"):
            return local - self.behind(times) if self.open_slots else local
        days = np.round((local - self.time_of_day) / DAY)
        if self.unit == "day":
            return days
        return days.astype(np.int64).astype("datetime64[D]").astype("datetime64[M]").astype(np.float64)

    def behind(self, times: Floats) -> Floats | float:
        """The seconds by which the local clock then stood behind its latest setting."""
        return sum((np.where(times < instant, gain, 0.0) for instant, gain in self.clock_changes), 0.0)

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
        weeks, slots = np.divmod(ticks, self.slots_per_week)
        opened = np.array(self.open_slots)
        ranks = np.minimum(np.searchsorted(opened, slots), len(opened) - 1)
        return weeks * len(opened) + ranks, stray | (opened[ranks] != slots)

    def times(self, ticks: Ints, phases: Floats) -> list[Any]:
        """Numbers, or ISO 8601 text."""
        if self.open_slots:
            weeks, ranks = np.divmod(ticks, len(self.open_slots))
            ticks = weeks * self.slots_per_week + np.array(self.open_slots)[ranks]
        positions, rows = np.unique(ticks * self.stride + phases, return_inverse=True)
        return list(np.array(self._written(positions), object)[rows])

    def _written(self, positions: Floats) -> list[Any]:
        if self.unit == "number":
            return [int(x) if x.is_integer() else x for x in np.round(positions, 9).tolist()]
        if self.unit == "month":
            months = positions.astype(np.int64).astype("datetime64[M]")
            first, following = (
                each.astype("datetime64[D]").astype(np.int64) for each in (months, months + 1)
            )
            positions = np.minimum(first + self.day_of_month, following) - 1.0
        seconds = positions if self.unit == "second" else positions * DAY + self.time_of_day
        if self.open_slots:
            seconds = seconds + self.behind(seconds - (self.utc_offset or 0.0))
        dated = self.unit != "second" and not self.time_of_day and self.utc_offset is None
        precision: Any = "D" if dated else "us" if self.stride % 1 else "s"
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
