"""A second forecast, by boosted trees that see earlier values beside the calendar and the drivers."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from giveortake.models.arrays import Floats, Ints, Singles
from giveortake.models.bundle.stored import stored
from giveortake.models.forecast.base.windows import known_or_zero
from giveortake.models.learners.trees import Trees

# A first period that is longer than this is a year of weeks, and too long to be a series' usual cycle.
LONGEST_CYCLE = 40


@dataclass(frozen=True)
class Lags:
    """Stretches laid end to end, on the additive scale. A case reads `values` only before its origin."""

    values: Floats  # less the lift
    lift: Floats
    first: Ints  # this and the next two are each case's places
    origin: Ints  # of its first step
    target: Ints

    def features(self, periods: tuple[float, ...], width: int) -> tuple[Singles, Floats]:
        """(cases, features), and the level with the target's lift, which they are relative to."""
        cycle = int(periods[0]) if periods and periods[0] <= LONGEST_CYCLE else 1
        span = max(4 * cycle, 13, *(int(period) for period in periods if period.is_integer()))
        origin, target, steps = self.origin, self.target, self.target - self.origin
        usual, level = self._mean(origin, min(width, 13 * span)), self._mean(origin, span)
        level = np.where(np.isnan(level), usual, level)
        lately = (max(cycle, 4), 2 * max(cycle, 4), min(4 * span, width))
        columns = [each - level for each in self._at(origin - np.arange(1, 4)[:, None])]
        columns += [self._mean(origin, count) - level for count in lately]
        for period in periods:
            stride = max(round(period / cycle), 1) * cycle  # so that a year ago is the same weekday
            count = int(np.clip(width // stride - 1, 1, 8 if period.is_integer() else 3))
            earlier = target - (steps // stride + np.arange(1, count + 1)[:, None]) * stride
            if period.is_integer():
                columns += self._of_cycles(earlier, stride, level)
            else:
                columns += self._of_years(earlier, cycle, span, level)
        sums, start = np.append(0, np.cumsum(self.lift)), np.maximum(origin - span, self.first)
        lift, usual_lift = self.lift[target], (sums[origin] - sums[start]) / (origin - start)
        columns += [usual - level, steps * 1.0, lift - usual_lift, self.lift[origin - 1] - usual_lift]
        columns.append(lift - self.lift[np.maximum(target - cycle, self.first)])
        return np.nan_to_num(np.stack(columns, axis=1, dtype=np.float32)), level + lift

    def _of_cycles(self, earlier: Ints, stride: int, level: Floats) -> list[Floats]:
        """The same phase in the latest cycles, and how the latest values compare with theirs."""
        same, before = self._at(earlier), self.origin - np.arange(1, 5)[:, None] * stride
        usual = _mean_of(same)
        return [
            *(same[:2] - level),
            _mean_of(same[:4]) - level,
            usual - level,
            _mean_of(np.abs(same - usual)),
            *(self._mean(self.origin, count) - _mean_of(self._mean(before, count)) for count in (1, 3)),
        ]

    def _of_years(self, earlier: Ints, cycle: int, span: int, level: Floats) -> list[Floats]:
        """How earlier years went on from this origin, and how the target stood out in them."""
        same, then = self._at(earlier), self._mean(earlier - (self.target - self.origin), span)
        apart = same - _mean_of(np.array([self._at(earlier + away * cycle) for away in (-2, -1, 1, 2)]))
        around = self._mean(earlier + cycle // 2 + 2, max(cycle, 4))
        rises = same - then
        return [
            rises[0],
            _mean_of(rises),
            apart[0],
            _mean_of(apart),
            _mean_of(around - then),
            level - then[0],
        ]

    def _at(self, places: Ints) -> Floats:
        inside = (places >= self.first) & (places < self.origin)
        return np.where(inside, self.values[np.where(inside, places, 0)], np.nan)

    @cached_property
    def _sums(self) -> tuple[Floats, Ints]:
        sums, counts = np.cumsum(known_or_zero(self.values)), np.cumsum(~np.isnan(self.values))
        return np.append(0, sums), np.append(0, counts)

    def _mean(self, ends: Ints, count: int) -> Floats:
        """Of the known values among the `count` before each end, or NaN."""
        starts, ends = (np.clip(each, self.first, self.origin) for each in (ends - count, ends))
        sums, counts = (each[ends] - each[starts] for each in self._sums)
        return np.where(counts > 0, sums / np.maximum(counts, 1), np.nan)


def _mean_of(rows: Floats) -> Floats:
    counts = (~np.isnan(rows)).sum(axis=0)
    return np.where(counts > 0, known_or_zero(rows).sum(axis=0) / np.maximum(counts, 1), np.nan)


@stored("lag_trees")
@dataclass(frozen=True)
class LagTrees:
    trees: Trees
    periods: tuple[float, ...]
    width: int

    def forecast(self, windows: Floats, lift: Floats, described: Singles) -> Floats:
        """On the additive scale. `lift` runs through the horizon; `described` has a row for each step."""
        (count, horizon, _), width = described.shape, windows.shape[1]
        values = np.hstack([windows, np.full((count, horizon), np.nan)]) - lift
        first = np.repeat(np.arange(count) * (width + horizon), horizon)
        target = first + width + np.tile(np.arange(horizon), count)
        starts = first + np.repeat(np.argmax(~np.isnan(windows), axis=1), horizon)
        lags = Lags(values.ravel(), lift.ravel(), starts, first + width, target)
        features, level = lags.features(self.periods, self.width)
        inputs = np.hstack([features, described.reshape(len(target), -1)])
        forecast: Floats = level + self.trees.predict(inputs)[:, 0]
        return forecast.reshape(count, horizon)
