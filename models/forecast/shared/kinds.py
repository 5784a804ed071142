"""Kinds of series: those that share a value in a key or static column. Each kind has a season of its own."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count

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
    def _numbers(self) -> list[dict[str, int]]:
        numbers = count()
        return [{label: next(numbers) for label in labels} for labels in self.labels]

    def of(self, descriptions: Sequence[Sequence[str]]) -> Ints:
        """(series, columns), with -1 for a value that training gave no kind."""
        kinds = np.full((len(descriptions), len(self.labels)), -1, np.int64)
        for column, numbers in enumerate(self._numbers):
            if numbers:
                kinds[:, column] = [numbers.get(label_key(each[column]), -1) for each in descriptions]
        return kinds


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
