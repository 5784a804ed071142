"""What is known around each origin besides the series' own values."""

from dataclasses import dataclass

import numpy as np

from giveortake.models.arrays import Flags, Floats, Singles
from giveortake.models.forecast.base.lags import LagTrees
from giveortake.models.forecast.base.windows import known_or_zero, mean, moving_mean, where_known

# The prior variance of how strongly a series follows the season of its kind.
STRENGTH_VARIANCE = 0.15
# Departures from a season come in runs, so this many values count as one.
VALUES_AS_ONE = 4


@dataclass(frozen=True)
class Surroundings:
    """Arrays are (origins, width + horizon) unless they say otherwise. Lifts are on the additive scale."""

    lift: Floats  # what the calendar and the drivers do to series like this one
    variance: Floats  # (steps,): of the lift that is not known yet
    seasons: list[Floats]  # the pattern of the series' kind, for each period; or none
    closed: Flags
    sold_out: Flags  # (origins, width): demand was at least the value
    risks: list[Floats]  # each (origins, steps): features for the size of the error
    described: Singles  # (origins, steps, inputs): the calendar and the drivers, for the `lags`
    lags: LagTrees | None

    @property
    def coming_lift(self) -> Floats:
        """(origins, steps): above the mean lift of the past."""
        width = self.sold_out.shape[1]
        return self.lift[:, width:] - mean(self.lift[:, :width])

    def lift_with_seasons(self, response: Floats, periods: tuple[float, ...]) -> Floats:
        """Each shared season counts as strongly as the `response` shows it, and in full where it cannot."""
        width, lift = response.shape[1], self.lift
        for period, season in zip(periods, self.seasons, strict=False):
            own, shared = (
                _swings(where_known(each, response), int(period))
                for each in (response - lift[:, :width], season[:, :width])
            )
            count = (~np.isnan(response)).sum(axis=1, keepdims=True)
            noise = VALUES_AS_ONE * (((own - shared) ** 2).sum(axis=1, keepdims=True) + 0.03) / (count + 3)
            agreement, size = ((each * shared).sum(axis=1, keepdims=True) / noise for each in (own, shared))
            strength = (agreement + 1 / STRENGTH_VARIANCE) / (size + 1 / STRENGTH_VARIANCE)
            lift = lift + np.clip(strength, 0, 2) * season
        return lift - mean(where_known(lift[:, :width], response))


def _swings(windows: Floats, span: int) -> Floats:
    return known_or_zero(windows - moving_mean(np.ascontiguousarray(windows), span))
