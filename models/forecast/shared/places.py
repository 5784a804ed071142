"""Stretches of series laid end to end, with each place's time on the local clock."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from giveortake.models.arrays import Floats, Ints
from giveortake.models.forecast.series.calendar import Calendar, gains_after
from giveortake.models.forecast.series.panel import Panel, spans
from giveortake.models.inputs.dates import DAY
from giveortake.models.jit import kernel


@dataclass(frozen=True)
class Places:
    panel: Panel
    calendar: Calendar
    phases: Floats  # this and the next two have an entry for each series
    trained: Ints  # its place in training, or -1
    kinds: Ints  # (series, columns)

    def __len__(self) -> int:
        return len(self.panel.values)

    @cached_property
    def series(self) -> Ints:
        return np.repeat(np.arange(len(self.panel)), np.diff(self.panel.offsets))

    @cached_property
    def ticks(self) -> Ints:
        return spans(self.panel.first_ticks, np.diff(self.panel.offsets))

    @cached_property
    def clock_ticks(self) -> Ints:
        """Ticks as they would be if the clock never changed."""
        steps = self.calendar.clock_steps
        return self.ticks - gains_after(self.ticks, steps).astype(np.int64) if steps else self.ticks

    @cached_property
    def days(self) -> Floats:
        """Since 1970, with the time of day as the fraction. Where times are plain numbers, the ticks."""
        if self.calendar.unit == "number":
            return self.ticks.astype(np.float64)
        return self.calendar.local_seconds(self.ticks, self.phases[self.series]) / DAY

    @cached_property
    def dates(self) -> tuple[Ints, Ints]:
        """The distinct whole days, and each place's among them."""
        return np.unique(np.floor(self.days).astype(np.int64), return_inverse=True)

    def shifted(self, values: Floats, steps: int) -> Floats:
        """Each place gets the value of `steps` places later, or NaN outside its series."""
        sources = np.clip(np.arange(len(self)) + steps, 0, len(self) - 1)
        inside = (self.series[sources] == self.series) & (sources - np.arange(len(self)) == steps)
        return np.where(inside, values[sources], np.nan)

    def rolling_mean(self, values: Floats, before: int, after: int = 0) -> Floats:
        """Of the known values from `before` places back to `after` places on. With none, the last mean."""
        return rolling_means(np.ascontiguousarray(values, np.float64), self.panel.offsets, before, after)


def weekdays(days: Ints) -> Ints:
    """Monday is 0."""
    return (days + 3) % 7


def date_parts(days: Ints) -> tuple[Ints, Ints, Ints]:
    """The month and the day of the month, both from 0, and the days that the month has left."""
    dates = days.astype("datetime64[D]")
    months = dates.astype("datetime64[M]")
    left = ((months + 1) - dates).astype(np.int64) - 1
    return months.astype(np.int64) % 12, (dates - months).astype(np.int64), left


@kernel
def rolling_means(values: Floats, offsets: Ints, before: int, after: int) -> Floats:
    out = np.empty(len(values))
    for series in range(len(offsets) - 1):
        first, end = offsets[series], offsets[series + 1]
        total, count, latest = 0.0, 0, 0.0
        for at in range(first, end):
            if not np.isnan(values[at]):
                latest = values[at]
                break
        for at in range(first - after, end):
            entering, leaving = at + after, at - before - 1
            if entering < end and not np.isnan(values[entering]):
                total, count = total + values[entering], count + 1
            if leaving >= first and not np.isnan(values[leaving]):
                total, count = total - values[leaving], count - 1
            if count:
                latest = total / count
            if at >= first:
                out[at] = latest
    return out
