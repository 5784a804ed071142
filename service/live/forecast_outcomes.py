"""Taking a forecaster's true values, which judge its forecasts and then join its history."""

import math
import time
from functools import partial

import numpy as np
import polars as pl

from giveortake.errors import Notice, Refusal
from giveortake.formats.table import Table
from giveortake.models.forecast.actuals import implied_zeros, plain_values
from giveortake.models.forecast.model import Forecaster
from giveortake.service.live.outcomes import OUTCOMES_AT_ONCE, OutcomeCounts, count_outcomes, judge_in_parts
from giveortake.service.live.store import LiveStore
from giveortake.service.registry.loaded_model import LoadedModel
from giveortake.service.store import actuals


def take_actuals(store: LiveStore, loaded: LoadedModel, table: Table) -> OutcomeCounts:
    """A value is `repeated` if one was sent for its series and time before.

    The history changes last, so a request that was cut short does all of its work when it is sent again.
    """
    bundle, before = loaded.bundle, store.state(loaded).model
    assert isinstance(before, Forecaster)
    table = before.schema.long_form(table)
    counts = OutcomeCounts(len(table), notices=list(table.notices))
    fresh = actuals.stamped(plain_values(before, table, counts.notices), bundle, time.time())
    parts, stored = _with_room(store, loaded, fresh)
    # This refuses values that no forecast could go on from, before any is stored.
    merged = actuals.merge([], stored, fresh)
    after, far = actuals.with_stored_values(bundle, merged)
    hidden = actuals.hiding_demand(before, merged)
    del merged
    is_fresh = np.isin(actuals.label_hashes(before, far.rows), fresh[actuals.HASH].to_numpy())
    counts.notices += _new_series(before, after) + actuals.far_notices(before, far.rows.filter(is_fresh))

    # A value was forecast at every step, and those of one time lie on the same pages.
    known = fresh.drop_nulls(before.target).sort(before.schema.time, maintain_order=True)
    keys, truths = known[actuals.HASH].to_numpy(), known[before.target].to_numpy()
    zeros = actuals.label_hashes(before, implied_zeros(before, after))
    zeros = zeros[
        ~np.isin(zeros, np.concatenate([keys, hidden, actuals.values_of(stored, before.target)[0]]))
    ]
    shown = ~np.isin(keys, hidden)
    judge = partial(judge_in_parts, store, loaded, counts, max(OUTCOMES_AT_ONCE // before.horizon, 1))
    judged = [keys[:0], *(np.unique(part.records["key"]) for part in judge(keys[shown], truths[shown]))]
    for _ in judge(zeros, np.zeros(len(zeros)), may_replace=False):
        pass

    def add() -> pl.DataFrame:
        with store.database.writing(loaded.name) as transaction:
            latest = actuals.read_parts(transaction)
            if latest == parts:
                current = stored
            else:  # Another request has added values since.
                current = actuals.merge(latest)
                actuals.with_stored_values(bundle, actuals.merge([], current, fresh))
            if (changed := actuals.changed_rows(current, fresh)).height:
                actuals.add(transaction, latest, changed)
                counts.changes_answers = True
        return current

    old_keys, old_truths = actuals.values_of(store.guard.long(add), before.target)
    _, again, earlier = np.intersect1d(keys, old_keys, return_indices=True)
    counts.repeated, counts.corrected = len(again), int(np.sum(truths[again] != old_truths[earlier]))
    counts.matched = len(np.setdiff1d(np.concatenate(judged), old_keys))
    return count_outcomes(loaded, counts)


def _with_room(
    store: LiveStore, loaded: LoadedModel, fresh: pl.DataFrame
) -> tuple[list[bytes], pl.DataFrame]:
    """The stored parts and their rows. Values that the bundle has are deleted if the fresh need the room."""

    def read(makes_room: bool) -> list[bytes]:
        with (store.database.writing if makes_room else store.database.reading)(loaded.name) as transaction:
            if makes_room:
                actuals.delete_old(transaction, loaded.bundle, math.inf)
            return actuals.read_parts(transaction)

    for makes_room in (False, True):
        stored = actuals.merge(parts := store.guard.long(partial(read, makes_room)))
        if actuals.have_room(stored, fresh):
            return parts, stored
    found = f"The store keeps {actuals.MOST_ROWS:,} values or {actuals.MOST_MB} MB beyond the bundle's own."
    raise Refusal("job_too_large", f"{found} Train on the values so far, and serve the new bundle.")


def _new_series(before: Forecaster, after: Forecaster) -> list[Notice]:
    """A mistyped key would otherwise start a series unnoticed."""
    if not (new := [key for key in after.past.keys if before.past.find(key) < 0]):
        return []
    more = f" and {len(new) - 1:,} more" if len(new) > 1 else ""
    return [Notice("new_series", f"These values start a new series: {after.schema.name(new[0])}{more}.")]
