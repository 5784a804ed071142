"""Why a forecast is what it is: its level, season, holidays and each driver, adding up to the estimate."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from giveortake.models.arrays import Floats, Ints
from giveortake.models.forecast.base.scaling import Scaling
from giveortake.models.forecast.base.windows import known_or_zero, mean, quantile, where_known
from giveortake.models.forecast.distribution import Distribution
from giveortake.models.forecast.inputs import Inputs
from giveortake.models.forecast.pipeline import Pipeline
from giveortake.models.forecast.series.drivers import driver_columns
from giveortake.models.forecast.series.history import History
from giveortake.models.forecast.series.panel import Origins
from giveortake.models.forecast.series.schema import SeriesSchema

LEVEL, SEASON, HOLIDAYS = "why_level", "why_season", "why_holidays"


class Explainer:
    """A cause's part is what changes when it is set to its usual value: a driver to the series' median, and
    holidays to none. Causes act together, so they are set one after another, in both orders, for the mean.

    `parts` is called with each batch of `method.inputs` in turn, for origins of different series.
    """

    def __init__(
        self, method: Pipeline, schema: SeriesSchema, history: History, trained: Ints, origins: Origins
    ) -> None:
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

    def parts(self, inputs: Inputs, believed: Distribution) -> dict[str, Floats]:
        outlook, width = believed.outlook, inputs.windows.shape[1]
        without = {causes: next(batches) for causes, batches in self.without.items()}
        without[frozenset()] = inputs
        lifts = {causes: _lift(each, outlook.slopes) for causes, each in without.items()}
        shares = {name: np.zeros(lifts[frozenset()].shape) for name in self.columns}
        for order in self.orders:
            for count, name in enumerate(order):
                shares[name] += (lifts[frozenset(order[:count])] - lifts[frozenset(order[: count + 1])]) / 2
        moving = outlook.error > 0
        total = sum(shares.values(), np.zeros(lifts[frozenset()].shape))
        caused = np.where(moving, total[:, width:], 0.0)

        # Lifts multiply, so they share the change that they make together in proportion.
        unit, bend, estimate = outlook.scaling.unit, outlook.scaling.bend, believed.estimate
        exponent = bend * caused
        shrinking = np.divide(-np.expm1(-exponent), exponent, np.ones_like(caused), where=exponent != 0)
        per_lift = np.where(moving, (bend * estimate + (1 - bend) * unit) * shrinking, 0.0)
        parts = {name: per_lift * share[:, width:] for name, share in shares.items()}
        usual = estimate - per_lift * caused

        # The window's lifts average zero, so without its causes its mean lift is theirs with the sign turned.
        flat = Scaling(
            unit,
            bend,
            np.where(outlook.traits.steady, 0, -mean(where_known(total[:, :width], inputs.windows))),
        )
        seasonal = Scaling(unit, bend, outlook.scaling.lift - caused).to_values(outlook.centre)
        level = flat.to_values(outlook.trend)
        ratio = np.divide(
            usual, seasonal, np.ones_like(usual), where=(seasonal > 0) & (usual > 0) & ~outlook.closed
        )
        season = (seasonal - level) * np.clip(ratio, 0.2, 5)
        # A closure takes away what the step would have had, and is put down to whatever brings it.
        lost = np.where(outlook.closed, -seasonal, 0.0)
        for count, name in enumerate(self.orders[0]):
            if inputs.around is not None and (
                around := without[frozenset(self.orders[0][: count + 1])].around
            ):
                closes = (inputs.around.closed & ~around.closed)[:, width:]
                parts[name], lost = parts[name] + np.where(closes, lost, 0), np.where(closes, 0, lost)
        season = season + lost
        return {LEVEL: estimate - season - sum(parts.values()), SEASON: season, **parts}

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
        if (
            HOLIDAYS in causes
            and method.shared is not None
            and (holidays := method.shared.holidays) is not None
        ):
            none = replace(
                holidays, days=holidays.days[:0], codes=holidays.codes[:0], public=holidays.public[:0]
            )
            method = replace(method, shared=replace(method.shared, holidays=none))
        yield from method.inputs(
            replace(history, panel=replace(history.panel, drivers=drivers)), trained, origins
        )


def _usual_drivers(history: History, width: int) -> Floats:
    """(places, terms): each series' median of each term, over its window."""
    panel = history.panel
    width = min(width, int(panel.lengths.max()))
    recent = panel.drivers_at(np.arange(len(panel)), panel.lengths - width, width).transpose(0, 2, 1)
    medians = quantile(recent.reshape(-1, width), 0.49).reshape(recent.shape[:2])
    return np.repeat(known_or_zero(medians), np.diff(panel.offsets), axis=0)


def _lift(inputs: Inputs, slopes: Floats) -> Floats:
    """(origins, width + horizon): what the drivers, holidays and dates of `inputs` lift."""
    own: Floats = (known_or_zero(inputs.drivers) @ slopes[:, :, None])[:, :, 0]
    return own if inputs.around is None else own + inputs.around.lift
