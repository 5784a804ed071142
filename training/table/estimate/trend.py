"""Under --time, tell a trend from shocks that the rows of one moment share and that do not last.

Members fit such shocks through the time feature, and would carry the last one into every later row."""

from dataclasses import replace

import numpy as np

from giveortake.models.arrays import Floats, Ints
from giveortake.training.settings import TableSettings
from giveortake.training.table.committee import OFFSET_ROWS, CrossFitted, fit_committee
from giveortake.training.table.data import Data
from giveortake.training.table.folds import Folds

STRETCHES, FEWEST_STRETCHES = 20, 8
# Errors are shared if the stretches' means vary this many times as much as independent rows would make them.
SHARED = 2.0
# In standard errors, for the correlation of the stretches' means with their order, and with the next one.
CLEAR_TREND = 2.5


def without_passing_shocks(
    crossed: CrossFitted, data: Data, folds: Folds, settings: TableSettings
) -> CrossFitted:
    """`crossed`, or a committee that is blind to the time feature, if that does better on later rows."""
    if data.time_feature < 0 or data.times is None:
        return crossed
    target = crossed.warp.apply(data.target)
    errors = target[crossed.rows] - crossed.centre
    if _may_trend(target, data.times) or not _are_shared(errors, data.times[crossed.rows]):
        return crossed
    # Every stage takes a feature that never varied in training as that constant, whatever a new row has.
    features = data.features.copy()
    features[:, data.time_feature] = 0
    blind = fit_committee(replace(data, features=features), folds, settings, lambda stage, done: None)
    blind_errors = target[blind.rows] - crossed.warp.apply(blind.warp.undo(blind.centre))
    weights = data.weights[crossed.rows]
    return _recentred(blind, data) if weights @ blind_errors**2 < weights @ errors**2 else crossed


def _recentred(blind: CrossFitted, data: Data) -> CrossFitted:
    """The folds' mean error says how later shocks differed from earlier ones. The served members saw them
    all, so later stages must correct only the mean error that those members have."""
    some, committee = data.head(OFFSET_ROWS), blind.committee
    prepared = blind.preparation.apply(some.features)
    inputs = blind.encoder.apply(prepared.matrix)
    centre, _, _ = committee.weighing.apply(committee.outputs(inputs), inputs, prepared.baseline)
    served = np.average(blind.warp.apply(some.target) - centre, weights=some.weights)
    errors = blind.warp.apply(data.target[blind.rows]) - blind.centre
    return replace(blind, centre=blind.centre + np.average(errors, weights=data.weights[blind.rows]) - served)


def _stretch_means(values: Floats, times: Floats) -> tuple[Floats, Ints]:
    """The mean and the row count of each stretch of time. They have about equally many rows."""
    starts = np.quantile(times, np.arange(STRETCHES) / STRETCHES, method="lower")
    stretches = np.searchsorted(np.unique(starts), times, "right") - 1
    counts = np.bincount(stretches)
    return np.bincount(stretches, values) / counts, counts


def _may_trend(target: Floats, times: Floats) -> bool:
    means, _ = _stretch_means(target, times)
    if len(means) < FEWEST_STRETCHES:
        return True
    means, order = means - means.mean(), np.arange(len(means)) - (len(means) - 1) / 2
    size, least = means @ means, CLEAR_TREND / np.sqrt(len(means))
    drifts = abs(means @ order) > least * np.sqrt(size * (order @ order))
    return bool(drifts or means[1:] @ means[:-1] > least * size)


def _are_shared(errors: Floats, times: Floats) -> bool:
    means, counts = _stretch_means(errors, times)
    return bool(np.mean(counts * (means - errors.mean()) ** 2) > SHARED * errors.var())
