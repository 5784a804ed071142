"""Answering one request with a store: correcting its rows, and recording them once all are answered."""

import time
from collections.abc import Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING

import msgspec
import numpy as np

from giveortake.errors import Notice, Refusal
from giveortake.formats.names import bind, find_column
from giveortake.formats.table import Table, quote
from giveortake.models.correction.serving import Served, served_answers
from giveortake.models.query import Answer, Query
from giveortake.service.http.options import Options
from giveortake.service.http.spool import Spool, SpoolSpace
from giveortake.service.registry.loaded_model import LoadedModel
from giveortake.service.store import inputs
from giveortake.service.store.database import StoreFailure
from giveortake.service.store.keys import NO_KEY, Hashes, hash_labels, read_ids
from giveortake.service.store.quick import Values
from giveortake.service.store.records import blank, records_of
from giveortake.service.store.served_rows import ADD_PENDING, Batch, record_large
from giveortake.service.telemetry.store_metrics import RECORDED, UNRECORDED

if TYPE_CHECKING:
    from giveortake.service.live.store import LiveStore

# A forecast is recorded this many rows at a time, so that each transaction is brief.
MOST_ROWS = 1 << 17
HELD_BYTES = 32 << 20


class LiveAnswers:
    """A table's rows are recorded if they have an `id`, and a forecast unless `record` is off."""

    def __init__(self, store: "LiveStore", loaded: LoadedModel, options: Options, space: SpoolSpace) -> None:
        self._store, self._name, self._space, self._key = store, loaded.name, space, options.id
        self._sums = options.query.sum or bool(options.query.by)
        if self._sums and self._key is not None:
            raise Refusal("bad_option", 'A sum has no key to record. Leave "id" out.')
        self._has_failed = False
        self.notices: list[Notice] = []
        try:
            self.state = store.state(loaded)
        except StoreFailure as failure:
            self.state = store.known_state(loaded)
            self._warn_of(failure, "so this answer may not reflect the latest outcomes")
        is_wanted = options.record if self.state.kind.has_history else self._key is not None
        self._records, self.applied = is_wanted and not self._sums, self.state.applied
        self.notices += self.state.history_notices

    def answers(self, tables: Iterable[Table | None], query: Query) -> Iterator[Answer]:
        """Nothing is recorded unless the last answer is taken, so a refused request leaves no row."""
        waiting, now = _Waiting(self._space), time.time()
        try:
            for table in tables:
                for served in self._served(table, query):
                    if self._records:
                        for batch in self._batches(table, served, query, now):
                            waiting.add(batch)
                    yield served.answer
            for batch in waiting:
                self._record(batch)
        finally:
            waiting.close()

    def _served(self, table: Table | None, query: Query) -> Iterable[Served]:
        state = self.state
        if self._sums and state.correction:
            from giveortake.models.correction.sums import corrected_sums  # Only sums need it.

            return map(Served, corrected_sums(state.model, table, query, state.correction, state.limits))
        if state.adapts and (self._records or self.applied):
            return served_answers(state.model, table, query, state.correction, state.limits)
        return map(Served, state.model.answers(table, query))

    def _batches(self, table: Table | None, served: Served, query: Query, now: float) -> Iterator[Batch]:
        bundle, names = self.state.bundle, self.state.columns
        if self._key is None or table is None:
            labels = {name: served.answer.columns[name] for name in names}
            records = records_of(served, hash_labels(list(labels.values())), bundle.id, now)
            for start in range(0, len(records), MOST_ROWS):
                part = Table({name: cells[start : start + MOST_ROWS] for name, cells in labels.items()})
                yield Batch(
                    records[start : start + MOST_ROWS].tobytes(), *inputs.pack(part.columns, "", part)
                )
            return
        key = find_column(table, self._key)
        keys = read_ids(table, key)
        records = records_of(served, keys, bundle.id, now)
        if not keys.all():
            self._check_empty_ids(table, key, keys, query)
            blank(records, keys == NO_KEY)
        if len(keys) > 1:
            self._check_repeated_ids(key, keys)
        given = {name: name for name in names} if table.columns.keys() >= set(names) else bind(table, names)
        columns = {inputs.KEY: table.columns[key]} | {
            name: table.columns[each] for name, each in given.items()
        }
        yield Batch(records.tobytes(), *inputs.pack(columns, key, table))

    def _check_empty_ids(self, table: Table, key: str, keys: Hashes, query: Query) -> None:
        row = int(keys.argmin())
        if query.on_error != "flag":
            reason = "the id is empty. To answer such rows without recording them, pass --on-error flag."
            raise table.refusal("bad_id", key, row, reason)
        message = f"Rows with an empty {quote(key)} were not recorded, first {table.place(row)}."
        self.notices.append(Notice("empty_id", message, key))

    def _check_repeated_ids(self, key: str, keys: Hashes) -> None:
        ordered = np.sort(keys)
        if ((ordered[1:] == ordered[:-1]) & (ordered[1:] != NO_KEY)).any():
            message = f"Some rows share one {quote(key)}. An outcome judges only the last of them."
            self.notices.append(Notice("repeated_id", message, key))

    def _record(self, batch: Batch) -> None:
        store = self._store
        if not self._has_failed:
            try:
                if batch.is_small:
                    values: Values = {"model": self._name, "records": batch.records, "cells": batch.cells}
                    store.guard.statement(ADD_PENDING, values)
                else:
                    store.guard.long(partial(record_large, store.database, self._name, batch))
            except StoreFailure as failure:
                self._has_failed = True
                self.notices = [each for each in self.notices if each.code != failure.code]
                self._warn_of(failure, "so these rows may not be recorded, nor reflect the latest outcomes")
        (UNRECORDED if self._has_failed else RECORDED).labels(self._name).inc(batch.rows)
        store.unfiled.add(self._name)

    def _warn_of(self, failure: StoreFailure, consequence: str) -> None:
        self.notices.append(Notice(failure.code, f"The store {failure.state}, {consequence}."))


class _Waiting:
    """Batches until their request is answered. Those of a large one wait in a spool, so memory stays flat."""

    def __init__(self, space: SpoolSpace) -> None:
        self._space, self._sizes, self._held = space, list[int](), list[Batch]()
        self._spool: Spool | None = None

    def add(self, batch: Batch) -> None:
        if sum(len(part or b"") for each in self._held for part in each) > HELD_BYTES:
            self._spool = self._spool or Spool(self._space)
            self._sizes += [self._spool.write(msgspec.msgpack.encode(each)) for each in self._held]
            self._held.clear()
        self._held.append(batch)

    def __iter__(self) -> Iterator[Batch]:
        if self._spool is not None:
            self._spool.file.seek(0)
            for size in self._sizes:
                yield msgspec.msgpack.decode(self._spool.file.read(size), type=Batch)
        yield from self._held

    def close(self) -> None:
        if self._spool is not None:
            self._spool.close()
