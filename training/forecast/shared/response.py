"""The values that shared effects are fitted on: on the additive scale, less each series' level and week."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from giveortake.models.arrays import Flags, Floats, Ints
from giveortake.models.forecast.base.effects import SPAN
from giveortake.models.forecast.base.scaling import additive, bend_for, nearness_to_zero
from giveortake.models.forecast.base.seasons import CYCLES_NEEDED
from giveortake.models.forecast.base.windows import TINY, known_or_zero, where_known
from giveortake.models.forecast.base.zeros import without_idle_zeros
from giveortake.models.forecast.series.panel import Origins
from giveortake.models.forecast.shared.places import Places

# The level is a moving mean over this many weeks, where steps are days and where they are shorter.
LEVEL_WEEKS = (4, 2)


@dataclass(frozen=True)
class Response:
    places: Places
    values: Floats  # NaN where a place shows no demand
    units: Floats  # each series' mean size
    cycle: int  # the steps of each series' own fixed pattern: a week, or a year of months
    span: int  # of the level's moving mean

    @staticmethod
    def of(places: Places, hidden: Flags, periods: tuple[float, ...], linear: bool) -> "Response":
        values = _without_idle_zeros(places, np.where(hidden, np.nan, places.panel.values), periods)
        series, count = places.series, len(places.panel)
        units = means_by(series, np.abs(values), count)
        units = np.where(units > 0, units, 1.0)
        bends = bend_for(means_by(series, nearness_to_zero(values / units[series]), count))
        cycle, step = whole_cycle(periods), places.calendar.step_days
        span = SPAN if step > 1 or cycle == 1 else LEVEL_WEEKS[step < 1] * cycle + 1
        scaled = additive(values, units[series], np.zeros(1) if linear else bends[series])
        return Response(places, scaled, units, cycle, span)

    @cached_property
    def known(self) -> Flags:
        return ~np.isnan(self.values)

    @cached_property
    def cells(self) -> Ints:
        """Each place's series and phase of the cycle, as one number."""
        return self.places.series * self.cycle + self.places.clock_ticks % self.cycle

    @cached_property
    def _counts(self) -> Floats:
        return sums_by(self.cells, self.known, len(self.units) * self.cycle)

    def pattern(self, swings: Floats) -> Floats:
        """The mean in each cell that has enough values."""
        sums = np.bincount(self.cells, known_or_zero(swings), len(self._counts))
        return np.where(self._counts >= CYCLES_NEEDED, sums / np.maximum(self._counts, 1), 0.0)

    def swings(self, values: Floats) -> Floats:
        """`values` less their level, where the response is known."""
        values = where_known(values, self.values)
        return values - self.places.rolling_mean(values, self.span // 2, self.span // 2)

    def filtered(self, values: Floats) -> Floats:
        """`values` less their level and their pattern, with 0 where the response is unknown."""
        swings = self.swings(values)
        return known_or_zero(swings - self.pattern(swings)[self.cells])

    def sizes(self, residuals: Floats) -> Floats:
        """Each series' mean absolute residual."""
        return means_by(self.places.series, where_known(np.abs(residuals), self.values), len(self.units))

    def weights(self, residuals: Floats) -> Floats:
        """For each place. A noisy series counts for less, and a constant one for nothing."""
        sizes = self.sizes(residuals)
        varies = sizes > 1e-9
        typical = np.median(sizes[varies]) if varies.any() else 1.0
        weights: Floats = (varies * 2 / (1 + (sizes / typical) ** 2))[self.places.series] * self.known
        return weights


def whole_cycle(periods: tuple[float, ...]) -> int:
    """The longest period that is a whole number of steps, or 1."""
    return max((int(period) for period in periods if period.is_integer()), default=1)


def sums_by(groups: Ints, values: ArrayLike, count: int = 0) -> Floats:
    return np.asarray(np.bincount(groups, values, count), np.float64)


def means_by(groups: Ints, values: Floats, count: int) -> Floats:
    """The mean of each group's known values, or 0."""
    sums, counts = (np.bincount(groups, each, count) for each in (known_or_zero(values), ~np.isnan(values)))
    return sums / np.maximum(counts, TINY)


def _without_idle_zeros(places: Places, values: Floats, periods: tuple[float, ...]) -> Floats:
    panel = places.panel
    series = np.unique(places.series[values <= 0])
    origins = Origins(series, np.diff(panel.offsets)[series])
    for batch in origins.batches(len(values), 0, 0):
        own = origins[batch]
        cells = panel.offsets[own.series + 1, None] + np.arange(-own.lengths.max(), 0)
        inside = cells >= panel.offsets[own.series, None]
        cleaned, _ = without_idle_zeros(np.where(inside, values[np.maximum(cells, 0)], np.nan), periods, 0)
        values[cells[inside]] = cleaned[inside]
    return values
