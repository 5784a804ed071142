"""Sums of each page's outcomes, by minute and by cluster or step, so that coverage need not read the rows.

A page's sums are made afresh whenever one of its outcomes changes. Subtracting the old value instead would
leave the rounding error of an absurd one behind.
"""

from collections.abc import Iterator
from dataclasses import fields

import numpy as np

from giveortake.models.arrays import Floats, Ints
from giveortake.models.correction.evidence import Records
from giveortake.models.evaluation.outcomes import Totals
from giveortake.models.jit import kernel
from giveortake.service.store.database import Transaction
from giveortake.service.store.records import levels_of
from giveortake.service.store.schema import OUTCOMES
from giveortake.service.store.served_rows import PAGE_ROWS, Pages, read_pages

SUMS = (
    *("rows", "below", "above", "width", "interval_score", "squared_miss"),
    *("error", "absolute_error", "squared_error", "absolute_truth", "promised", "unfamiliar", "truth"),
)
ROWS, BELOW, ABOVE, ERROR, PROMISED, UNFAMILIAR = (
    SUMS.index(name) for name in ("rows", "below", "above", "error", "promised", "unfamiliar")
)
# A label is the minute since 1970. Or it is the bundle, and in its low 32 bits the cluster or step.
TALLY = np.dtype([("label", "<u8"), ("sums", "<f8", len(SUMS))])
PART_BITS = 32
# The tallies of this many pages are in memory at a time.
PAGES_SUMMED = 500
# The earliest time that a served row can have, which leaves blank rows out.
EVER = 1.0


def minutes(records: Records) -> Records:
    labels: Records = (records["served_at"] / 60).astype(np.uint64)
    return labels


def parts(records: Records) -> Records:
    labels: Records = (records["bundle"].astype(np.uint64) << PART_BITS) | (
        records["step"] + records["cluster"]
    )
    return labels


def sum_by(codes: Ints, count: int, records: Records, truths: Floats) -> Floats:
    """(count, SUMS): the sums of the rows with each code."""
    columns = (np.ascontiguousarray(records[name]) for name in ("estimate", "lower", "upper", "unfamiliar"))
    return _sum_by(codes, count, truths, levels_of(records), *columns)


@kernel
def _sum_by(
    codes: Ints,
    count: int,
    truths: Floats,
    levels: Floats,
    estimates: Floats,
    lowers: Floats,
    uppers: Floats,
    unfamiliar: Records,
) -> Floats:
    sums = np.zeros((count, len(SUMS)))
    for row in range(len(codes)):
        truth, lower, upper, own = truths[row], lowers[row], uppers[row], sums[codes[row]]
        error, miss = truth - estimates[row], max(lower - truth, truth - upper, 0.0)
        own[0] += 1  # in the order of SUMS
        own[1] += truth < lower
        own[2] += truth > upper
        own[3] += upper - lower
        own[4] += upper - lower + 2 / (1 - levels[row]) * miss
        own[5] += miss**2
        own[6] += error
        own[7] += abs(error)
        own[8] += error**2
        own[9] += abs(truth)
        own[10] += levels[row]
        own[11] += unfamiliar[row]
        own[12] += truth
    return sums


def regroup(labels: Records, sums: Floats) -> tuple[Records, Floats]:
    """The distinct labels in rising order, and the sums under each."""
    distinct, codes = np.unique(labels, return_inverse=True)
    added = [np.bincount(codes, sums[:, at], len(distinct)) for at in range(len(SUMS))]
    return distinct, np.column_stack(added)


def totals_of(sums: Floats) -> Totals:
    named = dict(zip(SUMS, sums.tolist(), strict=True))
    named |= {name: round(named[name]) for name in ("rows", "below", "above")}
    return Totals(**{field.name: named[field.name] for field in fields(Totals)})


def _tally_pages(pages: Pages, since: float) -> tuple[Ints, list[list[Records]]]:
    """The judged places, and for each page its tallies by minute and by part."""
    places = pages.judged(since)
    records, truths, found = pages.records.take(places), pages.truths[places], []
    for labels in (minutes(records), parts(records)):
        distinct, codes = np.unique(labels, return_inverse=True)
        groups, codes = np.unique(places // PAGE_ROWS * len(distinct) + codes, return_inverse=True)
        tallies = np.empty(len(groups), TALLY)
        tallies["label"], tallies["sums"] = (
            distinct[groups % max(len(distinct), 1)],
            sum_by(codes, len(groups), records, truths),
        )
        found.append(
            np.split(tallies, np.searchsorted(groups, np.arange(1, len(pages.numbers)) * len(distinct)))
        )
    return places, found


def write_outcomes(transaction: Transaction, pages: Pages) -> None:
    """Store the pages' true values, with their sums."""
    places, (by_minute, by_part) = _tally_pages(pages, EVER)
    ends = np.searchsorted(places, np.arange(1, len(pages.numbers)) * PAGE_ROWS)
    rows = [
        {
            "page": pages.numbers[at],
            "first_at": float(times.min()),
            "last_at": float(times.max()),
            "by_minute": by_minute[at].tobytes(),
            "by_part": by_part[at].tobytes(),
            "truths": pages.truths[at * PAGE_ROWS : (at + 1) * PAGE_ROWS].tobytes(),
        }
        for at, times in enumerate(np.split(pages.records["served_at"][places], ends))
        if len(times)
    ]
    transaction.delete(OUTCOMES, OUTCOMES.c.page.in_(pages.numbers))
    transaction.insert(OUTCOMES, rows)


def count_judged(transaction: Transaction, since: float) -> int:
    return round(float(read_tallies(transaction, since)[1]["sums"][:, ROWS].sum()))


def read_tallies(transaction: Transaction, since: float) -> tuple[Records, Records]:
    """By minute and by part, of the rows served at this time or later. The labels rise."""
    totals = [np.empty(0, TALLY), np.empty(0, TALLY)]
    for tallies in _stored_tallies(transaction, since):
        totals = [_merged(np.concatenate(pair)) for pair in zip(totals, tallies, strict=True)]
    return totals[0], totals[1]


def _stored_tallies(transaction: Transaction, since: float) -> Iterator[list[Records]]:
    """Both kinds, of some pages at a time. A page that began before `since` is summed from its rows."""
    later = transaction.select(OUTCOMES, "page", "first_at").where(OUTCOMES.c.last_at >= since)
    pages = transaction.rows(later.order_by("page"))
    whole = [page for page, first_at in pages if first_at >= since]
    for start in range(0, len(whole), PAGES_SUMMED):
        some, tallies = (
            whole[start : start + PAGES_SUMMED],
            transaction.select(OUTCOMES, "by_minute", "by_part"),
        )
        rows = transaction.rows(
            tallies.where(OUTCOMES.c.page.between(some[0], some[-1]), OUTCOMES.c.first_at >= since)
        )
        yield [np.frombuffer(b"".join(column), TALLY) for column in zip(*rows, strict=True)]
    for straddling in read_pages(transaction, [page for page, first_at in pages if first_at < since]):
        yield [np.concatenate(by_page) for by_page in _tally_pages(straddling, since)[1]]


def _merged(tallies: Records) -> Records:
    labels, sums = regroup(tallies["label"], tallies["sums"])
    merged = np.empty(len(labels), TALLY)
    merged["label"], merged["sums"] = labels, sums
    return merged
