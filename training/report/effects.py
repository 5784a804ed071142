"""How one column moves the estimate and the width, with the others as they are (partial dependence)."""

from dataclasses import dataclass

import numpy as np

from giveortake.models.arrays import Floats
from giveortake.models.table.model import TableModel
from giveortake.training.report.values import Values

STEPS = 8
# Each step is tried in as many rows as these budgets allow: rows, and cells in them.
MOST_ROWS, FEWEST_ROWS, CELLS = 200, 16, 40_000


@dataclass(frozen=True)
class Step:
    """The mean answer when every row takes its value of the column from one slice."""

    label: str
    estimate: float
    lower: float
    upper: float

    @property
    def width(self) -> float:
        return self.upper - self.lower


@dataclass(frozen=True)
class Effect:
    name: str
    steps: list[Step]
    left_out: int  # rarer categories


def effect_of(model: TableModel, features: Floats, values: Values, level: float) -> Effect:
    """`features` are in random order, and `values` are of the same rows."""
    codes, labels = values.cut(STEPS)
    tried = np.arange(len(labels))
    if values.labels:
        tried = np.argsort(-np.bincount(codes), kind="stable")[:STEPS]
    places = [at for at, feature in enumerate(model.schema.features) if feature.column == values.source]
    count = min(max(CELLS // features.shape[1], FEWEST_ROWS), MOST_ROWS, len(features))
    # All the features of a column move together, so they are copied from real rows of the slice.
    donors = np.concatenate([np.resize(np.flatnonzero(codes == code), count) for code in tried])
    changed = np.tile(features[:count], (len(tried), 1))
    changed[:, places] = features[donors][:, places]
    answers = np.array(model.estimates_and_bounds(changed, level, model.recommended))
    means = answers.reshape(3, len(tried), count).mean(axis=2)
    steps = [Step(labels[code], *answer) for code, answer in zip(tried, means.T.tolist(), strict=True)]
    if values.labels:
        steps.sort(key=lambda step: step.estimate)
    return Effect(values.name, steps, len(labels) - len(tried))
