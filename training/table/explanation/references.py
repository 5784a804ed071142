"""Made-up rows that stand for the training data in explanations. None is a training row."""

import numpy as np

from giveortake.models.arrays import Floats, Ints
from giveortake.models.table.schema import Feature

# A reference is the centre of at least this many rows.
NEIGHBOURS = 5
STRENGTH_BINS = 8
# Neighbours are found by the features that matter most.
MOST_COORDINATES = 32


def in_order(features: Floats, described: tuple[Feature, ...], estimates: Floats) -> Ints:
    """(rows, features): the rows from each feature's lowest value to its highest, with gaps last.

    Categories go by their mean estimate, so that neighbours in the order have like effects.
    """
    keys = features.copy()
    for at, feature in enumerate(described):
        if feature.levels:
            codes = np.unique(features[:, at], return_inverse=True)[1]
            keys[:, at] = (np.bincount(codes, estimates) / np.bincount(codes))[codes]
    return np.argsort(keys, axis=0, kind="stable")


def strengths(order: Ints, answers: Floats) -> Floats:
    """(features,): how much of the answers' variance lies between the bins of each feature."""
    standard = (answers - answers.mean(axis=0)) / np.maximum(answers.std(axis=0), 1e-300)
    between = np.zeros((order.shape[1], answers.shape[1]))
    for rows in np.array_split(order, min(STRENGTH_BINS, len(order))):
        between += standard[rows].sum(axis=0) ** 2 / (len(rows) * len(order))
    found: Floats = between.max(axis=1)
    return found


def make_references(features: Floats, order: Ints, strength: Floats, estimates: Floats, count: int) -> Floats:
    """(count, features), for `count` up to a fifth of the rows.

    The centres of small clusters show which values go together, but are less spread out than rows. So only
    their ranks are kept, and each feature's values are its evenly spaced quantiles.
    """
    ranks = np.empty(order.shape, np.float32)
    np.put_along_axis(ranks, order, np.linspace(0, 1, len(order), dtype=np.float32)[:, None], axis=0)
    main = np.argsort(-strength, kind="stable")[:MOST_COORDINATES]
    places = ranks[:, main] * np.sqrt(strength[main])
    seeds = np.argsort(estimates, kind="stable")[evenly_spaced(len(order), count)]
    nearest = [
        np.square(places - places[seed]).sum(axis=1).argsort(kind="stable")[:NEIGHBOURS] for seed in seeds
    ]
    centres = ranks[np.array(nearest)].mean(axis=1)
    positions = centres.argsort(axis=0, kind="stable").argsort(axis=0, kind="stable")
    return np.take_along_axis(
        _quantiles(np.take_along_axis(features, order, axis=0), count), positions, axis=0
    )


def _quantiles(ordered: Floats, count: int) -> Floats:
    """A value for each of `count` equal slices of the rows: its mean, or its median if the values are whole
    numbers, which may be codes."""
    medians = ordered[evenly_spaced(len(ordered), count)]
    means = np.array([part.mean(axis=0) for part in np.array_split(ordered, count)])
    are_whole = ((ordered == np.round(ordered)) | np.isnan(ordered)).all(axis=0)
    return np.where(are_whole | np.isnan(means), medians, means)


def evenly_spaced(rows: int, count: int) -> Ints:
    """The middles of `count` equal slices of the rows."""
    return ((np.arange(count) + 0.5) * rows / count).astype(np.int64)
