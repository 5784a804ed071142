"""Taking true values: judging what was served, and learning from it."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from giveortake.errors import Notice, Refusal
from giveortake.formats.names import find_column
from giveortake.formats.table import Table, quote
from giveortake.models.arrays import Floats, Ints
from giveortake.models.evaluation.labelled import read_truth
from giveortake.models.table.model import TableModel
from giveortake.service.live.kinds import kind_of
from giveortake.service.live.store import LiveStore
from giveortake.service.registry.loaded_model import LoadedModel
from giveortake.service.store.keys import NO_KEY, Hashes, read_ids
from giveortake.service.store.learning import learn
from giveortake.service.store.matching import Judged, judge, last_of_each
from giveortake.service.store.records import levels_of
from giveortake.service.telemetry.store_metrics import OUTCOMES

# One transaction takes this many outcomes, which holds the lock for well under a second.
OUTCOMES_AT_ONCE = 100_000


@dataclass
class OutcomeCounts:
    """Each row is matched, unmatched or repeated. `corrected` counts the repeated ones with a new value."""

    rows: int
    matched: int = 0
    repeated: int = 0
    corrected: int = 0
    # Whether later answers will differ because of these outcomes.
    changes_answers: bool = False
    notices: list[Notice] = field(default_factory=list)

    @property
    def unmatched(self) -> int:
        return self.rows - self.matched - self.repeated


def take_outcomes(store: LiveStore, loaded: LoadedModel, tables: Iterable[Table], key: str) -> OutcomeCounts:
    """Every row is read before any is stored, so that a bad one refuses the whole request."""
    model, keys, truths = loaded.bundle.model_as(TableModel), [], []
    for table in tables:
        truths.append(_read_truths(model, table))
        keys.append(read_ids(table, find_column(table, key)))
    all_keys, all_truths = np.concatenate(keys), np.concatenate(truths)
    usable = (all_keys != NO_KEY) & ~np.isnan(all_truths)
    counts = OutcomeCounts(
        len(all_keys), notices=_empty_rows(int((~usable).sum()), f"{quote(key)} or {quote(model.target)}")
    )
    all_keys, all_truths = all_keys[usable], all_truths[usable]
    # In the order that they came, which is often that of the pages.
    last = np.sort(last_of_each(all_keys))
    known = []
    for judged in judge_in_parts(store, loaded, counts, OUTCOMES_AT_ONCE, all_keys[last], all_truths[last]):
        counts.matched += int(judged.first.sum())
        counts.corrected += int((judged.changed & ~judged.first).sum())
        known.append(judged.records["key"].copy())
    counts.repeated = int(np.isin(all_keys, np.concatenate([all_keys[:0], *known])).sum()) - counts.matched
    return count_outcomes(loaded, counts)


def judge_in_parts(
    store: LiveStore,
    loaded: LoadedModel,
    counts: OutcomeCounts,
    size: int,
    keys: Hashes,
    truths: Floats,
    may_replace: bool = True,
) -> Iterator[Judged]:
    """Store the outcomes of these distinct keys and learn from them, with `size` in each transaction."""

    def take(rows: Ints) -> Judged:
        with store.database.writing(loaded.name) as transaction:
            judged = judge(transaction, keys[rows], truths[rows], store.cutoff, may_replace)
            if learn(transaction, judged, time.time()):
                transaction.advance("revision")
                counts.changes_answers = True
        _count_coverage(loaded, judged)
        return judged

    for start in range(0, len(keys), size):
        if start:
            store.database.let_others_write()
        yield store.guard.long(partial(take, start + np.argsort(keys[start : start + size])))


def _read_truths(model: TableModel, table: Table) -> Floats:
    if not len(table):
        raise Refusal("no_rows", "There are no rows. Give ids with their true values.")
    for row in table.faults:
        raise table.fault(row)
    return read_truth(model.schema, table)


def _empty_rows(count: int, columns: str) -> list[Notice]:
    return (
        [Notice("rows_dropped", f"Rows with an empty {columns} count as unmatched: {count:,}.")]
        if count
        else []
    )


def _count_coverage(loaded: LoadedModel, judged: Judged) -> None:
    """The alert watches the loaded bundle. Rows that miss together count as the fewer that they are worth."""
    own = judged.take(np.flatnonzero(judged.first & (judged.records["bundle"] == int(loaded.bundle.id, 16))))
    if rows := len(own.truths):
        covered = (own.records["lower"] <= own.truths) & (own.truths <= own.records["upper"])
        by_step, level = np.bincount(own.records["step"]), float(levels_of(own.records).mean())
        effect = kind_of(loaded.bundle).design_effects(by_step, in_full_run=True).coverage
        loaded.meters.count_coverage(rows / effect, int(covered.sum()) / effect, level)


def count_outcomes(loaded: LoadedModel, counts: OutcomeCounts) -> OutcomeCounts:
    for result in ("matched", "unmatched", "repeated"):
        OUTCOMES.labels(loaded.name, result).inc(getattr(counts, result))
    return counts
