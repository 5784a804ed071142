"""What the past of an intermittent series says of its rate of sales and their size."""

from dataclasses import dataclass

import numpy as np

from giveortake.models.arrays import Floats, Ints
from giveortake.models.forecast.base.scaling import Traits
from giveortake.models.forecast.base.windows import known_or_zero

# How much a value weighs against the next one, in rates that look ever less far back.
MEMORIES = (0.997, 0.97, 0.9, 0.7)
# No season or driver rules a sale out: it keeps this share of the series' mean.
LEAST_SHAPE = 0.03
# Sales that are not whole numbers are counted in grains, this many to the mean sale.
GRAINS = 200


@dataclass(frozen=True)
class Demand:
    """Amounts are counts of `grain`. Arrays are (rows, 1) unless they say otherwise."""

    rows: Ints  # (rows,): the origins that this is about
    grain: Floats
    usual: Floats  # (rows, steps): the long-run rate, with the season and the drivers
    hints: Floats  # (rows, steps, features): what may move the mean away from that, as logarithms
    lump: Floats  # the mean size of an order, if orders come at random; 1 for Poisson counts
    dispersion: Floats  # the variance over that of orders of one size
    sales: Floats  # how many steps had any

    @staticmethod
    def of(windows: Floats, past: Floats, coming: Floats, forecast: Floats, traits: Traits) -> "Demand":
        """`past` and `coming` are the shape that seasons and drivers give, and `forecast` is the base's."""
        rows = np.flatnonzero(traits.intermittent[:, 0] > 0)
        known, values = ~np.isnan(windows[rows]), np.maximum(known_or_zero(windows[rows]), 0)
        sales = (values > 0).sum(axis=1, keepdims=True)
        size = np.where(sales > 0, values.sum(axis=1, keepdims=True) / np.maximum(sales, 1), 1.0)
        grain = np.where(traits.whole[rows] & (size < 1e6), 1.0, size / GRAINS)
        values, size, count = values / grain, size / grain, traits.count[rows]
        past, coming = (np.maximum(each[rows] / traits.unit[rows], LEAST_SHAPE) for each in (past, coming))
        past, coming = (np.where(sales > 0, each, 1.0) for each in (past, coming))
        exposure, ages = past * known, np.arange(windows.shape[1])[::-1]

        # Each rate is drawn towards the one before it, as far as one sale would move it.
        rate = (values.sum(axis=1, keepdims=True) + size / 2) / (exposure.sum(axis=1, keepdims=True) + 0.5)
        rates = [rate]
        for memory in MEMORIES:
            weights = (memory**ages)[:, None]
            rates.append((values @ weights + size) / (exposure @ weights + size / rates[-1]))
        fitted, usual = exposure * rate, rate * coming
        lump = _lump(fitted, known.sum(axis=1, keepdims=True) - sales, known, size)
        pearson = ((values - fitted) ** 2).sum(axis=1, keepdims=True) / fitted.sum(axis=1, keepdims=True)

        idle = np.where(sales > 0, np.argmax(values[:, ::-1] > 0, axis=1, keepdims=True), count)
        step = np.log(np.arange(1, forecast.shape[1] + 1))
        recent = [np.log(each / rate) for each in rates[1:]]
        recent.append(np.log(np.clip(forecast[rows] / grain / usual, 0, 10) * 0.8 + 0.2))
        hints = [
            *recent,
            *(each * step / 2 for each in recent),
            np.log(coming),
            np.log1p(idle * sales / count),
            np.log(np.minimum(rate / size, 1)),
            np.where(traits.whole[rows], np.log(lump), 0.0),
            1 / np.sqrt(sales + 1),
            np.ones(1),
        ]
        dispersion = (sales * pearson / lump + 3) / (sales + 3)
        stacked = np.stack([np.broadcast_to(each, usual.shape) for each in hints], axis=2)
        return Demand(rows, grain, usual, stacked, lump, dispersion, sales.astype(np.float64))


def _lump(fitted: Floats, zeros: Ints, known: Floats, size: Floats) -> Floats:
    """The order size at which the `fitted` means give as many zeros as there were, by Newton's method."""
    per_unit = 1 / size
    for _ in range(6):
        empty = np.exp(-per_unit * fitted) * known
        expected = empty.sum(axis=1, keepdims=True) + 1e-9
        slope = (empty * fitted).sum(axis=1, keepdims=True) / expected + 1e-9
        per_unit = np.clip(per_unit + np.log(expected / np.maximum(zeros, 0.5)) / slope, 1 / size, 1)
    return 1 / per_unit
