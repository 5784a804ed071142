"""Forecasts from past origins, beside what then happened."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace

import numpy as np

from giveortake.errors import Notice
from giveortake.models.arrays import Flags, Floats, Ints
from giveortake.models.forecast.base.forecast import FEW, Base
from giveortake.models.forecast.base.windows import mean, seasonal_naive
from giveortake.models.forecast.distribution import Distribution
from giveortake.models.forecast.mean_distribution import MeanDistribution
from giveortake.models.forecast.series.panel import Origins, Panel, spans

# Later values are judged from every origin up to this many, and past it from two origins per horizon.
ORIGINS_AT_LEAST = 3000


@dataclass(frozen=True)
class HeldOutForecasts:
    """One entry per series, origin and step with a true value."""

    series: Ints
    origin: Ints  # the tick of the last value seen
    step: Ints
    truth: Floats
    estimate: Floats
    lower: Floats
    upper: Floats
    naive: Floats  # the seasonal naive forecast
    naive_error: Floats  # its mean absolute error in the past, which is the unit of MASE
    median: Floats
    warnings: list[Notice] = field(default_factory=list)

    @staticmethod
    def of(
        panel: Panel, origins: Origins, truth: Floats, distribution: Distribution, level: float, base: Base
    ) -> "HeldOutForecasts":
        season, windows = base.season, origins.windows(panel, base.width)
        cells = rows, steps = np.nonzero(~np.isnan(truth))
        lower, upper = distribution.bounds(level)
        median = (
            distribution.quantile(0.5)
            if isinstance(distribution, MeanDistribution)
            else distribution.estimate
        )
        return HeldOutForecasts(
            origins.series[rows],
            origins.ticks(panel)[rows],
            steps + 1,
            truth[cells],
            distribution.estimate[cells],
            lower[cells],
            upper[cells],
            seasonal_naive(windows, season, base.horizon)[cells],
            mean(np.abs(windows[:, season:] - windows[:, :-season]))[rows, 0],
            median[cells],
        )

    def take(self, which: Flags) -> "HeldOutForecasts":
        names = [each.name for each in fields(self) if each.name != "warnings"]
        return replace(self, **{name: getattr(self, name)[which] for name in names})

    @staticmethod
    def join(parts: Sequence["HeldOutForecasts"], warnings: Sequence[Notice] = ()) -> "HeldOutForecasts":
        """In the order of series, origin and step."""
        names = [each.name for each in fields(HeldOutForecasts) if each.name != "warnings"]
        arrays = {name: np.concatenate([getattr(part, name) for part in parts]) for name in names}
        order = np.lexsort([arrays[name] for name in ("step", "origin", "series")])
        return HeldOutForecasts(
            **{name: array[order] for name, array in arrays.items()}, warnings=list(warnings)
        )


def later_origins(panel: Panel, seen_until: Ints, horizon: int) -> Origins:
    """Origins that roll through the values after the ticks `seen_until`, each with a value to judge."""
    first = np.maximum(seen_until - panel.first_ticks + 1, np.minimum(FEW, panel.lengths - 1).clip(1))
    counts = np.maximum(panel.lengths - first, 0)
    origins = Origins(np.repeat(np.arange(len(panel)), counts), spans(first, counts))
    at = panel.offsets[origins.series] + origins.lengths
    known = np.append(0, np.cumsum(~np.isnan(panel.values)))
    ahead = known[np.minimum(at + horizon, panel.offsets[origins.series + 1])] - known[at]
    origins = origins[~np.isnan(panel.values[at - 1]) & (ahead > 0)]
    stride = min(1 + len(origins) // ORIGINS_AT_LEAST, horizon // 2 + 1)
    return origins[(np.arange(len(origins)) - np.searchsorted(origins.series, origins.series)) % stride == 0]
