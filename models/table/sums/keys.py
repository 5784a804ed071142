"""Which sum each row belongs to, from batch to batch."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from giveortake.errors import Refusal
from giveortake.formats.table import Column, as_list, quote
from giveortake.models.arrays import Ints
from giveortake.models.inputs.cells import distinct, is_polars


class SumKeys:
    """Sums are numbered as they first appear. Values match exactly, and the empty ones make one sum."""

    def __init__(self) -> None:
        self.first_rows: list[int] = []
        self._rows = 0
        self._numbers: dict[tuple[Any, ...], int] = {}
        self._parts: dict[str, list[Column]] = {}

    def assign(self, columns: Mapping[str, Column], count: int) -> Ints:
        """(count,): the number of each row's sum, for the next batch."""
        combined, found = np.zeros(count, np.int64), []
        for name, column in columns.items():
            values, codes = distinct(column)
            found.append(([_key(name, value) for value in values], codes))
            combined = np.unique(combined * len(values) + codes, return_inverse=True)[1]
        first = np.full(combined.max() + 1, count)
        np.minimum.at(first, combined, np.arange(count))
        rows = np.sort(first)
        parts = [[values[code] for code in codes[rows].tolist()] for values, codes in found]
        numbers, new = np.empty(len(first), np.int64), []
        for row, own, *key in zip(rows.tolist(), combined[rows].tolist(), *parts, strict=True):
            known = len(self._numbers)
            numbers[own] = number = self._numbers.setdefault(tuple(key), known)
            if number == known:
                new.append(row)
        self.first_rows += [self._rows + row for row in new]
        self._rows += count
        if new:
            for name, column in columns.items():
                taken = [column[row] for row in new] if isinstance(column, list) else column[new]
                self._parts.setdefault(name, []).append(taken)
        return numbers[combined]

    def columns(self) -> dict[str, Column]:
        """Each sum's values, as its first row had them."""
        return {name: _joined(parts) for name, parts in self._parts.items()}


def _key(name: str, value: Any) -> Any:
    if isinstance(value, list | dict):
        raise Refusal("bad_value", f"--by needs single values, and {quote(name)} holds {quote(value)}.", name)
    if isinstance(value, bool):
        return (value,)  # True would equal 1
    return None if value != value or value == "" else value


def _joined(parts: list[Column]) -> Column:
    if len(parts) == 1:
        return parts[0]
    if all(is_polars(part) and part.dtype == parts[0].dtype for part in parts):
        import polars as pl

        return pl.concat(parts)
    return [value for part in parts for value in as_list(part)]
