"""Splitting rows into segments by the values of a column."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from giveortake.errors import Refusal
from giveortake.formats.table import Table, quote
from giveortake.models.arrays import Floats, Ints
from giveortake.models.bundle.stored import stored
from giveortake.models.inputs.cells import MISSING, Unreadable, distinct
from giveortake.models.inputs.labels import MIDNIGHT, YES_NO, label_key, read_labels
from giveortake.models.inputs.numbers import NumberRule

MOST_SEGMENTS = 10_000
# A column with more numbers than this, not all whole, is a measurement. It is cut into ranges of equal rows.
MOST_NUMBERS, RANGES = 50, 10
UNSEEN = -1


@stored("segment_rule")
@dataclass(frozen=True)
class SegmentRule:
    """A segment is one value of the column, or one range of it. The last one is for missing values."""

    column: str
    values: tuple[str | None, ...]  # as they are shown
    keys: tuple[str, ...] = ()  # as they are matched; empty for ranges
    edges: tuple[float, ...] = ()  # between the ranges

    @classmethod
    def of(cls, table: Table, name: str) -> "SegmentRule":
        cells, _ = distinct(table.columns[name])
        numbers = _numbers(table, name) if len(cells) > MOST_NUMBERS else None
        known = np.empty(0) if numbers is None else numbers[~np.isnan(numbers)]
        count = len(np.unique(known))
        if count > MOST_SEGMENTS or (count > MOST_NUMBERS and np.any(known % 1)):
            return cls._ranges(name, known)
        _, keys, spellings = read_labels(table, name)
        if len(keys) > MOST_SEGMENTS:
            found = f"{quote(name)} has {len(keys):,} different values, and the limit is {MOST_SEGMENTS:,}"
            raise Refusal("too_many_segments", f"{found}. Give a coarser column.", name)
        if all(each.endswith(MIDNIGHT) for each in spellings):
            spellings = [each.removesuffix(MIDNIGHT) for each in spellings]
        order = sorted(range(len(keys)), key=lambda at: _numeric_order(keys[at]))
        return cls(name, (*(spellings[at] for at in order), None), tuple(keys[at] for at in order))

    @classmethod
    def _ranges(cls, name: str, numbers: Floats) -> "SegmentRule":
        edges = np.unique(np.quantile(numbers, np.linspace(0, 1, RANGES + 1), method="nearest")).tolist()
        for digits in range(3, 18):
            ends = [f"{float(f'{edge:.{digits}g}'):.15g}" for edge in edges]
            if len(set(ends)) == len(ends):
                break
        return cls(
            name, (*(f"{low} to {high}" for low, high in pairwise(ends)), None), (), tuple(edges[1:-1])
        )

    def read(self, table: Table, name: str) -> Ints:
        """Each row's index into `values`, or `UNSEEN`. `name` is the table's spelling of the column."""
        missing = len(self.values) - 1
        if missing and not self.keys:
            numbers = NumberRule().read(table, name, {})
            return np.where(np.isnan(numbers), missing, np.searchsorted(self.edges, numbers, "right"))
        cells, rows = distinct(table.columns[name])
        return np.array([self._code(cell) for cell in cells], np.int64)[rows]

    def _code(self, cell: object) -> int:
        try:
            return self._codes.get(label_key(cell), UNSEEN)
        except Unreadable:
            return UNSEEN

    @cached_property
    def _codes(self) -> dict[str, int]:
        codes = {key: at for at, key in enumerate(self.keys)}
        if all(key in YES_NO for key in codes):
            # A column that said "yes" in a file may say true in JSON.
            meanings = {YES_NO[key]: at for key, at in codes.items()}
            codes = {key: meanings[value] for key, value in YES_NO.items() if value in meanings} | codes
        return dict.fromkeys(MISSING, len(self.keys)) | codes


def rows_by_code(codes: Ints) -> list[Ints]:
    """The indices of the rows with each code that occurs, by rising code."""
    order = np.argsort(codes, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(codes[order])) + 1)


def _numbers(table: Table, name: str) -> Floats | None:
    try:
        return NumberRule().read(table, name)
    except Refusal:
        return None


def _numeric_order(key: str) -> float:
    """Numbers sort by size, ahead of the other labels."""
    try:
        return float(key)
    except ValueError:
        return math.inf
