"""Events: dates, holidays, the days around them, and the labels of drivers. Each has an effect in a table."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from giveortake.models.arrays import Floats, Ints
from giveortake.models.bundle.stored import stored
from giveortake.models.forecast.series.drivers import Driver, driver_terms
from giveortake.models.forecast.shared.holidays import Holidays, distances
from giveortake.models.forecast.shared.places import Places, date_parts, weekdays

# Days on each side of a holiday that may have an effect of their own.
AROUND = 7
# An effect counts once its square is this many times its variance. Most dates have none, so they need more.
EXPECTED, POSSIBLE, UNLIKELY = 1.0, 3.0, 5.0
# The events of "day off", from 1.
DAY_OFF, BRIDGE, DAY_BEFORE, DAY_AFTER, LONG_WEEKEND = range(1, 6)


@dataclass(frozen=True)
class Family:
    """Events that exclude each other, such as the days around Easter."""

    source: Literal["date", "holiday", "driver"]
    events: Ints  # for each place, from 1; 0 for none
    thresholds: Floats  # for each event and 0: its squared effect counts from this many variances
    closable: tuple[int, ...] | range = ()  # the events that may mean that a series is closed
    fewest: int = 1  # the occasions that it takes to show a closure
    ahead: bool = False  # whether it looks at the next step's drivers


@stored("event_effects")
@dataclass(frozen=True)
class EventEffects:
    """For each family, (2, events): how far each makes a day like the day of rest, and its further lift."""

    tables: tuple[Floats, ...]

    def lifts(self, families: list[Family], to_rest: Floats) -> tuple[Floats, Floats]:
        """For each place: the lift of its own events, and of those of the next step's drivers."""
        lifts = np.zeros((2, len(to_rest)))
        for family, table in zip(families, self.tables, strict=True):
            if table.any():
                lifts[int(family.ahead)] += table[0, family.events] * to_rest + table[1, family.events]
        return lifts[0], lifts[1]


def event_families(places: Places, drivers: tuple[Driver, ...], holidays: Holidays | None) -> list[Family]:
    """The more telling come first, since they are fitted first."""
    step = places.calendar.step_days
    of_holidays = (
        [] if holidays is None else (_around_holidays if step <= 1 else _with_holidays)(places, holidays)
    )
    return [*of_holidays, *_of_drivers(places, drivers), *_of_dates(places)]


def _of_dates(places: Places) -> Iterator[Family]:
    if places.calendar.step_days > 7:
        return
    days, rows = places.dates
    month, day, left = date_parts(days)
    if places.calendar.step_days > 1:
        yield Family("date", (1 + month * 5 + day // 7)[rows], np.full(61, UNLIKELY))
        yield Family("date", (1 + day // 7)[rows], np.full(6, UNLIKELY))
        return
    weekday = month * 7 + weekdays(days)
    for events, count in (
        (1 + month * 31 + day, 12 * 31),
        (np.where(day < 28, 1 + weekday * 4 + day // 7, 0), 12 * 7 * 4),  # such as November's fourth Thursday
        (np.where(left < 7, 1 + weekday, 0), 12 * 7),  # such as May's last Monday
    ):
        yield Family("date", events[rows], np.full(count + 1, UNLIKELY), range(1, count + 1), 2)
    yield Family("date", np.where(left < 3, 31 - left, 1 + day)[rows], np.full(32, UNLIKELY))


def _around_holidays(places: Places, holidays: Holidays) -> Iterator[Family]:
    days, rows = places.dates
    (since, until), weekday = distances(holidays.days_off, days), weekdays(days)
    bridge = ((since == 1) & (weekday == 4)) | ((until == 1) & (weekday == 0))
    weekend = (weekday >= 5) & ((since <= weekday - 3) | (until <= 8 - weekday))
    kinds = {
        DAY_OFF: since == 0,
        BRIDGE: bridge,
        LONG_WEEKEND: weekend,
        DAY_BEFORE: until == 1,
        DAY_AFTER: since == 1,
    }
    yield Family(
        "holiday", np.select(list(kinds.values()), list(kinds))[rows], np.full(6, EXPECTED), (DAY_OFF,), 5
    )
    thresholds = np.where(np.arange(2 * AROUND + 2) == AROUND + 1, EXPECTED, POSSIBLE)
    for own in holidays.by_name:
        since, until = distances(own, days)
        offset = np.where(since <= until, since, -until)
        events = np.where(np.abs(offset) <= AROUND, offset + AROUND + 1, 0)
        yield Family("holiday", events[rows], thresholds, range(AROUND, AROUND + 3))


def _with_holidays(places: Places, holidays: Holidays) -> Iterator[Family]:
    """For steps of a week or more: the step that holds a holiday, the one before and the one after."""
    days, rows = places.dates
    edges = places.calendar.step_edges(days)

    def counts(own: Ints) -> Ints:
        return np.diff(np.searchsorted(own, edges), axis=0)

    if places.calendar.step_days < 28:
        working = holidays.days_off[weekdays(holidays.days_off) < 5]
        yield Family("holiday", np.minimum(counts(working)[1], 2)[rows], np.full(3, EXPECTED))
    for own in holidays.by_name:
        before, during, after = counts(own) > 0
        yield Family(
            "holiday", np.select([during, after, before], [1, 2, 3])[rows], np.full(4, POSSIBLE), (1,)
        )


def _of_drivers(places: Places, drivers: tuple[Driver, ...]) -> Iterator[Family]:
    day = max(round(1 / places.calendar.step_days), 1)
    for driver, terms in driver_terms(drivers, places.panel.drivers):
        if (labels := driver.labels(terms)) is None:
            continue
        count = driver.terms + 2
        yield Family("driver", labels, np.full(count, EXPECTED), range(1, count))
        for steps in (-day, 1) if driver.terms > 1 or day > 1 else ():
            near = np.nan_to_num(places.shifted(labels.astype(np.float64), steps)).astype(np.int64)
            yield Family(
                "driver", np.where(near == labels, 0, near), np.full(count, POSSIBLE), ahead=steps > 0
            )
