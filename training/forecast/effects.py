"""What drivers do across series, by empirical Bayes."""

from dataclasses import replace

import numpy as np

from giveortake.models.forecast.base.effects import VAGUE, Effects, Evidence, departures
from giveortake.models.forecast.base.forecast import Base
from giveortake.models.forecast.base.scaling import Traits
from giveortake.models.forecast.series.panel import Origins, Panel

MOST_SERIES, VALUES_NEEDED, PASSES = 300, 10, 10


def with_effects(base: Base, panel: Panel, cutoff: int) -> Base:
    """From the values up to the tick `cutoff`."""
    terms, lengths = panel.drivers.shape[1], np.minimum(panel.lengths, cutoff - panel.first_ticks + 1)
    series = np.flatnonzero(lengths >= VALUES_NEEDED)
    if not terms or not len(series):
        return base
    series = series[:: len(series) // MOST_SERIES + 1]
    origins, seen = Origins(series, lengths[series]), []
    for batch in origins.batches(base.width, 0, terms):
        windows, drivers = origins[batch].inputs(panel, base.width, 0)
        enough = (~np.isnan(windows)).sum(axis=1) >= VALUES_NEEDED
        if enough.any():
            windows, traits = windows[enough], Traits.of(windows[enough], base.linear)
            seen.append(
                (Evidence.of(windows, departures(windows, drivers[enough]), traits, base.periods), traits)
            )
    effects = Effects.unknown(terms)
    for _ in range(PASSES * bool(seen)):
        own, covariance = (
            np.concatenate(part) for part in zip(*(effects.given(*each) for each in seen), strict=True)
        )
        curved = np.concatenate([traits.curved[:, 0] for _, traits in seen])
        # The other kind of series counts a little, for a kind that training has not met.
        weights = np.where(curved == np.array([[False], [True]]), 1.0, 1 / len(curved))
        total = weights.sum(axis=1, keepdims=True) + 1
        means = weights @ own[:, :, 0] / total
        squares = (own[:, :, 0] - means[:, None]) ** 2 + covariance.diagonal(axis1=1, axis2=2)
        effects = Effects(means, ((weights[:, :, None] * squares).sum(axis=1) + VAGUE) / total)
    return replace(base, effects=effects)
