"""Matching outcomes with the rows that were served under their keys.

A key is one case. Its first outcome judges the last answer that was served for it: for a forecast, the last
at each step. Later outcomes for the key can change that value, and judge nothing more.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from giveortake.models.arrays import Flags, Floats, Ints
from giveortake.models.correction.evidence import Records
from giveortake.service.store import key_index
from giveortake.service.store.database import Transaction
from giveortake.service.store.keys import NO_KEY, Hashes
from giveortake.service.store.records import RECORD
from giveortake.service.store.served_rows import file_pending, pages_holding
from giveortake.service.store.tallies import write_outcomes

# How many served rows may be held beside those that are chosen so far.
SPARE_ROWS = 200_000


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

    def take(self, rows: Ints | Flags) -> "Judged":
        return Judged(self.records[rows], self.truths[rows], self.before[rows])


def last_of_each(keys: Hashes) -> Ints:
    """The last row with each key, in the order of the keys."""
    rows: Ints = len(keys) - 1 - np.unique(keys[::-1], return_index=True)[1]
    return rows


def judge(
    transaction: Transaction, keys: Hashes, truths: Floats, since: float, may_replace: bool = True
) -> Judged:
    """Store the true values of these distinct, rising keys, for rows served at `since` or later."""
    file_pending(transaction)
    found = _served_under(transaction, keys, since)
    if not may_replace:
        found = _some(found, np.flatnonzero(np.isnan(found.before)))
    judged = Judged(found.records, truths[found.given], found.before)
    positions, values = found.positions[judged.changed], judged.truths[judged.changed]
    for pages, held in pages_holding(transaction, positions):
        pages.truths[pages.places(positions[held])] = values[held]
        write_outcomes(transaction, pages)
    return judged


class _Found(NamedTuple):
    """Served rows in the order of their positions. `given` says which of the keys each one has."""

    positions: Ints
    given: Ints
    records: Records
    before: Floats


def _served_under(transaction: Transaction, keys: Hashes, since: float) -> _Found:
    """The rows that take the outcomes. Few others are held, however often a key was served."""
    parts = [_Found(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0, RECORD), np.empty(0))]
    for positions in key_index.find(transaction, keys):
        for pages, held in pages_holding(transaction, positions):
            places = pages.places(positions[held])
            records = pages.records.take(places)
            given = np.minimum(np.searchsorted(keys, records["key"]), len(keys) - 1)
            usable = (keys[given] == records["key"]) & (records["key"] != NO_KEY)
            part = _Found(positions[held], given, records, pages.truths[places])
            parts.append(_some(part, np.flatnonzero(usable & (records["served_at"] >= since))))
            if sum(len(each.given) for each in parts[1:]) > max(len(parts[0].given), SPARE_ROWS):
                parts = [_chosen(parts)]
    return _chosen(parts)


def _chosen(parts: list[_Found]) -> _Found:
    """Of each key, the rows that have an outcome already, or else the last that was served at each step."""
    found = _Found(*map(np.concatenate, zip(*parts, strict=True)))
    again = np.flatnonzero(~np.isnan(found.before))
    fresh = np.flatnonzero(~np.isin(found.given, found.given[again]))
    cases = (found.given[fresh] << 32) | found.records["step"][fresh]
    by_time = np.argsort(found.records["served_at"][fresh], kind="stable")
    latest = fresh[by_time[last_of_each(cases[by_time].astype(np.uint64))]]
    return _some(found, np.sort(np.concatenate([again, latest])))


def _some(found: _Found, rows: Ints) -> _Found:
    return _Found(found.positions[rows], found.given[rows], found.records.take(rows), found.before[rows])
