"""The known drivers as features: now and lately, in curves, and by the hour."""

from dataclasses import dataclass

import numpy as np

from giveortake.models.arrays import Floats, Ints, Singles
from giveortake.models.forecast.series.calendar import Calendar
from giveortake.models.forecast.series.drivers import Driver, driver_terms
from giveortake.models.forecast.shared.holidays import Holidays, distances
from giveortake.models.forecast.shared.places import Places, date_parts, weekdays

# The prior variance of a coefficient: of a driver's own step, of a curve or a lag, and by the hour.
DIRECT, INDIRECT, HOURLY = 0.25, 0.01, 0.002
# Where a curve may bend, in units of twice the driver's standard deviation.
KNOTS = (-0.5, 0.0, 0.5, 1.0)
# Only this many drivers get curves by the hour, which bounds the regression's size.
MOST_HOURLY = 6
DAY_OF_YEAR = 0  # its column among the trees' inputs


def lookbacks(calendar: Calendar) -> tuple[int, int, int]:
    """The steps of a short, a middling and a long mean of a driver."""
    if calendar.step_days >= 1:
        return (3, 7, 28) if calendar.step_days == 1 else (2, 4, 13)
    day = min(round(1 / calendar.step_days), 288)
    return max(day // 6, 2), max(day, 3), max(3 * day, 6)


@dataclass(frozen=True)
class DriverFeatures:
    linear: Floats  # (features, places)
    prior_variances: Floats  # (features,)
    ahead: int  # how many of the last features look at the next step
    for_trees: list[Floats]

    @staticmethod
    def of(places: Places, drivers: tuple[Driver, ...], to_rest: Floats) -> "DriverFeatures":
        linear: list[tuple[Floats, float]] = []
        ahead, for_trees, hourly = [], [], 0
        spans = lookbacks(places.calendar)
        angles = 2 * np.pi * places.days if places.calendar.step_days < 0.3 else None
        waves = [] if angles is None else [wave(k * angles) for k in (1, 2) for wave in (np.sin, np.cos)]
        for driver, terms in driver_terms(drivers, places.panel.drivers):
            if (labels := driver.labels(terms)) is not None and driver.terms > 1:
                for_trees.append(labels.astype(np.float64))
                continue
            given = terms[:, 0]
            short, middling, usual = (places.rolling_mean(given, span - 1) for span in spans)
            now = np.where(np.isnan(given), usual, given)
            before, after = (_or(places.shifted(given, steps), now) for steps in (-1, 1))
            for_trees += [now, now - usual, before, short, middling, usual]
            linear += [(now, DIRECT), *((each, INDIRECT) for each in (before, short, middling, usual))]
            ahead.append(after - now)
            if labels is not None:
                linear += [(now * wave, HOURLY) for wave in waves]
                continue
            curves = [_hinges(each) for each in ((now, short, middling, usual) if waves else (now, short))]
            linear += [(each, INDIRECT) for curve in curves for each in curve]
            linear.append((now * to_rest, INDIRECT))
            if waves and (hourly := hourly + 1) <= MOST_HOURLY:
                shapes = [now, short, middling, *curves[1][1:3], *curves[2][1:3]]
                linear += [(shape * wave, HOURLY) for shape in shapes for wave in waves]
        linear += [(each, INDIRECT) for each in ahead]
        matrix = np.array([each for each, _ in linear]).reshape(len(linear), len(places))
        return DriverFeatures(matrix, np.array([doubt for _, doubt in linear]), len(ahead), for_trees)

    def lifts(self, slopes: Floats) -> tuple[Floats, Floats]:
        """For each place: the lift of the drivers up to it, and of their next step."""
        own = len(slopes) - self.ahead
        return slopes[:own] @ self.linear[:own], slopes[own:] @ self.linear[own:]


def tree_inputs(places: Places, holidays: Holidays | None, others: list[Floats]) -> Singles:
    """(places, inputs): the calendar, and then the `others`."""
    columns: list[Floats | Ints] = [np.zeros(len(places))]
    if places.calendar.step_days <= 1:
        days, rows = places.dates
        month, day, _ = date_parts(days)
        by_day = [month * 31 + day, weekdays(days)]
        if holidays is not None:
            by_day += [np.minimum(each, 8) for each in distances(holidays.days_off, days)]
        columns = [*(each[rows] for each in by_day), places.days % 1]
    return np.stack([*columns, *others], axis=1, dtype=np.float32)


def _hinges(values: Floats) -> list[Floats]:
    return [np.maximum(np.copysign(1, knot) * (values - knot), 0) for knot in KNOTS]


def _or(values: Floats, fallback: Floats) -> Floats:
    return np.where(np.isnan(values), fallback, values)
