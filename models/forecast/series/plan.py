"""Values of the known drivers to start a series' forecast from, in the user's own units."""

from dataclasses import dataclass
from statistics import median_low, mode
from typing import Any

import numpy as np

from giveortake.models.arrays import Floats
from giveortake.models.forecast.series.drivers import CategoryDriver, Driver, NumberDriver, driver_terms
from giveortake.models.forecast.series.history import History
from giveortake.models.forecast.series.schema import SeriesSchema

# A driver's usual value comes from this many of its latest: enough to pass over a promotion, and few
# enough to follow a change of price.
RECENT = 13


@dataclass(frozen=True)
class Plan:
    drivers: dict[str, list[Any]]  # one value for each step
    stored: int  # how many of the first steps have every driver in the history


def starting_plan(schema: SeriesSchema, history: History, series: int, steps: int) -> Plan:
    """The future drivers that the history holds, and the series' usual values where it holds none."""
    panel = history.panel
    length = int(panel.lengths[series])
    terms = panel.drivers_at(np.array([series]), np.array([0]), length + steps)[0]
    drivers = {}
    is_stored = np.ones(steps, np.bool_)
    for driver, own in driver_terms(schema.drivers, terms):
        given = np.asarray(~np.isnan(own).any(axis=1))
        usual = _usual(driver, own[:length][given[:length]][-RECENT:])
        future = zip(own[length:], given[length:], strict=True)
        drivers[driver.column.name] = [_value(driver, row) if known else usual for row, known in future]
        is_stored &= given[length:]
    return Plan(drivers, int(np.cumprod(is_stored).sum()) if drivers else 0)


def _usual(driver: Driver, recent: Floats) -> Any:
    values = [_value(driver, row) for row in recent]
    if not values:
        return driver.column.example()
    return median_low(values) if isinstance(driver, NumberDriver) else mode(values)


def _value(driver: Driver, terms: Floats) -> Any:
    """A cell that the driver reads as these terms."""
    return _number(driver, terms) if isinstance(driver, NumberDriver) else _label(driver, terms)


def _number(driver: NumberDriver, terms: Floats) -> float:
    value = terms[0] * driver.scale + driver.centre
    # Scaling there and back leaves noise in the last digits, and turns 0 into 1e-17.
    if driver.logged:
        value = np.exp(value)
    elif abs(value) < 1e-12 * driver.scale:
        value = 0.0
    rounded = float(f"{value:.11g}")
    return int(rounded) if rounded.is_integer() and abs(rounded) < 2**53 else rounded


def _label(driver: CategoryDriver, terms: Floats) -> str | bool | None:
    column = driver.column
    if terms.any():
        code = driver.codes[int(terms.argmax())]
    elif driver.empty_is_usual:
        return None
    else:
        without_effect = [code for code in range(len(column.labels)) if code not in driver.codes]
        code = column.typical if column.typical in without_effect else without_effect[0]
    return bool(code) if column.boolean else column.labels[code]
