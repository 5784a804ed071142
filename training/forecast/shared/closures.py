"""Finding the events on which series are closed."""

import numpy as np

from giveortake.models.arrays import Flags, Floats, Ints
from giveortake.models.forecast.base.windows import TINY
from giveortake.models.forecast.shared.closures import Closures, brief_gaps
from giveortake.models.forecast.shared.events import Family
from giveortake.models.forecast.shared.places import Places, date_parts
from giveortake.training.forecast.shared.response import sums_by

# An event closes a series if ordinary days would be that empty with less than this chance. Dates are many,
# so some are empty by chance, and their limit is the strictest.
CHANCES = {"date": 1e-3, "holiday": 0.03, "driver": 0.01}
# The share of the series that makes a closure the usual thing.
MOST = 0.8


def fit_closures(places: Places, families: list[Family], hidden: Flags, cycle: int) -> Closures | None:
    """Ignores `hidden` places, those before a series' first sale, and times at which it never sells."""
    values, series = places.panel.values, places.series
    rowless = brief_gaps(places, values[:, None]) & ~hidden
    selling = (values != 0) & ~np.isnan(values)
    cells, sales = series * cycle + places.clock_ticks % cycle, np.cumsum(selling)
    launched = sales > (sales - selling)[places.panel.offsets[:-1]][series]
    counted = (rowless | ~np.isnan(values)) & ~hidden & launched & (np.bincount(cells, selling)[cells] > 0)
    months = _months_without_values(places)
    if not counted.any() or not (months or (counted & ~selling).any()):
        return None
    rows = np.flatnonzero(counted)
    series, days, empty = series[rows], places.dates[1][rows], ~selling[rows]
    _, first, series_day = np.unique(series * len(places) + days, return_index=True, return_inverse=True)
    empty_days = np.bincount(series_day, ~empty) == 0
    usual, exceptions, by_absence = [], [], False
    for family in families:
        # A driver may close some hours of a day. The calendar closes whole days.
        at, shut = (slice(None), empty) if family.source == "driver" else (first, empty_days)
        events = np.where(np.isin(family.events[rows][at], family.closable), family.events[rows][at], 0)
        closes, (others, event) = _closing(family, events, series[at], days[at], shut)
        usual.append(closes)
        exceptions.append(places.trained[others] * len(closes) + event)
        by_absence |= bool(np.any(closes[events] & rowless[rows][at]))
    if not any(each.any() for each in usual) and not any(map(len, exceptions)) and not months:
        return None
    return Closures(tuple(usual), tuple(exceptions), by_absence, months)


def _months_without_values(places: Places) -> tuple[int, ...]:
    """Those that have come round twice, as winter does for an open-air pool."""
    if places.calendar.step_days > 14:
        return ()
    months = date_parts(places.dates[0])[0]
    values = np.bincount(months[places.dates[1]], ~np.isnan(places.panel.values), 12)
    passes = np.bincount(months[np.flatnonzero(np.diff(months, prepend=-1))], minlength=12)
    return tuple(np.flatnonzero((values == 0) & (passes >= 2)).tolist())


def _closing(
    family: Family, events: Ints, series: Ints, days: Ints, shut: Flags
) -> tuple[Flags, tuple[Ints, Ints]]:
    """Whether each event closes most series, and the series and events that go the other way."""
    count, limit = len(family.thresholds), np.log(CHANCES[family.source])
    fewest = family.fewest
    rows = np.flatnonzero(events)
    pairs, pair = np.unique(series[rows] * count + events[rows], return_inverse=True)
    own, event = np.divmod(pairs, count)
    seen, closed = (sums_by(pair, each, len(pairs)) for each in (np.ones(len(rows)), shut[rows]))
    occasions = np.bincount(
        np.unique(pair * (days.max() + 1) + days[rows]) // (days.max() + 1), minlength=len(pairs)
    )
    otherwise = _share(np.bincount(series, shut)[own] - closed, np.bincount(series)[own] - seen)
    always = closed >= np.where(seen >= 20, 0.97, 1) * seen
    # Among many series some look closed by chance, so the limit for one series tightens with their number.
    surely = (
        always
        & (occasions >= fewest)
        & (occasions * np.log(otherwise) < limit - np.log1p(len(np.unique(own))) / 2 + 0.35)
    )

    def by_event(values: Floats) -> Floats:
        return sums_by(event, values, count)

    dates = np.bincount(np.unique(days[rows] * count + events[rows]) % count, minlength=count)
    day_counts = np.bincount(days)
    shut_days = np.sum((np.bincount(days, shut) >= MOST * day_counts) & (day_counts > 0))
    ordinary = _share(np.maximum(shut_days - dates, 0), np.count_nonzero(day_counts) - dates)
    if family.source == "driver":
        ordinary = _share(shut.sum() - by_event(closed), len(shut) - by_event(seen))
    usual = (by_event(always * seen) >= MOST * by_event(seen) + TINY) & (dates >= fewest)
    usual &= dates * np.log(ordinary) < limit
    differs = np.where(usual[event], closed <= seen / 2, surely)
    return usual, (own[differs], event[differs])


def _share(hits: Floats, tries: Floats | Ints) -> Floats:
    return np.minimum((hits + 1) / (tries + 2), 1)
