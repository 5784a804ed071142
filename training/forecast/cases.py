"""What backtests leave behind to learn from: one case per origin and step that has a true value."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from typing import Any, TypeVar

import numpy as np
from scipy.special import ndtr, ndtri

from giveortake.models.arrays import Flags, Floats, Ints, Singles
from giveortake.models.forecast.base.windows import TINY, known_or_zero
from giveortake.models.forecast.distribution import Distribution
from giveortake.models.forecast.recipes.pooled import correction_share

Record = TypeVar("Record", "Cases", "Errors")


@dataclass(frozen=True)
class Errors:
    """Errors over their expected size, and what their spread is judged from."""

    error: Floats
    features: Singles


@dataclass(frozen=True)
class Cases:
    round: Ints
    series: Ints
    tick: Ints  # of the true value: before it, the case is unknown
    step: Ints  # from 0
    sparse: Flags
    corrected: Flags
    leads: Singles
    context: Singles
    base_error: Floats  # in expected errors, like the correction
    correction: Floats
    lag_gap: Floats
    naive_error: Floats
    steps: Errors
    totals: Errors

    def __len__(self) -> int:
        return len(self.tick)

    def __getitem__(self, which: Flags) -> "Cases":
        rows = np.flatnonzero(which)
        if len(rows) == len(self):
            return self
        return _mapped(lambda arrays: arrays[0].take(rows, axis=0), [self])

    @staticmethod
    def join(parts: Sequence["Cases"]) -> "Cases":
        return _mapped(np.concatenate, parts)

    @staticmethod
    def of(distribution: Distribution, truth: Floats, series: Ints, ticks: Ints, round: int) -> "Cases":
        """`ticks` are those of the origins. Constants make no errors to learn from."""
        outlook, counted = distribution.outlook, 1.0 - np.isnan(truth)
        expected, total_features = distribution.total_errors(counted)
        truth = np.where(outlook.closed, np.nan, truth)
        cells = rows, steps = np.nonzero((counted > 0) & (outlook.error > 0) & (expected > 0))
        modelled = outlook.scaling.to_model(truth)
        base_error, naive_error, error = (
            (modelled - centre)[cells] / outlook.error[cells]
            for centre in (outlook.centre, outlook.naive, distribution.centre)
        )
        total_error = np.cumsum(known_or_zero(truth - distribution.estimate), axis=1)[cells] / expected[cells]
        return Cases(
            np.full(len(rows), round),
            series[rows],
            ticks[rows] + steps + 1,
            steps,
            outlook.traits.sparse[rows, 0],
            correction_share(outlook)[rows, 0] > 0.5,
            outlook.leads[cells],
            outlook.context[cells],
            base_error,
            distribution.correction[cells],
            distribution.lag_gap[cells],
            naive_error,
            Errors(error, distribution.features()[cells].astype(np.float32)),
            Errors(total_error, total_features[cells].astype(np.float32)),
        )

    def distinct_values(self) -> int:
        """Each true value is forecast from many origins, but is only one piece of evidence."""
        if not len(self):
            return 0
        cells = np.sort(self.series * (np.ptp(self.tick) + 1) + self.tick)
        return int(np.count_nonzero(np.diff(cells))) + 1


def with_lost_sales(
    distribution: Distribution, truth: Floats, sales: Floats, series: Ints, ticks: Ints
) -> Floats:
    """The truth, with a draw from the forecast above the `sales` at each stock-out that tells anything.

    Shelves empty when demand is high, so the other steps alone would teach that forecasts are too high.
    """
    lost = np.isnan(truth) & ~np.isnan(sales)
    if not lost.any():
        return truth
    scaling, scale = distribution.outlook.scaling, distribution.scale + TINY
    edge = np.clip((scaling.to_model(sales) - distribution.centre) / scale, -5, 5)
    # Evenly spread, and the same for a value from whichever origin.
    draws = ((ticks + 17 * series)[:, None] + np.arange(truth.shape[1])) * (np.sqrt(5) - 1) / 2 % 1
    drawn = scaling.to_values(distribution.centre - scale * ndtri(ndtr(-edge) * (0.01 + 0.98 * draws)))
    drawn = np.maximum(np.where(distribution.outlook.traits.whole, np.round(drawn), drawn), sales)
    return np.where(lost & (edge > -1), drawn, truth)


def _mapped(function: Callable[[list[np.ndarray]], np.ndarray], parts: Sequence[Record]) -> Record:
    """A record like `parts`, with `function` of their arrays in each array's place."""
    columns = ([getattr(part, field.name) for part in parts] for field in fields(parts[0]))
    mapped: list[Any] = [
        _mapped(function, each) if isinstance(each[0], Errors) else function(each) for each in columns
    ]
    return type(parts[0])(*mapped)
