"""Matching outcomes with the rows that were served under their keys.

A key is one case. Its first outcome judges the last answer that was served for it: for a forecast, the last
at each step. Later outcomes for the key can change that value, and judge nothing more.
"""

from dataclasses import dataclass

import numpy as np

from giveortake.models.arrays import Flags, Floats, Ints
from giveortake.models.correction.evidence import Records
from giveortake.service.store import key_index
from giveortake.service.store.database import Shelf
from giveortake.service.store.keys import NO_KEY, Hashes
from giveortake.service.store.records import RECORD
from giveortake.service.store.served_rows import file_pending, pages_holding
from giveortake.service.store.tallies import write_outcomes


@dataclass(frozen=True)
class Judged:
    """The served rows that some outcomes apply to. `before` is NaN where the outcome is the first."""

    records: Records
    truths: Floats
    before: Floats

    @property
    def first(self) -> Flags:
        return np.isnan(self.before)

    @property
    def changed(self) -> Flags:
        changed: Flags = self.truths != self.before
        return changed

    def __add__(self, other: "Judged") -> "Judged":
        pairs = (self.records, other.records), (self.truths, other.truths), (self.before, other.before)
        return Judged(*map(np.concatenate, pairs))

    def take(self, rows: Ints | Flags) -> "Judged":
        return Judged(self.records[rows], self.truths[rows], self.before[rows])


def last_of_each(keys: Hashes) -> Ints:
    """The last row with each key, in the order of the keys."""
    rows: Ints = len(keys) - 1 - np.unique(keys[::-1], return_index=True)[1]
    return rows


def judge(shelf: Shelf, keys: Hashes, truths: Floats, since: float) -> Judged:
    """Store the true values of these distinct, rising keys, for rows served at `since` or later."""
    if not len(keys):
        return Judged(np.empty(0, RECORD), np.empty(0), np.empty(0))
    file_pending(shelf)
    positions = key_index.find(shelf, keys)
    records, before = np.empty(len(positions), RECORD), np.empty(len(positions))
    for pages, held in pages_holding(shelf, positions):
        places = pages.places(positions[held])
        records[held], before[held] = pages.records.take(places), pages.truths[places]
    given = np.minimum(np.searchsorted(keys, records["key"]), len(keys) - 1)
    usable = (keys[given] == records["key"]) & (records["key"] != NO_KEY) & (records["served_at"] >= since)
    chosen = _choose(records, given, usable, ~np.isnan(before))
    judged = Judged(records.take(chosen), truths[given[chosen]], before[chosen])
    positions, values = positions[chosen][judged.changed], judged.truths[judged.changed]
    for pages, held in pages_holding(shelf, positions):
        pages.truths[pages.places(positions[held])] = values[held]
        write_outcomes(shelf, pages)
    return judged


def _choose(records: Records, given: Ints, usable: Flags, is_judged: Flags) -> Ints:
    """The records that take the outcome, in rising order. `given` numbers their keys."""
    again = np.flatnonzero(usable & is_judged)
    fresh = np.flatnonzero(usable & ~np.isin(given, given[again]))
    cases = (given[fresh] << 32) | records["step"][fresh]
    by_time = np.argsort(records["served_at"][fresh], kind="stable")
    latest = fresh[by_time[last_of_each(cases[by_time].astype(np.uint64))]]
    return np.sort(np.concatenate([again, latest]))
