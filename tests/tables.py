"""Made-up tables whose true distribution is known, and short ways to train and ask."""

import numpy as np

from giveortake.formats.table import Table
from giveortake.models.query import Query
from giveortake.training.table.train import TableSettings, train_table


def noisy_wave(rng, rows):
    """The noise is ten times larger at one end of x than at the other."""
    x = rng.uniform(0, 1, rows)
    return {
        "x": x,
        "z": rng.normal(size=rows),
        "y": np.sin(5 * x) + (0.05 + 0.5 * x**2) * rng.normal(size=rows),
    }


def train(columns, effort="fast", **settings):
    return train_table(Table(columns), TableSettings("y", effort, **settings))


def ask(bundle, columns, **query):
    return bundle.model.predict(Table(columns), Query(**query)).columns


def bounds(answer, method=None):
    return (answer[f"{method}_{end}" if method else end] for end in ("lower", "upper"))


def coverage(answer, truth, method=None):
    lower, upper = bounds(answer, method)
    return np.mean((lower <= truth) & (truth <= upper))
