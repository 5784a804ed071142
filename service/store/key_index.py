"""From a key's hash to the positions that were served under it.

A B-tree would rewrite most of its pages for each large batch of random keys. So the index is a few sorted
runs, each of consecutive positions, and small runs are merged as they add up. An entry is the top of a hash
with the row's offset in its run below. A run is cut into pages by the first bits of the hash, so a key is
looked for in one page of each run.
"""

import math
from collections.abc import Iterator

import numpy as np

from giveortake.models.arrays import Ints
from giveortake.service.store.database import Transaction
from giveortake.service.store.keys import Hashes
from giveortake.service.store.schema import RUN_PAGES, RUNS

OFFSET_BITS = 24
OFFSETS = np.uint64((1 << OFFSET_BITS) - 1)
# A page holds from this many entries to twice as many, on average.
PAGE_ENTRIES = 400
# This many runs of one size class are merged, and the classes are this many times apart.
FAN_IN = 8
# A run this long is never merged, which bounds the time that a merge holds the lock.
FULL_RUN = 1 << 19


def add(transaction: Transaction, start: int, keys: Hashes) -> None:
    """Index the positions from `start` on, which follow all that are indexed."""
    runs, entries = _runs(transaction), (keys & ~OFFSETS) | np.arange(len(keys), dtype=np.uint64)
    if merged := _to_merge(runs, len(keys)):
        first = merged[0][0]
        stored = transaction.pages(RUN_PAGES, [page for run in merged for page in _pages(*run)], "entries")
        older = [_joined(stored, _pages(*run)) + np.uint64(run[0] - first) for run in merged]
        entries, start = np.concatenate([*older, entries + np.uint64(start - first)]), first
        transaction.delete(RUN_PAGES, RUN_PAGES.c.page >= start)
        transaction.delete(RUNS, RUNS.c.start >= start)
    entries.sort()
    pages = _pages(start, len(entries))
    parts = np.split(entries, np.searchsorted(_page_of(entries, pages), pages[1:]))
    transaction.insert(
        RUN_PAGES,
        [{"page": page, "entries": part.tobytes()} for page, part in zip(pages, parts, strict=True)],
    )
    transaction.insert(RUNS, [{"start": start, "rows": len(entries)}])


def find(transaction: Transaction, keys: Hashes) -> Iterator[Ints]:
    """The positions of these sorted keys, in rising order, a run at a time. A rare one is another key's."""
    tops = keys & ~OFFSETS
    for start, rows in _runs(transaction):
        pages = np.unique(_page_of(keys, _pages(start, rows))).tolist()
        if not len(entries := _joined(transaction.pages(RUN_PAGES, pages, "entries"), pages)):
            continue
        firsts = np.searchsorted(entries, tops)
        hit = np.flatnonzero(entries[np.minimum(firsts, len(entries) - 1)] & ~OFFSETS == tops)
        counts = np.searchsorted(entries, tops[hit] | OFFSETS, "right") - firsts[hit]
        places = np.arange(counts.sum()) + np.repeat(firsts[hit] - (np.cumsum(counts) - counts), counts)
        yield start + np.unique(entries[places] & OFFSETS).astype(np.int64)


def drop_before(transaction: Transaction, position: int) -> None:
    """Delete the runs that end before this position."""
    if ends := [start + rows for start, rows in _runs(transaction) if start + rows <= position]:
        transaction.delete(RUN_PAGES, RUN_PAGES.c.page < ends[-1])
        transaction.delete(RUNS, RUNS.c.start < ends[-1])


def _runs(transaction: Transaction) -> list[tuple[int, int]]:
    return [
        (start, rows)
        for start, rows in transaction.rows(transaction.select(RUNS, "start", "rows").order_by("start"))
    ]


def _to_merge(runs: list[tuple[int, int]], rows: int) -> list[tuple[int, int]]:
    """The last runs, which a new one of this many rows takes in: smaller ones, and enough of its own size."""
    kept = len(runs)
    while kept and runs[kept - 1][1] < FULL_RUN:
        if _size_class(runs[kept - 1][1]) < _size_class(rows):
            taken = 1
        elif kept >= FAN_IN - 1 and _size_class(runs[kept - FAN_IN + 1][1]) == _size_class(rows):
            taken = FAN_IN - 1
        else:
            break
        rows += sum(size for _, size in runs[kept - taken : kept])
        kept -= taken
    return runs[kept:]


def _size_class(rows: int) -> int:
    """Full runs have a class of their own."""
    return -int(math.log(FULL_RUN / rows, FAN_IN)) if rows < FULL_RUN else 1


def _pages(start: int, rows: int) -> range:
    """A run's pages are numbered from its start. They are a power of two, and no more than its rows."""
    return range(start, start + (1 << max((rows // PAGE_ENTRIES).bit_length() - 1, 0)))


def _page_of(hashes: Hashes, pages: range) -> Ints:
    return pages.start + (((hashes >> np.uint64(32)) * np.uint64(len(pages))) >> np.uint64(32)).astype(
        np.int64
    )


def _joined(stored: dict[int, bytes], pages: range | list[int]) -> Hashes:
    return np.frombuffer(b"".join(stored[page] for page in pages), "<u8")
