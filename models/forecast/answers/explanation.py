"""Why a forecast is what it is: its level, season, holidays and each driver, adding up to the estimate."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from giveortake.models.arrays import Floats, Ints
from giveortake.models.forecast.base.windows import known_or_zero, line, mean, quantile, where_known
from giveortake.models.forecast.distribution import Distribution
from giveortake.models.forecast.inputs import Inputs
from giveortake.models.forecast.pipeline import Pipeline
from giveortake.models.forecast.series.drivers import driver_columns
from giveortake.models.forecast.series.history import History
from giveortake.models.forecast.series.panel import Origins
from giveortake.models.forecast.series.schema import SeriesSchema

LEVEL, SEASON, HOLIDAYS = "why_level", "why_season", "why_holidays"


class Explainer:
    """A cause's part is what the estimate would lose if the cause were at its usual value from now on: a
    driver at the series' median, and no holidays. Causes act together, so they are taken away one after
    another, in both orders, for the mean. What is left is level and season.

    `parts` is called with each batch of `method.inputs` in turn, for origins of different series.
    """

    def __init__(
        self, method: Pipeline, schema: SeriesSchema, history: History, trained: Ints, origins: Origins
    ) -> None:
        self.method = method
        self.columns: dict[str, slice] = {}
        if method.shared is not None and method.shared.holidays is not None:
            self.columns[HOLIDAYS] = slice(0)
        for driver, columns in driver_columns((*schema.drivers, *schema.past)):
            name = f"why_{driver.column.name}"
            self.columns[f"{name}_" if name in (LEVEL, SEASON, *self.columns) else name] = columns
        names = list(self.columns)
        self.orders = (names, names[::-1])
        history, own = history.take(origins.series), Origins(np.arange(len(origins)), origins.lengths)
        usual = _usual_drivers(history, method.base.width)
        self.without: dict[frozenset[str], Iterator[Inputs]] = {}
        for causes in {frozenset(order[: count + 1]) for order in self.orders for count in range(len(names))}:
            self.without[causes] = self._inputs(causes, method, history, usual, trained[origins.series], own)

    def parts(self, inputs: Inputs, distribution: Distribution) -> dict[str, Floats]:
        without = {causes: next(batches) for causes, batches in self.without.items()}
        plain, signed = distribution, distribution.floor[:, 0] < 0
        estimates = {frozenset[str](): distribution.estimate}
        for causes, other in without.items():
            forecast = self.method.distribution(_with_future_of(other, inputs), signed)
            estimates[causes] = forecast.estimate
            if len(causes) == len(self.columns):
                plain = forecast
        parts = {name: np.zeros(distribution.estimate.shape) for name in self.columns}
        for order in self.orders:
            for count, name in enumerate(order):
                parts[name] += (
                    estimates[frozenset(order[:count])] - estimates[frozenset(order[: count + 1])]
                ) / 2
        if not self.method.base.periods and not self.columns and inputs.around is None:
            level = plain.estimate
        else:
            level = _level(plain, inputs, without.get(frozenset(self.columns), inputs))
        return {LEVEL: level, SEASON: plain.estimate - level, **parts}

    def _inputs(
        self,
        causes: frozenset[str],
        method: Pipeline,
        history: History,
        usual: Floats,
        trained: Ints,
        origins: Origins,
    ) -> Iterator[Inputs]:
        drivers = history.panel.drivers.copy()
        for name in causes:
            own = drivers[:, self.columns[name]]
            own[:] = where_known(usual[:, self.columns[name]], own)
        if HOLIDAYS in causes and method.shared is not None and method.shared.holidays is not None:
            listed = method.shared.holidays
            none = replace(listed, days=listed.days[:0], codes=listed.codes[:0], public=listed.public[:0])
            method = replace(method, shared=replace(method.shared, holidays=none))
        yield from method.inputs(
            replace(history, panel=replace(history.panel, drivers=drivers)), trained, origins
        )


def _with_future_of(other: Inputs, inputs: Inputs) -> Inputs:
    """The past stays as it was, so the level and the series' own slopes do too."""
    past, around = np.arange(inputs.drivers.shape[1]) < inputs.windows.shape[1], other.around
    if inputs.around is not None and around is not None:  # Bundles of format 1 have none.
        lift = np.where(past, inputs.around.lift, around.lift)
        around = replace(around, lift=lift, closed=np.where(past, inputs.around.closed, around.closed))
    return replace(inputs, drivers=np.where(past[:, None], inputs.drivers, other.drivers), around=around)


def _level(plain: Distribution, inputs: Inputs, usual: Inputs) -> Floats:
    """The base's trend at usual drivers. Of what is later added to it, only a straight line is level."""
    outlook, width = plain.outlook, inputs.windows.shape[1]
    # The window's lifts average zero, so without its causes its mean lift is theirs with the sign turned.
    caused = (_lift(inputs, outlook.slopes) - _lift(usual, outlook.slopes))[:, :width]
    lift = np.where(outlook.traits.steady, 0, -mean(where_known(caused, inputs.windows)))
    added = np.where(outlook.closed, np.nan, plain.estimate - outlook.scaling.to_values(outlook.centre))
    last, slope = line(added)
    level = replace(outlook.scaling, lift=lift).to_values(outlook.trend)
    return np.clip(level + last + slope * np.arange(1 - added.shape[1], 1), plain.floor, plain.cap)


def _usual_drivers(history: History, width: int) -> Floats:
    """(places, terms): each series' median of each term, over its window."""
    panel = history.panel
    width = min(width, int(panel.lengths.max()))
    recent = panel.drivers_at(np.arange(len(panel)), panel.lengths - width, width).transpose(0, 2, 1)
    # Just under a half, so that a promotion that runs every other step is not the usual case.
    medians = quantile(recent.reshape(-1, width), 0.49).reshape(recent.shape[:2])
    return np.repeat(known_or_zero(medians), np.diff(panel.offsets), axis=0)


def _lift(inputs: Inputs, slopes: Floats) -> Floats:
    """(origins, width + horizon): what the drivers, holidays and dates of `inputs` lift."""
    own: Floats = (known_or_zero(inputs.drivers) @ slopes[:, :, None])[:, :, 0]
    return own if inputs.around is None else own + inputs.around.lift
