"""Splitting rows by the values of a column."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from giveortake.errors import Refusal
from giveortake.formats.table import Table, quote
from giveortake.models.arrays import Floats, Ints
from giveortake.models.evaluation.alarm import DesignEffects, Sample, SegmentSamples
from giveortake.models.evaluation.outcomes import Outcomes
from giveortake.models.evaluation.verdict import rounded
from giveortake.models.inputs.labels import read_labels

MOST_SEGMENTS = 10_000
# A column of more fractional numbers than this is a measurement, and is cut into ranges of equal rows.
MOST_NUMBERS, RANGES = 50, 10


@dataclass(frozen=True)
class Segmentation:
    codes: Ints  # (rows,): an index into `values`, or -1 where the value is missing
    values: list[str]

    @classmethod
    def read(cls, table: Table, name: str) -> "Segmentation":
        codes, keys, spellings = read_labels(table, name)
        if (numbers := _as_numbers(keys)) is not None:
            if len(keys) > MOST_SEGMENTS or (len(keys) > MOST_NUMBERS and np.any(numbers % 1)):
                return cls._ranges(np.append(numbers, np.nan)[codes])
            order = np.argsort(numbers)
            return cls(np.append(np.argsort(order), -1)[codes], [spellings[at] for at in order])
        if len(keys) > MOST_SEGMENTS:
            found = f"{quote(name)} has {len(keys):,} different values, and --by takes {MOST_SEGMENTS:,}"
            raise Refusal("too_many_segments", f"{found}. Give a coarser column.", name)
        return cls(codes, spellings)

    @classmethod
    def _ranges(cls, numbers: Floats) -> "Segmentation":
        edges = np.unique(np.nanquantile(numbers, np.linspace(0, 1, RANGES + 1)))
        codes = np.where(np.isnan(numbers), -1, np.searchsorted(edges[1:-1], numbers, "right"))
        for digits in range(3, 18):
            ends = [rounded(edge, digits) for edge in edges]
            if len(set(ends)) == len(ends):
                break
        return cls(codes, [f"{low} to {high}" for low, high in pairwise(ends)])

    def take(self, rows: Ints) -> "Segmentation":
        return Segmentation(self.codes[rows], self.values)

    def __iter__(self) -> Iterator[tuple[str | None, Ints]]:
        """Each value that occurs, with its rows in their order."""
        for rows in rows_by_code(self.codes):
            code = self.codes[rows[0]]
            yield (None if code < 0 else self.values[code]), rows


def rows_by_code(codes: Ints) -> list[Ints]:
    order = np.argsort(codes, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(codes[order])) + 1)


def sample_segments(
    outcomes: Outcomes, level: float, by: Mapping[str, Segmentation], effects: Callable[[Ints], DesignEffects]
) -> SegmentSamples:
    """`effects` gives the design effects of the rows at some indices."""
    return {
        (column, value): Sample.of(outcomes.take(rows), level, effects(rows))
        for column, segmentation in by.items()
        for value, rows in segmentation
    }


def _as_numbers(keys: list[str]) -> Floats | None:
    try:
        numbers = np.array([float(key) for key in keys])
    except ValueError:
        return None
    return numbers if np.isfinite(numbers).all() else None
