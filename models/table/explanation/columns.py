"""The `why_` and `width_` columns of an explained answer."""

import numpy as np

from giveortake.formats.table import Column
from giveortake.models.arrays import Floats, Ints
from giveortake.models.table.explanation.explainer import Explainer, Function
from giveortake.models.table.schema import Schema

WHY, WIDTH, BASE = "why_", "width_", "base"
# A row with more features than this counts as several.
PLAIN_FEATURES = 64
# Beside a row's largest share, a difference this small is a rounding error.
ROUNDING = 1e-12


def owners(schema: Schema) -> Ints:
    """(features,): the index of the user's column that each feature came from."""
    index = {column.name: at for at, column in enumerate(schema.columns)}
    return np.array([index[feature.column] for feature in schema.features])


def share_names(schema: Schema) -> list[str]:
    """The estimate's base and shares, then the width's. A column named "base" gets a trailing underscore."""
    names = [column.name for column in schema.columns]
    for at, name in enumerate(names):
        if name.lower() == BASE:
            while name.lower() == BASE or name in names:
                name += "_"
            names[at] = name
    return [prefix + name for prefix in (WHY, WIDTH) for name in (BASE, *names)]


class Explanation:
    """An explainer, with what it needs of a schema worked out once."""

    def __init__(self, explainer: Explainer, schema: Schema) -> None:
        self.explainer, self.owners, self.names = explainer, owners(schema), share_names(schema)

    @property
    def row_cost(self) -> int:
        """In plain rows. The limits on those count their cells too, which wide rows must not escape."""
        return self.explainer.cost * max(len(self.owners), PLAIN_FEATURES) // PLAIN_FEATURES

    def columns(self, function: Function, features: Floats, served: Floats) -> dict[str, Column]:
        """`function` gives estimates and widths, and `served` is (2, rows): those that were answered.

        Where they differ, the cause is not among the features, and it goes to the base.
        """
        shares = self.explainer.shares(function, features, self.owners)
        rest = served - np.cumsum(shares, axis=1)[:, -1]
        shares[:, 0] += np.where(np.abs(rest) > ROUNDING * np.abs(shares).max(axis=(0, 1)), rest, 0)
        return dict(zip(self.names, shares.reshape(len(self.names), -1), strict=True))
