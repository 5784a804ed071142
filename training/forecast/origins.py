"""Which origins a backtest forecasts from, and when it refits. Neither depends on any value."""

import numpy as np

from giveortake.models.arrays import Ints
from giveortake.models.forecast.base.forecast import FEW, Base
from giveortake.models.forecast.series.panel import Origins, Panel, spans

# Training's cost is bounded by these, however many series there are and however long.
MOST_ORIGINS, MOST_STEPS, MOST_PLACES = 16_000, 250_000, 3_000_000
# Each series offers its latest origins: this many horizons' worth, or more when series are few.
HORIZONS = 4
MOST_YEARS = 2


def choose_origins(panel: Panel, base: Base, steps_per_year: int, rng: np.random.Generator) -> Origins:
    """`steps_per_year` is 0 where times are plain numbers."""
    width = np.minimum(panel.lengths, base.width).mean() * (1 + min(panel.drivers.shape[1], 8) / 8)
    budget = max(int(min(MOST_ORIGINS, MOST_STEPS / base.horizon, MOST_PLACES / width)), 200)
    least = max(HORIZONS * base.horizon, 24, min(budget // len(panel), 12 * max(base.horizon, base.season)))
    # Errors differ with the time of year, so origins span whole years if enough is left to learn from.
    years = np.clip(panel.lengths // max(3 * steps_per_year, 1), 1, MOST_YEARS) * steps_per_year
    recent = np.maximum(least, np.minimum(years, 0.6 * panel.lengths).astype(np.int64))
    # A season cannot be seen before it has come round, so origins wait for that where the series allows.
    earliest = np.maximum(FEW, np.minimum(base.season + 4, panel.lengths // 2))
    first = np.maximum(earliest, panel.lengths - recent)
    counts = np.maximum(panel.lengths - first, 0)
    origins = Origins(np.repeat(np.arange(len(panel)), counts), spans(first, counts))
    origins = origins[~np.isnan(panel.values[panel.offsets[origins.series] + origins.lengths - 1])]
    return origins[np.sort(rng.permutation(len(origins))[:budget])]


def choose_cutoffs(ticks: Ints, rounds: int) -> Ints:
    """The first tick of each round of origins. They are calendar times, shared by all series."""
    if not len(ticks):
        return ticks
    return np.unique(np.quantile(ticks, np.arange(rounds) / rounds, method="lower")).astype(np.int64)
