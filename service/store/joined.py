"""Served rows beside their features and true values, as data frames."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from giveortake.formats.table import Table
from giveortake.models.arrays import Floats, Ints
from giveortake.models.correction.evidence import Records
from giveortake.models.inputs.contract import InputColumn
from giveortake.models.inputs.plain import is_plain_number, plain_column
from giveortake.service.store.database import Transaction
from giveortake.service.store.inputs import key_name_of, unpack
from giveortake.service.store.records import RECORD, bundle_id, levels_of
from giveortake.service.store.schema import INPUTS, PENDING
from giveortake.service.store.served_rows import read_pages

# The inputs to read, by name, each with the model's column if it is a feature.
Wanted = Mapping[str, InputColumn | None]
HELD_BYTES = 16 << 20


@dataclass(frozen=True)
class JoinedRows:
    records: Records
    truths: Floats
    inputs: pl.DataFrame
    key_name: str

    def answers(self) -> pl.DataFrame:
        """What was served, under the names that answers use."""
        records = self.records
        bundles, codes = np.unique(records["bundle"], return_inverse=True)
        numbers = ("step", "estimate", "lower", "upper", "cluster", "unfamiliar")
        moments = pl.Series((records["served_at"] * 1e6).astype(np.int64)).cast(pl.Datetime("us", "UTC"))
        return pl.DataFrame(
            {name: np.ascontiguousarray(records[name]) for name in numbers}
            | {"level": levels_of(records), "served_at": moments}
            | {"model_id": pl.Series(list(map(bundle_id, bundles.tolist())), dtype=pl.String).gather(codes)}
        )


def joined_rows(
    transaction: Transaction, pages: Sequence[int], since: float, wanted: Wanted, until: float = math.inf
) -> Iterator[JoinedRows]:
    """The rows of these pages that have an outcome and were served in this span, some at a time."""
    for some in read_pages(transaction, pages):
        if len(places := some.judged(since, until)):
            for inputs, key_name, found in _inputs(transaction, some.positions(places), wanted):
                own = places[found]
                yield JoinedRows(some.records.take(own), some.truths[own], inputs, key_name)


def no_rows(transaction: Transaction, wanted: Wanted) -> JoinedRows:
    """The columns alone. The key is named as in the latest request that was recorded."""
    for table, order in ((PENDING, PENDING.c.id), (INPUTS, INPUTS.c.stop)):
        if latest := transaction.rows(transaction.select(table, "cells").order_by(order.desc()).limit(1)):
            break
    key_name = key_name_of(latest[0][0]) if latest else ""
    return JoinedRows(np.empty(0, RECORD), np.empty(0), _empty_inputs(wanted), key_name)


def _empty_inputs(wanted: Wanted, rows: int = 0) -> pl.DataFrame:
    types = {name: pl.Float64 if is_plain_number(column) else pl.String for name, column in wanted.items()}
    return pl.DataFrame(schema=types).clear(rows)


def _inputs(
    transaction: Transaction, positions: Ints, wanted: Wanted
) -> Iterator[tuple[pl.DataFrame, str, Ints]]:
    """Frames of a bounded size, each with the name of its key column, and which of the positions it has."""
    if not wanted:
        yield pl.DataFrame(), "", np.arange(len(positions))
        return
    frames, found, size = [], [], 0.0
    for key_name, table, rows in _stored_tables(transaction, positions, list(wanted)):
        columns = [plain_column(table, name, wanted[name]) for name in table.columns]
        frames.append(_empty_inputs(wanted, len(rows)).with_columns(columns))
        found.append(rows)
        if (size := size + frames[-1].estimated_size()) > HELD_BYTES:
            yield pl.concat(frames), key_name, np.concatenate(found)
            frames, found, size = [], [], 0.0
    if frames:
        yield pl.concat(frames), key_name, np.concatenate(found)


def _stored_tables(
    transaction: Transaction, positions: Ints, names: list[str]
) -> Iterator[tuple[str, Table, Ints]]:
    """As they were sent. A position whose inputs have been deleted is in none."""
    overlapping = transaction.select(INPUTS, "start", "stop").where(
        INPUTS.c.stop > int(positions[0]), INPUTS.c.start <= int(positions[-1])
    )
    for start, stop in transaction.rows(overlapping.order_by("stop")):
        if np.searchsorted(positions, start) == np.searchsorted(positions, stop):
            continue
        cells, arrow = transaction.rows(
            transaction.select(INPUTS, "cells", "arrow").where(INPUTS.c.stop == stop)
        )[0]
        for key_name, table in unpack(cells, arrow, names):
            if len(rows := np.arange(*np.searchsorted(positions, [start, start + len(table)]))):
                yield key_name, table.take(positions[rows] - start), rows
            start += len(table)
