"""Drivers that are known only up to the origin. They act with a lag, and their surprises fade."""

from dataclasses import dataclass

import numpy as np

from giveortake.models.arrays import Floats
from giveortake.models.bundle.stored import stored
from giveortake.models.forecast.base.seasons import phase_means
from giveortake.models.forecast.base.windows import known_or_zero, mean


@stored("past_effects")
@dataclass(frozen=True)
class PastEffects:
    slopes: Floats  # (terms, lags), from lag 0
    persistence: Floats  # (terms,): the share of a surprise that is left one step later
    shocks: Floats  # (terms,): the variance of each step's new surprise
    season: int

    def lift(self, drivers: Floats, horizon: int) -> tuple[Floats, Floats]:
        """`drivers` is (origins, width, terms). The lift through the horizon, and each step's variance."""
        count, width, _ = drivers.shape
        lift, variance = np.zeros((count, width + horizon)), np.zeros(horizon)
        for term, slopes in enumerate(self.slopes):
            past = self._surprises(drivers[:, :, term])
            fading = self.persistence[term] ** np.arange(horizon + 1)
            path = np.hstack([past, past[:, -1:] * fading[1:]])
            for lag in np.flatnonzero(slopes[: width + horizon]):
                lift[:, lag:] += slopes[lag] * path[:, : width + horizon - lag]
            variance += self.shocks[term] * np.cumsum(np.convolve(slopes, fading)[:horizon] ** 2)
        return lift, variance

    def _surprises(self, values: Floats) -> Floats:
        """The driver less its mean and its own season, which the series' level and season already hold."""
        values = values - mean(values)
        return known_or_zero(values - phase_means(values, self.season))
