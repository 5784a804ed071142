"""Many series on one grid of ticks, end to end in flat arrays."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from giveortake.models.arrays import Flags, Floats, Ints
from giveortake.models.bundle.stored import stored

# Window places handled at a time, which keeps a batch's arrays near the processor.
BATCH = 100_000


def spans(starts: Ints, counts: Ints) -> Ints:
    """The ranges from each of `starts`, end to end."""
    shifts: Ints = np.repeat(starts - (np.cumsum(counts) - counts), counts)
    return shifts + np.arange(len(shifts))


@stored("panel")
@dataclass(frozen=True)
class Panel:
    """A series runs from its first value to its last, and then on for as long as it has drivers."""

    values: Floats  # NaN in a gap, and in the future
    drivers: Floats  # (places, drivers), NaN where none was given
    offsets: Ints  # (series + 1): where each starts in the flat arrays
    first_ticks: Ints
    lengths: Ints  # places up to and with the last value
    signed: Flags  # whether a series has ever been negative

    def __len__(self) -> int:
        return len(self.lengths)

    def values_at(self, series: Ints, starts: Ints, count: int) -> Floats:
        """(len(series), count): the values from each of `starts`, and NaN outside the series."""
        places, inside = self.cells(series, starts[:, None] + np.arange(count))
        return np.where(inside, self.values[places], np.nan)

    def drivers_at(self, series: Ints, starts: Ints, count: int) -> Floats:
        places, inside = self.cells(series, starts[:, None] + np.arange(count))
        return np.where(inside[:, :, None], self.drivers[places], np.nan)

    @property
    def last_ticks(self) -> Ints:
        return self.first_ticks + self.lengths - 1

    def tail(self, count: int) -> "Panel":
        """Each series' last `count` places, and its future."""
        dropped = np.maximum(self.lengths - count, 0)
        sizes = np.diff(self.offsets) - dropped
        kept = spans(self.offsets[:-1] + dropped, sizes)
        offsets = np.append(0, np.cumsum(sizes))
        ticks, lengths = self.first_ticks + dropped, self.lengths - dropped
        return Panel(self.values[kept], self.drivers[kept], offsets, ticks, lengths, self.signed)

    def cut(self, series: Ints, starts: Ints, ends: Ints) -> "Panel":
        """These series' places from `starts` up to `ends`, with NaN past their own end."""
        sizes = ends - starts
        cells = spans(self.offsets[series] + starts, sizes)
        inside = cells < np.repeat(self.offsets[series + 1], sizes)
        cells = np.where(inside, cells, 0)
        values = np.where(inside, self.values[cells], np.nan)
        drivers = np.where(inside[:, None], self.drivers[cells], np.nan)
        offsets, lengths = np.append(0, np.cumsum(sizes)), np.minimum(self.lengths[series], ends) - starts
        return Panel(
            values, drivers, offsets, self.first_ticks[series] + starts, lengths, self.signed[series]
        )

    def cells(self, series: Ints, places: Ints) -> tuple[Ints, Flags]:
        """For (len(series), count) `places`: their cells in the flat arrays, and which exist."""
        cells = self.offsets[series, None] + places
        inside = (places >= 0) & (cells < self.offsets[series + 1, None])
        return np.where(inside, cells, 0), inside


@dataclass(frozen=True)
class Origins:
    """Points to forecast from: a series each, and how many of its places lie in the past."""

    series: Ints
    lengths: Ints

    def __len__(self) -> int:
        return len(self.series)

    def __getitem__(self, which: Ints | Flags) -> "Origins":
        return Origins(self.series[which], self.lengths[which])

    def ticks(self, panel: Panel) -> Ints:
        """The tick of the last value before each origin."""
        return panel.first_ticks[self.series] + self.lengths - 1

    def windows(self, panel: Panel, width: int) -> Floats:
        """The past alone: this is all of the target that a forecast is ever given."""
        width = min(width, int(self.lengths.max()))
        return panel.values_at(self.series, self.lengths - width, width)

    def batches(self, width: int, horizon: int, drivers: int) -> Iterator[Ints]:
        """Indices of origins with pasts of like length, so that short series never pay for a long one."""
        order = np.argsort(-self.lengths, kind="stable")
        while len(order):
            cost = (min(width, int(self.lengths[order[0]])) + 4 * horizon + 100) * (1 + drivers // 2)
            count = max(1, BATCH // cost)
            yield order[:count]
            order = order[count:]
