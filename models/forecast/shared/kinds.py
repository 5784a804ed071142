"""Kinds of series: those that share a value in a key or static column. Each kind has a season of its own."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from giveortake.models.arrays import Floats, Ints, Singles
from giveortake.models.bundle.stored import stored
from giveortake.models.inputs.labels import label_key


@stored("series_kinds")
@dataclass(frozen=True)
class Kinds:
    """Kinds are numbered on through the columns: the key's, and then the static ones."""

    labels: tuple[tuple[str, ...], ...]  # for each column

    def __len__(self) -> int:
        return sum(map(len, self.labels))

    @cached_property
    def _numbers(self) -> dict[tuple[int, str], int]:
        pairs = ((column, label) for column, labels in enumerate(self.labels) for label in labels)
        return {pair: number for number, pair in enumerate(pairs)}

    def of(self, descriptions: Sequence[Sequence[str]]) -> Ints:
        """(series, columns), with -1 for a value that training gave no kind."""
        numbers = [
            [self._numbers.get((column, label_key(label)), -1) for column, label in enumerate(each)]
            for each in descriptions
        ]
        return np.array(numbers, np.int64).reshape(len(descriptions), len(self.labels))


@stored("shared_season")
@dataclass(frozen=True)
class SharedSeason:
    period: float
    overall: Floats  # (phases,)
    by_kind: Singles  # (kinds + 1, phases): what each adds; the last row is zero

    def at(self, ticks: Ints, kinds: Ints) -> Floats:
        """`kinds` is (places, columns)."""
        phases = phases_of(ticks, self.period)
        pattern: Floats = self.overall[phases] + self.by_kind[kinds, phases[:, None]].sum(axis=1)
        return pattern


def phases_of(ticks: Ints, period: float) -> Ints:
    return (ticks % period * (int(period) / period)).astype(np.int64)
