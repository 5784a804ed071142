"""Which columns the answers lean on: how far estimates and widths move when one column is shuffled."""

from dataclasses import dataclass

import numpy as np

from giveortake.models.arrays import Floats, Ints
from giveortake.models.table.model import TableModel

MOST_COLUMNS = 60
# A move of this share of the values is only the arithmetic's.
ROUNDING = 1e-12
# Each column is shuffled in as many rows as these budgets allow: rows scored, and cells in them.
ROWS, CELLS, FEWEST_ROWS, MOST_ROWS = 16_000, 4_000_000, 16, 1000


@dataclass(frozen=True)
class Influence:
    """The mean distance that each moves, in the target's units."""

    column: str
    estimate: float
    width: float


def influences(model: TableModel, features: Floats, level: float) -> list[Influence]:
    """Strongest first. `features` are in random order. No true value is used, so training's rows serve."""
    owned: dict[str, list[int]] = {}
    for at, feature in enumerate(model.schema.features):
        owned.setdefault(feature.column, []).append(at)
    if len(owned) > MOST_COLUMNS:
        related = _relatedness(model, features[:MOST_ROWS], level)
        owned = dict(sorted(owned.items(), key=lambda item: -related[item[1]].max())[:MOST_COLUMNS])
    count = min(ROWS, CELLS // features.shape[1]) // len(owned)
    sample = features[: min(max(count, FEWEST_ROWS), MOST_ROWS)]
    before, found = _estimates_and_widths(model, sample, level), []
    for column, places in owned.items():
        shuffled = sample.copy()
        shuffled[:, places] = np.roll(sample[:, places], 1, axis=0)
        moved = np.abs(_estimates_and_widths(model, shuffled, level) - before).mean(axis=1)
        found.append(Influence(column, *np.where(moved > ROUNDING * np.abs(before).max(), moved, 0.0)))
    return sorted(found, key=lambda each: (-each.estimate, -each.width))


def _estimates_and_widths(model: TableModel, features: Floats, level: float) -> Floats:
    """(2, rows)."""
    return model.estimates_and_widths(features, level, model.recommended).T


def _relatedness(model: TableModel, features: Floats, level: float) -> Floats:
    """(features,): the larger of its correlations with the ranks of the estimate and of the width."""
    inputs = features.argsort(axis=0, kind="stable").argsort(axis=0)
    ranks: Ints = _estimates_and_widths(model, features, level).argsort().argsort()
    related: Floats = np.abs((ranks - ranks.mean()) @ inputs).max(axis=0) / (inputs.std(axis=0) + 1e-9)
    return related
