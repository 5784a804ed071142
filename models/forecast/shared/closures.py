"""The events on which series are closed: they sell nothing, or have no row."""

from dataclasses import dataclass

import numpy as np

from giveortake.models.arrays import Flags, Floats, Ints
from giveortake.models.bundle.stored import stored
from giveortake.models.forecast.shared.events import Family
from giveortake.models.forecast.shared.places import Places, date_parts

# More days than this without a row are missing, and not closed.
LONGEST_CLOSURE = 4


@stored("closures")
@dataclass(frozen=True)
class Closures:
    usual: tuple[Flags, ...]  # for each family and event: whether series close
    exceptions: tuple[Ints, ...]  # for each family: series x events + event, where a series does otherwise
    rowless: bool  # whether the data leaves closed days out
    months: tuple[int, ...]  # from 0: those that never have a value

    def at(self, places: Places, families: list[Family]) -> Flags:
        closed = np.isin(date_parts(places.dates[0])[0], self.months)[places.dates[1]]
        for family, usual, exceptions in zip(families, self.usual, self.exceptions, strict=True):
            if usual.any() or len(exceptions):
                pairs = places.trained[places.series] * len(usual) + family.events
                closed |= usual[family.events] ^ np.isin(pairs, exceptions)
        if self.rowless and places.panel.drivers.shape[1]:
            closed |= brief_gaps(places, np.column_stack([places.panel.values, places.panel.drivers]))
        return closed


def brief_gaps(places: Places, columns: Floats) -> Flags:
    """The places where all `columns` are empty, for a few days at most, between places that are not."""
    empty, at = np.asarray(np.isnan(columns).all(axis=1)), np.arange(len(places))
    before = np.maximum.accumulate(np.where(empty, 0, at))
    after = np.minimum.accumulate(np.where(empty, len(at) - 1, at)[::-1])[::-1]
    inside = ~empty[before] & ~empty[after] & (places.series[before] == places.series[after])
    brief: Flags = empty & inside & (after - before - 1 <= LONGEST_CLOSURE / places.calendar.step_days)
    return brief
