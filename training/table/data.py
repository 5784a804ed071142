"""The training rows as arrays, with what every stage needs to know of them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from giveortake.models.arrays import Floats, Ints
from giveortake.models.inputs.columns import DateColumn
from giveortake.models.inputs.dates import DAY
from giveortake.models.inputs.text import TextColumn
from giveortake.models.table.schema import Schema
from giveortake.training.table.effects.parts import Parts, make_parts

RANKED_ROWS = 10_000
# The weight of a row that nothing came before, beside one whose inputs are informed as a new row's will be.
UNINFORMED = 0.05


@dataclass(frozen=True)
class Data:
    """In random order. With an exposure, the target is a rate, and the weights include the exposure."""

    schema: Schema
    features: Floats
    kept: Ints  # the features that the encoder takes: not the term slots, nor the exposure
    target: Floats
    weights: Floats  # 1 on average
    groups: Ints | None
    times: Floats | None
    time_feature: int  # or -1

    def take(self, rows: Ints | slice) -> "Data":
        groups = None if self.groups is None else self.groups[rows]
        times = None if self.times is None else self.times[rows]
        weights = self.weights[rows] / self.weights[rows].mean()
        return Data(
            self.schema,
            self.features[rows],
            self.kept,
            self.target[rows],
            weights,
            groups,
            times,
            self.time_feature,
        )

    def head(self, rows: int) -> "Data":
        return self if rows >= len(self.target) else self.take(slice(rows))

    @cached_property
    def levels(self) -> Ints:
        """Of the kept features: 0 for a number."""
        return np.array([self.schema.features[j].levels for j in self.kept], np.int64)

    @cached_property
    def parts(self) -> Parts:
        return make_parts(len(self.target), self.groups, self.times)

    @cached_property
    def informed(self) -> Floats:
        return np.where(self.parts.sees.sum(0)[self.parts.labels] > 0, 1.0, UNINFORMED)

    @cached_property
    def text_columns(self) -> list[TextColumn]:
        return [column for column in self.schema.columns if isinstance(column, TextColumn)]

    @cached_property
    def date_features(self) -> dict[int, float]:
        """The feature that counts each date's days, and the time of day from which it counts."""
        dates = [column for column in self.schema.columns if isinstance(column, DateColumn)]
        return {self.schema.first_features[date.name]: date.first % DAY / DAY for date in dates}

    @cached_property
    def target_ranks(self) -> Floats:
        """Centred, with ties alike."""
        ranks = np.searchsorted(np.sort(self.target), self.target).astype(np.float64)
        centred: Floats = ranks - ranks.mean()
        return centred

    def relatedness(self, numbers: Ints) -> Floats:
        """How strongly each of these features, by its ranks, goes with the target."""
        values = self.features[:RANKED_ROWS, numbers]
        ranks = np.argsort(np.argsort(values, axis=0, kind="stable"), axis=0) - (len(values) - 1) / 2
        strength: Floats = np.abs(self.target_ranks[:RANKED_ROWS] @ ranks)
        return strength
