"""Fitting the effects of events. One that its occasions do not agree on is shrunk to nothing."""

from dataclasses import dataclass

import numpy as np

from giveortake.models.arrays import Flags, Floats, Ints
from giveortake.models.forecast.base.windows import TINY
from giveortake.models.forecast.shared.events import EventEffects, Family
from giveortake.models.forecast.shared.places import Places
from giveortake.training.forecast.shared.response import sums_by

# The noise of an ordinary day counts as this many occasions, beside an event's own.
PRIOR_OCCASIONS = 2
# However large an effect, this many occasions without it are added, since it may be a fluke.
FLUKES = 0.15


@dataclass(frozen=True)
class Occasions:
    """A family's places. Those of one event on one day are one occasion: series err together."""

    family: Family
    rows: Ints
    occasion: Ints  # of each row
    event: Ints  # of each occasion

    @staticmethod
    def of(family: Family, places: Places, weights: Floats) -> "Occasions":
        rows, count = np.flatnonzero((family.events > 0) & (weights > 0)), len(family.thresholds)
        pairs, occasion = np.unique(places.dates[1][rows] * count + family.events[rows], return_inverse=True)
        return Occasions(family, rows, occasion, pairs % count)

    def effects(
        self,
        residuals: Floats,
        feature: Floats,
        weights: Floats,
        noise: tuple[float, float],
        least_square: float,
    ) -> Floats:
        """Each event's slope on `feature`, by a non-negative garrote. The arrays hold the `rows` alone."""
        count = len(self.family.thresholds)
        terms = (weights * feature * residuals, weights * feature**2, weights)
        pulls, squares, totals = (sums_by(self.occasion, each, len(self.event)) for each in terms)

        def by_event(values: Floats | Flags) -> Floats:
            return sums_by(self.event, values, count)

        occasions, size = by_event(squares > 0), by_event(squares) + TINY
        slopes = by_event(pulls) / size
        own = by_event((pulls - slopes[self.event] * squares) ** 2)
        usual = by_event(squares * (noise[0] * totals + noise[1]))
        variance = (own * occasions + PRIOR_OCCASIONS * usual) / (occasions - 1 + PRIOR_OCCASIONS) / size**2
        kept = np.maximum(1 - self.family.thresholds * variance / (slopes**2 + TINY), 0)
        # One odd day says nothing of that date next year.
        shown = (occasions >= (2 if self.family.source == "date" else 1)) & (
            size >= least_square * by_event(totals)
        )
        return np.where(shown, slopes * kept * occasions / (occasions + FLUKES), 0.0)


def refit_events(
    effects: EventEffects,
    occasions: list[Occasions],
    places: Places,
    residuals: Floats,
    to_rest: Floats,
    weights: Floats,
) -> EventEffects:
    """One pass of backfitting. `residuals` are what is left after the present `effects`."""
    residuals, tables, noise = residuals.copy(), [], _noise(places, residuals, weights)
    # An event that fell on a day like the day of rest cannot show how far it moves a working day.
    least_squares = float(weights @ to_rest**2 / weights.sum()) / 3, 0.0
    for each, table in zip(occasions, effects.tables, strict=True):
        rows, table = each.rows, table.copy()
        events = each.family.events[rows]
        for part, feature in enumerate((to_rest[rows], np.ones(len(rows)))):
            if feature.any():
                partial = residuals[rows] + table[part, events] * feature
                table[part] = each.effects(partial, feature, weights[rows], noise, least_squares[part])
                residuals[rows] = partial - table[part, events] * feature
        tables.append(table)
    return EventEffects(tuple(tables))


def _noise(places: Places, residuals: Floats, weights: Floats) -> tuple[float, float]:
    """The variance that a day's places share, and each place's own."""
    days = places.dates[1]
    totals = np.bincount(days, weights)
    means = np.bincount(days, weights * residuals) / np.maximum(totals, TINY)
    seen = totals > 0
    own = weights @ (residuals - means[days]) ** 2 / max(np.count_nonzero(weights) - seen.sum(), 1)
    shared = np.pi / 2 * np.abs(means[seen]).mean() ** 2 - own / totals[seen].mean()
    return max(float(shared), 0.0), float(own)
