"""From a schema's features to the same with what is known of their ids, words and places."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from giveortake.models.arrays import Floats, Ints, Singles
from giveortake.models.bundle.stored import stored
from giveortake.models.hashes import Indices
from giveortake.models.jit import kernel
from giveortake.models.table.effects.design import Design, Entries
from giveortake.models.table.effects.neighbours import CORRECTIONS, OUTPUTS, Neighbours

# What each column of the design adds to: the target, the size of its error, and how much is known.
MEAN, SPREAD, EVIDENCE = range(3)
# Each level's low, middle and high target.
QUANTILES = (0.08, 0.5, 0.92)


@stored("level_quantiles")
@dataclass(frozen=True)
class LevelQuantiles:
    key: int
    first_level: int
    values: Singles  # (levels, 3), warped: NaN for a level without rows

    def offsets(self, levels: Indices, additive: Floats) -> Floats:
        """(rows, 3): how far each quantile lies from the additive model's prediction; 0 if unknown."""
        found = self.values[np.maximum(levels - self.first_level, 0)] - additive[:, None]
        found[(levels < 0) | np.isnan(found[:, 0])] = 0
        return found


@stored("effects")
@dataclass(frozen=True)
class Effects:
    """A ridge regression on the design, which is a model of crossed random effects, and local corrections.

    The derived columns are: the baseline, from which the members go on; the additive model's prediction and
    spread; the three sums of each reported part of the design; the level quantiles; the neighbours' outputs;
    and whether each marked term is present."""

    design: Design
    coefficients: Singles  # (design columns, 3)
    intercepts: Floats  # (2,)
    parts: Ints  # (places,): the reported part that each adds to, or -1
    marked: Ints  # design columns
    quantiles: tuple[LevelQuantiles, ...]
    neighbours: tuple[Neighbours, ...]
    blend: Floats  # the baseline's intercept, and its weight on each of `blended`

    def __post_init__(self) -> None:
        if self.coefficients.shape != (self.design.width, 3) or len(self.parts) != self.design.places:
            raise ValueError("The effects do not fit their design.")

    @cached_property
    def _marks(self) -> Indices:
        marks = np.full(self.design.width, -1, np.int32)
        marks[self.marked] = np.arange(len(self.marked))
        return marks

    @cached_property
    def _first_quantile(self) -> int:
        return 3 + 3 * (int(self.parts.max(initial=-1)) + 1)

    @cached_property
    def _first_neighbour(self) -> int:
        return self._first_quantile + len(QUANTILES) * len(self.quantiles)

    @cached_property
    def width(self) -> int:
        return self._first_neighbour + OUTPUTS * len(self.neighbours) + len(self.marked)

    @cached_property
    def blended(self) -> Ints:
        """The derived columns that make up the baseline: the additive prediction and its corrections."""
        medians = self._first_quantile + 1 + len(QUANTILES) * np.arange(len(self.quantiles))
        starts = self._first_neighbour + OUTPUTS * np.arange(len(self.neighbours))
        return np.concatenate([[1], medians, (starts[:, None] + np.arange(CORRECTIONS)).ravel()])

    def anchors(self, derived: Floats) -> Floats:
        """(rows, anchors): values, on the warped scale, at which the target often lies exactly."""
        return derived[:, 1:2] + derived[:, self._first_quantile : self._first_neighbour]

    def derive(self, features: Floats) -> Floats:
        """(rows, width)."""
        derived = self.unblended(features, self.design.entries(features))
        derived[:, 0] = self.baseline(derived)
        return derived

    def unblended(self, features: Floats, entries: Entries) -> Floats:
        """The derived columns with no baseline yet, from the design's entries for these features."""
        first_mark = self.width - len(self.marked)
        out = _add_up(
            entries.columns, entries.values, self.coefficients, self.intercepts, self.parts, self._marks,
            first_mark, self.width,
        )  # fmt: skip
        additive, at = out[:, 1], self._first_quantile
        for each in self.quantiles:
            out[:, at : at + len(QUANTILES)] = each.offsets(entries.columns[:, each.key], additive)
            at += len(QUANTILES)
        for near in self.neighbours:
            levels, positions = entries.columns[:, near.key], features[:, near.feature]
            out[:, at : at + OUTPUTS] = near.describe(levels, positions, additive)
            at += OUTPUTS
        return out

    def baseline(self, derived: Floats) -> Floats:
        values: Floats = self.blend[0] + (derived[:, self.blended] * self.blend[1:]).sum(1)
        return values


@kernel
def _add_up(
    columns: Indices,
    values: Singles,
    coefficients: Singles,
    intercepts: Floats,
    parts: Ints,
    marks: Indices,
    first_mark: int,
    width: int,
) -> Floats:
    out = np.zeros((len(columns), width))
    for row in range(len(columns)):
        mean, spread = intercepts[MEAN], intercepts[SPREAD]
        for place in range(columns.shape[1]):
            column, value = columns[row, place], values[row, place]
            if column < 0:
                continue
            mean += value * coefficients[column, MEAN]
            spread += value * coefficients[column, SPREAD]
            if parts[place] >= 0:
                for k in range(3):
                    out[row, 3 + 3 * parts[place] + k] += value * coefficients[column, k]
            if marks[column] >= 0:
                out[row, first_mark + marks[column]] = 1
        out[row, 1], out[row, 2] = mean, spread
    return out
