"""When the local clock changed during training's times, and when it will change after them."""

from collections import Counter
from dataclasses import replace
from datetime import datetime
from zoneinfo import ZoneInfo, available_timezones

import numpy as np

from giveortake.models.arrays import Floats
from giveortake.models.forecast.series.calendar import HOUR, WEEK, Calendar
from giveortake.models.inputs.dates import DAY

# A bundle keeps the clock's changes for this many weeks after its history, which is ten years.
WEEKS_AHEAD = 522
# Zones that agree with the history are told apart by this many weeks after it.
WEEKS_COMPARED = 104
# Python's dates end with the year 9999, and no zone says anything useful long before then.
LATEST_TIME = 1000 * 365 * DAY

Change = tuple[float, float]  # the instant, and the seconds that the clock gained


def on_local_clock(calendar: Calendar, times: Floats, values: Floats, offsets: Floats) -> Calendar:
    """With the clock's changes, if the values follow the local clock, as people do and the sun does not."""
    order = np.argsort(times, kind="stable")
    times, values, offsets = times[order], values[order], offsets[order]
    gains = np.diff(offsets)
    at = np.flatnonzero(gains)
    instants = (times[at] + times[at + 1]) / 2
    # Anything else is a mix of zones, or of ways to write one.
    if not len(at) or not (np.abs(gains[at]) <= HOUR).all() or (np.diff(instants) < WEEK).any():
        return calendar
    known = ~np.isnan(values)

    def misfit(clock: Floats) -> tuple[int, float]:
        """How many times of day occur, and the squared error that their means leave."""
        distinct, slots = np.unique(clock[known] % DAY, return_inverse=True)
        means = np.bincount(slots, values[known]) / np.bincount(slots)
        return len(distinct), float(np.sum((values[known] - means[slots]) ** 2))

    if calendar.stride > HOUR or misfit(times + offsets) >= misfit(times):
        return calendar
    telling = np.concatenate([[0], at, at + 1, [-1]])
    zone = (
        _likeliest_zone(times[telling], offsets[telling]) if 0 < times[0] < times[-1] < LATEST_TIME else None
    )
    coming = [] if zone is None else _changes_after(times[-1], zone)
    return replace(
        calendar, clock_changes=(*zip(instants.tolist(), gains[at].tolist(), strict=True), *coming)
    )


def _likeliest_zone(times: Floats, offsets: Floats) -> ZoneInfo | None:
    """Of the zones that had these offsets at these times, one whose future most of them share."""
    weeks = times.max() + WEEK * np.arange(WEEKS_COMPARED)
    futures = {
        zone: tuple(_offset(zone, week) for week in weeks)
        for zone in map(ZoneInfo, sorted(available_timezones()))
        if all(_offset(zone, time) == offset for time, offset in zip(times, offsets, strict=True))
    }
    counts = Counter(futures.values())
    return max(futures, key=lambda zone: counts[futures[zone]], default=None)


def _changes_after(start: float, zone: ZoneInfo) -> list[Change]:
    """They end with the clock set as it was at `start`, which is the setting that a calendar counts from."""
    weeks = start + WEEK * np.arange(WEEKS_AHEAD)
    offsets = np.array([_offset(zone, week) for week in weeks])
    gains = np.diff(offsets[: np.flatnonzero(offsets == offsets[0])[-1] + 1])
    changes = []
    for at in np.flatnonzero(gains):
        half_hours = np.arange(weeks[at] // HOUR * HOUR, weeks[at + 1] + HOUR, HOUR / 2)
        instant = next(time for time in half_hours if _offset(zone, time) != offsets[at])
        changes.append((float(instant), float(gains[at])))
    return changes


def _offset(zone: ZoneInfo, time: float) -> float:
    offset = datetime.fromtimestamp(time, zone).utcoffset()
    return 0.0 if offset is None else offset.total_seconds()
