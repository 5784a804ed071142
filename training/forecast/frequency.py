"""Inferring the calendar that times lie on, and the seasons that go with it."""

from dataclasses import replace

import numpy as np

from giveortake.errors import Refusal
from giveortake.formats.table import quote
from giveortake.models.arrays import Floats, Ints
from giveortake.models.forecast.base.seasons import Cycles
from giveortake.models.forecast.base.windows import TINY, moving_mean
from giveortake.models.forecast.series.calendar import HOUR, SLACK, WEEK, Calendar
from giveortake.models.forecast.series.panel import Origins, Panel
from giveortake.models.inputs.dates import DAY
from giveortake.training.forecast.daylight_saving import on_local_clock
from giveortake.training.forecast.settings import LONGEST_SEASON
from giveortake.training.inputs.time_rules import are_quarters

YEAR = 365.25
WORKDAYS = (0, 1, 2, 3, 4)
# The step is the shortest distance between times that is not rarer than this.
RARE = 0.05
# Seasons tried on times that are plain numbers, and the likelihood that each phase must earn.
CANDIDATES = (*range(2, 61), 96, 144, 168, 365)
PHASE_COST = 3.0


def infer_calendar(
    name: str, times: Floats, values: Floats, series: Ints, dated: bool, offsets: Floats | None, gaps: str
) -> Calendar:
    """`offsets` are the times' UTC offsets, if any were written, with NaN for the others."""
    order = np.lexsort((times, series))
    times, follows = times[order], np.diff(series[order]) == 0

    def distances(positions: Floats) -> Floats:
        apart: Floats = np.diff(positions)[follows]
        if not (apart > 0).any():
            message = f"No series has two different times in {quote(name)}. Check --time and --series."
            raise Refusal("too_short", message, name)
        return apart[apart > 0]

    if not dated:
        _refuse_numbered_periods(name, times)
        return Calendar("number", _stride(distances(times)))
    offset = None if offsets is None else float(np.nan_to_num(offsets[order[times.argmax()]]))
    local, shortest = times + (offset or 0.0), np.quantile(distances(times), RARE, method="lower")
    if shortest < 0.75 * DAY:
        calendar = Calendar("second", _stride(distances(times).round(6)), utc_offset=offset)
        if offsets is not None:
            calendar = on_local_clock(calendar, times, values[order], offsets[order])
    else:
        # Summer and winter time each claim about half of the rows, so the latest one decides.
        clock = local.max() % DAY if offset is not None else _commonest(local % DAY)
        calendar = Calendar("day", 1, time_of_day=float(clock), utc_offset=offset)
        days = calendar.positions(times)
        if shortest > 25 * DAY and (day := _day_of_month(days, distances(days))):
            calendar = _dated_like(replace(calendar, unit="month", day_of_month=day), times, days)
        if 9 * DAY < shortest < 17 * DAY and (halves := _twice_monthly(calendar, times, days)):
            calendar = halves
        else:
            calendar = replace(calendar, stride=_stride(distances(calendar.positions(times))))
    during = any((np.abs(times - instant) <= HOUR).any() for instant, _ in calendar.clock_changes)
    if during and _open_slots(calendar, times, gaps):
        calendar = replace(calendar, clock_changes=())  # by the clock, an open hour would come twice
    return replace(calendar, open_slots=_open_slots(calendar, times, gaps))


def _refuse_numbered_periods(name: str, times: Floats) -> None:
    """As plain numbers, each new year would be 48 gaps, and the forecast would run on to week 54."""
    years, weeks = np.divmod(np.unique(times), 100)
    if 1900 <= years[0] < years[-1] <= 2200 and np.isin(weeks, range(1, 54)).all() and weeks.max() > 40:
        found = f"The times in {quote(name)} look like years and weeks, such as {times[0]:.0f}."
        raise Refusal("irregular_time", f"{found} Write them like 2024-W14.", name)
    if are_quarters(times):
        found = f"The times in {quote(name)} look like years and quarters, such as {times[0]:g}."
        raise Refusal("irregular_time", f"{found} Write them like 2024Q1.", name)


def _commonest(values: Floats) -> float:
    distinct, counts = np.unique(values, return_counts=True)
    return float(distinct[counts.argmax()])


def _stride(distances: Floats) -> float:
    stride = _commonest(distances[distances <= 1.5 * np.quantile(distances, RARE, method="lower")])
    steps = distances / stride
    if (distances % 1).any():
        # Times such as 2024.083 are rounded, and the error must not build up.
        return float(f"{distances.sum() / np.maximum(steps.round().sum(), 1):.9g}")
    if np.mean(np.abs(steps - steps.round()) > SLACK) > RARE and distances.max() < 2**53:
        return float(np.gcd.reduce(distances.astype(np.int64)))
    return stride


def _day_of_month(days: Floats, distances: Floats) -> int:
    """The day that monthly figures are dated, with 31 for the last; or 0 if these are not months."""
    dates = days.astype(np.int64).astype("datetime64[D]")
    months = dates.astype("datetime64[M]")
    day, left = (dates - months).astype(np.float64) + 1, (months + 1 - dates).astype(np.float64)
    if (left.max() <= 7 and np.ptp(day) > 0 and np.mean(day == _commonest(day)) < 0.6) or left.max() == 1:
        return 31
    fixed_distance = np.ptp(distances) == 0 and np.ptp(day) > 0
    return 0 if fixed_distance or np.mean(np.abs(day - np.median(day)) > 5) > 0.5 else int(_commonest(day))


def _dated_like(calendar: Calendar, times: Floats, days: Floats) -> Calendar:
    """With the rule that gives most of the `days`: a fixed day, a business day, or such as a first Friday."""
    days, rows = np.unique(days, return_index=True)
    positions, weekday = calendar.positions(times[rows]), int(_commonest((days + 3) % 7))
    rules = [calendar, *(replace(calendar, on_weekdays=WORKDAYS, moves_back=back) for back in (True, False))]
    if not calendar.second_day:
        rules += [
            replace(calendar, day_of_month=day, on_weekdays=(weekday,), moves_back=day == 31)
            for day in (1, 8, 15, 22, 31)
        ]
    return max(rules, key=lambda rule: int(np.sum(rule.days_in(positions) == days)))


def _twice_monthly(calendar: Calendar, times: Floats, days: Floats) -> Calendar | None:
    """As on the 1st and 15th, or the 15th and the last day. Every second week drifts through the month."""
    distinct = np.unique(days)
    dates = distinct.astype(np.int64).astype("datetime64[D]")
    months = dates.astype("datetime64[M]")
    day = np.where((months + 1 - dates).astype(np.int64) == 1, 31, (dates - months).astype(np.int64) + 1)
    middle = (day.min() + day.max()) / 2
    if len(distinct) < 4 or not (np.diff(distinct) % 14).any() or np.ptp(day) < 10:
        return None
    first, second = (int(_commonest(day[half])) for half in (day < middle, day >= middle))
    halves = _dated_like(
        replace(calendar, unit="month", stride=0.5, day_of_month=first, second_day=second), times, days
    )
    return halves if np.mean(np.abs(halves.days_in(halves.positions(times)) - days) <= 1) > 0.8 else None


def _open_months(calendar: Calendar, times: Floats, gaps: str) -> tuple[int, ...]:
    positions, per_year = np.unique(calendar.positions(times)), calendar.slots_per_cycle
    if 12 % calendar.stride or len(np.unique(positions % calendar.stride)) > 1:
        return ()
    ticks = (positions // calendar.stride).astype(np.int64)
    opened, years = np.unique(ticks % per_year), (np.ptp(ticks) + 1) / per_year
    # A month must have been passed over twice, and more often where an absent row is a zero.
    shown = years > (4 if gaps == "zero" else 2) and len(ticks) >= 0.8 * years * len(opened)
    return tuple(opened.tolist()) if shown and len(opened) < per_year else ()


def _open_slots(calendar: Calendar, times: Floats, gaps: str) -> tuple[int, ...]:
    """Weekdays and times of day that never occur, over enough weeks, are closed and not gaps."""
    if calendar.unit == "month":
        return _open_months(calendar, times, gaps)
    per_day = {"day": 1.0, "second": DAY}.get(calendar.unit, 0.5) / calendar.stride
    if per_day % 1 or per_day > 1440:
        return ()
    positions = np.unique(calendar.positions(times) - calendar.behind(times))
    ticks = np.round((positions - positions[-1] % calendar.stride) / calendar.stride).astype(np.int64)
    weekdays, slots = (np.unique(part) for part in np.divmod(ticks % calendar.slots_per_cycle, int(per_day)))
    opened = (weekdays[:, None] * int(per_day) + slots).ravel()
    weeks = (np.ptp(ticks) + 1) / calendar.slots_per_cycle
    # An export that omits days without sales needs longer to show that a day is closed.
    shown = weeks >= (8 if gaps == "zero" else 1.5) and len(ticks) >= 0.6 * weeks * len(opened)
    return tuple(opened.tolist()) if shown and len(opened) < calendar.slots_per_cycle else ()


def infer_seasons(calendar: Calendar, panel: Panel) -> tuple[float, ...]:
    """The calendar's cycles, shortest first. A further one counts only if some series shows it again."""
    if calendar.unit == "number":
        ticks = np.array([panel.first_ticks.min(), panel.last_ticks.max()])
        years = calendar.stride == 1 and ticks[0] >= 1500 and ticks[1] <= 2200
        return () if years else _seasons_from_values(panel)
    if calendar.unit == "month":
        cycles = [len(calendar.open_slots) or 12 / calendar.stride]
    else:
        week = len(calendar.open_slots) or (7 if calendar.unit == "day" else WEEK) / calendar.stride
        cycles = (
            [week / calendar.days_per_week, week] if calendar.unit == "second" else [week, week * YEAR / 7]
        )
    cycles = [float(cycle) for cycle in cycles if 2 <= cycle <= LONGEST_SEASON]
    return tuple(
        cycles[:1] + [cycle for cycle in cycles[1:] if panel.lengths.max() >= 1.5 * cycle > 2 * cycles[0]]
    )


def _seasons_from_values(panel: Panel) -> tuple[float, ...]:
    """The period whose phase means explain the most, for what they cost, in the longest series."""
    longest = np.argsort(-panel.lengths, kind="stable")[:50]
    windows = Origins(longest, panel.lengths[longest]).windows(panel, 1200)
    gains = {}
    for period in (period for period in CANDIDATES if 2 * period <= windows.shape[1]):
        swings, known = Cycles.of(windows.shape[1], period).fold(windows - moving_mean(windows, period))
        counts = known.sum(axis=1, keepdims=True)
        means = swings.sum(axis=1, keepdims=True) / np.maximum(counts, 1)
        before, after = ((each**2).sum(axis=(1, 2)) for each in (swings, (swings - means) * known))
        total = counts.sum(axis=(1, 2))
        gain = (total - period) * np.log((before + TINY**2) / (after + 1e-6 * before + TINY**2))
        gains[period] = float((gain - PHASE_COST * (period - 1))[total >= 2 * period].sum())
    best = max(gains, key=gains.__getitem__, default=0)
    return (float(best),) if best and gains[best] > PHASE_COST else ()
