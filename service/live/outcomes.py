"""Taking true values: judging what was served, learning from it, and extending a forecaster's history."""

import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from giveortake.errors import Notice, Refusal
from giveortake.formats.names import find_column
from giveortake.formats.table import Table, quote
from giveortake.models.arrays import Floats
from giveortake.models.forecast.model import Forecaster
from giveortake.models.table.model import TableModel
from giveortake.models.table.schema import LARGEST
from giveortake.service.live.bundles import held_out_design_effect
from giveortake.service.live.store import LiveStore
from giveortake.service.registry.loaded_model import LoadedModel
from giveortake.service.store.database import Shelf
from giveortake.service.store.keys import NO_KEY, Hashes, read_ids
from giveortake.service.store.learning import learn
from giveortake.service.store.matching import Judged, judge, last_of_each
from giveortake.service.store.records import levels_of
from giveortake.service.telemetry.store_metrics import OUTCOMES

# One transaction takes this many outcomes, which holds the lock for well under a second.
OUTCOMES_AT_ONCE = 100_000


@dataclass
class Taken:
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


def take_outcomes(store: LiveStore, loaded: LoadedModel, tables: Iterable[Table], key: str) -> Taken:
    """Every row is read before any is stored, so that a bad one refuses the whole request."""
    model, keys, truths = loaded.bundle.model_as(TableModel), [], []
    for table in tables:
        truths.append(_read_truths(model, table))
        keys.append(read_ids(table, find_column(table, key)))
    all_keys, all_truths = np.concatenate(keys), np.concatenate(truths)
    usable = (all_keys != NO_KEY) & ~np.isnan(all_truths)
    taken = Taken(
        len(all_keys), notices=_empty_rows(int((~usable).sum()), f"{quote(key)} or {quote(model.target)}")
    )
    all_keys, all_truths = all_keys[usable], all_truths[usable]
    # In the order that they came, which is often that of the pages.
    last = np.sort(last_of_each(all_keys))
    known = []
    for start in range(0, len(last), OUTCOMES_AT_ONCE):
        rows = last[start : start + OUTCOMES_AT_ONCE]
        if start:
            store.database.let_others_write()
        rows = rows[np.argsort(all_keys[rows])]
        judged = store.guard.long(
            partial(_judge_rows, store, loaded, all_keys[rows], all_truths[rows], taken)
        )
        taken.matched += int(judged.first.sum())
        taken.corrected += int((judged.changed & ~judged.first).sum())
        known.append(judged.records["key"].copy())
    taken.repeated = int(np.isin(all_keys, np.concatenate([all_keys[:0], *known])).sum()) - taken.matched
    return _counted(loaded, taken)


def take_actuals(store: LiveStore, loaded: LoadedModel, table: Table) -> Taken:
    """A value is `repeated` if one was sent for its series and time before. All join the history."""
    return _counted(loaded, store.guard.long(partial(_take_actuals, store, loaded, table)))


def _take_actuals(store: LiveStore, loaded: LoadedModel, table: Table) -> Taken:
    from giveortake.models.forecast.actuals import implied_zeros, plain_values
    from giveortake.service.store import actuals

    bundle, table = loaded.bundle, loaded.bundle.model_as(Forecaster).schema.long_form(table)
    taken = Taken(len(table), notices=list(table.notices))
    with store.database.writing(loaded.name) as shelf:
        parts = actuals.read_parts(shelf)
        stored = actuals.merge(parts)
        before = actuals.going_on_from(bundle, stored)
        fresh = actuals.stamped(plain_values(before, table, taken.notices), bundle, time.time())
        # This refuses values that no forecast could go on from, before any is stored.
        after = actuals.going_on_from(bundle, actuals.merge([], stored, fresh))
        if (news := actuals.news(stored, fresh)).height:
            actuals.add(shelf, parts, news)
        keys, truths = actuals.values_of(fresh, before.target)
        judged = judge(shelf, keys, truths, store.cutoff)
        zeros = np.setdiff1d(actuals.label_hashes(before, implied_zeros(before, after)), keys)
        zeros = np.setdiff1d(zeros, (old := actuals.values_of(stored, before.target))[0])
        both = judged + judge(shelf, zeros, np.zeros(len(zeros)), store.cutoff)
        taken.changes_answers = _learn(shelf, both) or news.height > 0
    _count_coverage(loaded, both)
    _, again, earlier = np.intersect1d(keys, old[0], return_indices=True)
    taken.repeated, taken.corrected = len(again), int(np.sum(truths[again] != old[1][earlier]))
    taken.matched = len(np.setdiff1d(judged.records["key"], old[0]))
    return taken


def _judge_rows(store: LiveStore, loaded: LoadedModel, keys: Hashes, truths: Floats, taken: Taken) -> Judged:
    with store.database.writing(loaded.name) as shelf:
        judged = judge(shelf, keys, truths, store.cutoff)
        taken.changes_answers |= _learn(shelf, judged)
    _count_coverage(loaded, judged)
    return judged


def _learn(shelf: Shelf, judged: Judged) -> bool:
    if changed := learn(shelf, judged, time.time()):
        shelf.advance("revision")
    return changed


def _read_truths(model: TableModel, table: Table) -> Floats:
    if not len(table):
        raise Refusal("no_rows", "There are no rows. Give ids with their true values.")
    for row in table.faults:
        raise table.fault(row)
    truths = model.schema.read_target(table)
    if (huge := np.abs(truths) > LARGEST).any():
        name = find_column(table, model.target)
        raise table.refusal("not_finite", name, int(huge.argmax()), f"the value is beyond {LARGEST:g}.")
    return truths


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
        effect, level = held_out_design_effect(loaded.bundle), float(levels_of(own.records).mean())
        loaded.meters.count_coverage(rows / effect, int(covered.sum()) / effect, level)


def _counted(loaded: LoadedModel, taken: Taken) -> Taken:
    for result in ("matched", "unmatched", "repeated"):
        OUTCOMES.labels(loaded.name, result).inc(getattr(taken, result))
    return taken
