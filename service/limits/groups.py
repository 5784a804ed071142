"""Counting a request's series, sums or segments. Each costs far more than a row, so they come first."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from giveortake.formats.names import bind
from giveortake.formats.table import Column, Table, as_list
from giveortake.models.arrays import Ints
from giveortake.models.inputs.cells import is_polars

# Any large odd number mixes the hashes of several columns.
MIXER = 0x5851F42D4C957F2D


@dataclass(frozen=True)
class Groups:
    """Bytes are counted only in files. JSON's own limit bounds its text."""

    count: int
    label_bytes: int  # with each label once
    column_bytes: int  # with each row's label


class GroupCounter:
    """Finds the distinct combinations of some columns, over batches. Spellings of one label count apart."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names, self._bytes = names, 0
        self._parts: list[tuple[Ints, Ints]] = []

    def add(self, table: Table) -> None:
        """A column that is missing is left for the model to report."""
        if not (names := list(bind(table, self._names).values())):
            return
        hashes = sizes = np.zeros(len(table), np.int64)
        for name in names:
            hashes = hashes * MIXER + _hashes(table.columns[name])
        if any(is_polars(table.columns[name]) for name in names):
            from giveortake.service.limits.cell_sizes import row_bytes  # JSON alone never loads polars.

            sizes = row_bytes(table, names)
        self._parts.append(_distinct(hashes, sizes))
        self._bytes += int(sizes.sum())

    def groups(self) -> Groups:
        if not self._parts:
            return Groups(1, 0, 0)
        _, sizes = _distinct(*map(np.concatenate, zip(*self._parts, strict=True)))
        return Groups(len(sizes), int(sizes.sum()), self._bytes)


def _hashes(column: Column) -> Ints:
    if is_polars(column):
        hashes: Ints = column.hash().to_numpy().view(np.int64)
        return hashes
    return np.fromiter(map(hash, map(repr, as_list(column))), np.int64)


def _distinct(hashes: Ints, sizes: Ints) -> tuple[Ints, Ints]:
    order = hashes.argsort()
    first = order[np.append(True, np.diff(hashes[order]) != 0)]
    return hashes[first], sizes[first]
