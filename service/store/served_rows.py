"""Recording served rows, and reading them back by position."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import sqlalchemy as sql

from giveortake.models.arrays import Floats, Ints
from giveortake.models.correction.evidence import Records
from giveortake.service.store import key_index
from giveortake.service.store.database import Database, Transaction
from giveortake.service.store.inputs import FEW_ROWS
from giveortake.service.store.records import RECORD
from giveortake.service.store.schema import INPUTS, OUTCOMES, PENDING, SERVED

PAGE_ROWS = 1024
# How many pages are in memory at a time.
PAGES_HELD = 128
# Small requests are moved into pages in lots of about this size, each counting for some bytes at least.
LOT_BYTES, LEAST_REQUEST_BYTES = 4 << 20, 4096

# For a small batch. It takes the model, the records and the cells.
ADD_PENDING = PENDING.insert().inline()


class Batch(NamedTuple):
    """Served rows, ready to store. `cells` and `arrow` are from `inputs.pack`."""

    records: bytes
    cells: bytes
    arrow: bytes | None = None

    @property
    def rows(self) -> int:
        return len(self.records) // RECORD.itemsize

    @property
    def is_small(self) -> bool:
        return self.rows <= FEW_ROWS


@dataclass(frozen=True)
class Pages:
    """Some whole pages, end to end. A row without an outcome has NaN, and one past the end is blank."""

    numbers: list[int]
    records: Records
    truths: Floats

    def places(self, positions: Ints) -> Ints:
        """Where these positions, which must be on the pages, are in the arrays."""
        return np.searchsorted(self.numbers, positions // PAGE_ROWS) * PAGE_ROWS + positions % PAGE_ROWS

    def positions(self, places: Ints) -> Ints:
        return np.array(self.numbers, np.int64)[places // PAGE_ROWS] * PAGE_ROWS + places % PAGE_ROWS

    def judged(self, since: float, until: float = math.inf) -> Ints:
        """The places of the rows that have an outcome, and were served in this span."""
        times = self.records["served_at"]
        return np.flatnonzero(~np.isnan(self.truths) & (times >= since) & (times < until))


def record_large(database: Database, model: str, batch: Batch) -> None:
    with database.writing(model) as transaction:
        file_pending(transaction)  # so that positions follow the order served
        _append(transaction, batch)


def file_pending(transaction: Transaction) -> None:
    """Move the small requests that are there now into pages, where their keys can be found."""
    size = sql.func.length(PENDING.c.cells) + sql.func.length(PENDING.c.records)
    if not (waiting := transaction.rows(transaction.select(PENDING, "id").add_columns(size).order_by("id"))):
        return
    ids, sizes = np.array([tuple(row) for row in waiting]).T
    lots = np.cumsum(np.maximum(sizes, LEAST_REQUEST_BYTES)) // LOT_BYTES
    for lot in np.unique(lots):
        chosen = PENDING.c.id.in_(ids[lots == lot].tolist())
        records, cells = zip(
            *transaction.rows(transaction.select(PENDING, "records", "cells").where(chosen).order_by("id")),
            strict=True,
        )
        _append(transaction, Batch(b"".join(records), b"".join(cells)))
        transaction.delete(PENDING, chosen)


def _append(transaction: Transaction, batch: Batch) -> None:
    start, records = transaction.advance("next_position", batch.rows), np.frombuffer(batch.records, RECORD)
    key_index.add(transaction, start, records["key"])
    inputs = {"start": start, "stop": start + batch.rows, "last_at": float(records["served_at"].max())}
    transaction.insert(INPUTS, [inputs | {"cells": batch.cells, "arrow": batch.arrow}])
    page, filled = divmod(start, PAGE_ROWS)
    data, size = memoryview(batch.records), PAGE_ROWS * RECORD.itemsize
    room = size - filled * RECORD.itemsize
    before = (
        transaction.pages(SERVED, [page], "records").get(page, b"")[: size - room].ljust(size - room, b"\0")
    )
    parts: list[bytes | memoryview] = [
        before + data[:room],
        *(data[at : at + size] for at in range(room, len(data), size)),
    ]
    write_pages(transaction, dict(enumerate(parts, page)))


def write_pages(transaction: Transaction, pages: Mapping[int, bytes | memoryview]) -> None:
    """A page of blank rows only is deleted."""
    rows = []
    for page, data in pages.items():
        times = np.frombuffer(data, RECORD)["served_at"]
        if len(times := times[times > 0]):
            span = {"first_at": float(times.min()), "last_at": float(times.max())}
            rows.append({"page": page, **span, "rows": len(times), "records": data})
    transaction.delete(SERVED, SERVED.c.page.in_(list(pages)))
    transaction.insert(SERVED, rows)


def read_pages(transaction: Transaction, numbers: Sequence[int]) -> Iterator[Pages]:
    """These pages, whose numbers rise, some at a time."""
    size, unknown = PAGE_ROWS * RECORD.itemsize, np.full(PAGE_ROWS, np.nan).tobytes()
    for start in range(0, len(numbers), PAGES_HELD):
        some = list(numbers[start : start + PAGES_HELD])
        served, judged = (
            transaction.pages(SERVED, some, "records"),
            transaction.pages(OUTCOMES, some, "truths"),
        )
        records = b"".join(served.get(page, b"").ljust(size, b"\0") for page in some)
        truths = bytearray().join(judged.get(page, unknown) for page in some)
        yield Pages(some, np.frombuffer(records, RECORD), np.frombuffer(truths, "<f8"))


def pages_holding(transaction: Transaction, positions: Ints) -> Iterator[tuple[Pages, slice]]:
    """The pages of these rising positions, and which of the positions each lot of pages holds."""
    for pages in read_pages(transaction, np.unique(positions // PAGE_ROWS).tolist()):
        ends = np.array([pages.numbers[0], pages.numbers[-1] + 1]) * PAGE_ROWS
        yield pages, slice(*np.searchsorted(positions, ends).tolist())


def judged_pages(transaction: Transaction, since: float, until: float = math.inf) -> list[int]:
    """The pages that may have an outcome for a row that was served in this span."""
    statement = transaction.select(OUTCOMES, "page").where(
        OUTCOMES.c.last_at >= since, OUTCOMES.c.first_at < until
    )
    return [page for (page,) in transaction.rows(statement.order_by("page"))]
