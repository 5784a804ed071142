"""Find rows that were exported more than once. A copy in another fold would make its twin look easy."""

from dataclasses import dataclass

import numpy as np

from giveortake.models.arrays import Flags, Floats, Ints
from giveortake.models.table.fingerprints import hash_rows

# Fewer copies than the first share of the rows barely move the intervals.
HARMLESS, MANY = 0.01, 0.2
# A row that comes more often than this is a usual case, such as a product at its fixed price. Where this
# share of the repeats are of such rows, the table repeats by its nature, and new rows will too.
MOST_REPEATS, USUAL_SHARE = 5, 0.2


@dataclass(frozen=True)
class Copies:
    """Many copies are held out together. A few are part of the data, and will come again, so the members may
    learn from them. Either way, only rows whose twin was not fitted on calibrate."""

    count: int
    groups: Ints | None
    fresh: Flags


def find_copies(features: Floats, target: Floats) -> Copies:
    labels = _label_copies(features, target)
    if labels is None:
        return no_copies(len(target))
    _, members, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    count = len(target) - len(sizes)
    if count > MANY * len(target):
        return Copies(count, members, np.ones(len(target), np.bool_))
    return Copies(count, None, sizes[members] == 1)


def no_copies(rows: int) -> Copies:
    return Copies(0, None, np.ones(rows, np.bool_))


def _label_copies(features: Floats, target: Floats) -> Ints | None:
    """A label that equal rows share. None if they are few, or no more than a discrete table has by chance."""
    rows = hash_rows(features, target)
    repeats = np.unique(rows, return_counts=True)[1] - 1
    usual = repeats[repeats >= MOST_REPEATS].sum()
    if repeats.sum() < HARMLESS * len(rows) or usual > USUAL_SHARE * repeats.sum():
        return None
    equal, alike = _pairs(rows), _pairs(hash_rows(features, np.zeros(len(rows))))
    by_chance = alike * _pairs(target) / len(rows) ** 2
    return rows.astype(np.int64) if equal > min(0.9 * alike, 20 * by_chance) else None


def _pairs(values: np.ndarray) -> float:
    counts = np.unique(values, return_counts=True)[1]
    return float(np.sum(counts * (counts - 1.0)))
