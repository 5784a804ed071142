"""How far series differ in their response to drivers, by empirical Bayes."""

from dataclasses import replace

import numpy as np

from giveortake.models.forecast.base.effects import PRIOR_VARIANCE, Effects, departures
from giveortake.models.forecast.inputs import own_columns
from giveortake.models.forecast.pipeline import Pipeline
from giveortake.models.forecast.series.history import History
from giveortake.models.forecast.series.panel import Origins

MOST_SERIES, VALUES_NEEDED, PASSES = 200, 10, 10
# How far a series' share of the events' lift may lie from the whole of it, as a variance.
EVENTS_VARIANCE = 0.05


def with_effects(method: Pipeline, history: History, cutoff: int) -> Pipeline:
    """From the values up to the tick `cutoff`."""
    if method.shared is None:
        return method
    panel, prior = (
        history.panel,
        np.array([PRIOR_VARIANCE] * len(own_columns(method.shared)) + [EVENTS_VARIANCE]),
    )
    effects = Effects(np.zeros((2, len(prior))), np.array([prior, prior]))
    base = replace(method.base, effects=effects)
    lengths = np.minimum(panel.lengths, cutoff - panel.first_ticks + 1)
    series = np.flatnonzero(lengths >= VALUES_NEEDED)
    origins = Origins(series, lengths[series])[np.arange(0, len(series), len(series) // MOST_SERIES + 1)]
    if len(origins):
        origins = origins[(~np.isnan(origins.windows(panel, base.width))).sum(axis=1) >= VALUES_NEEDED]
    seen = []
    for inputs in method.inputs(history, np.arange(len(panel)), origins) if len(origins) > 1 else ():
        cleaned = base.clean(inputs.windows, inputs.around)
        seen.append((base.evidence(cleaned, departures(cleaned.windows, inputs.drivers)), cleaned.traits))
    for _ in range(PASSES if seen else 0):
        own, covariance = (
            np.concatenate(part) for part in zip(*(effects.given(*each) for each in seen), strict=True)
        )
        squares = own[:, :, 0] ** 2 + covariance.diagonal(axis1=1, axis2=2)
        variances = (squares.sum(axis=0) + 2 * prior) / (len(squares) + 2)
        effects = replace(effects, variances=np.array([variances, variances]))
    return replace(method, base=replace(base, effects=effects))
