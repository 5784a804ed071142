"""Deleting what was served before some time."""

import numpy as np
import sqlalchemy as sql

from giveortake.service.store import key_index
from giveortake.service.store.database import Database, Transaction
from giveortake.service.store.records import blank
from giveortake.service.store.schema import CORRECTIONS, INPUTS, MODELS, OUTCOMES, PENDING, SERVED
from giveortake.service.store.served_rows import PAGE_ROWS, Pages, file_pending, read_pages, write_pages
from giveortake.service.store.tallies import write_outcomes

# One transaction deletes about this many pages of rows at most, so that it holds the lock briefly.
PAGES_AT_ONCE = 500


def stored_models(database: Database) -> list[str]:
    """Their bundles may be long gone."""
    with database.connect() as connection:
        return list(
            connection.execute(sql.union(sql.select(MODELS.c.model), sql.select(PENDING.c.model))).scalars()
        )


def delete_some(transaction: Transaction, cutoff: float) -> bool:
    """Delete some of the rows that were served before the cutoff. Says whether there may be more."""
    file_pending(transaction)
    old_inputs = transaction.select(INPUTS, "start", "stop").where(INPUTS.c.last_at < cutoff).order_by("stop")
    batches = transaction.rows(old_inputs.limit(PAGES_AT_ONCE))
    sizes = np.cumsum([stop - start for start, stop in batches])
    stops = [stop for _, stop in batches[: int(np.searchsorted(sizes, PAGES_AT_ONCE * PAGE_ROWS)) + 1]]
    transaction.delete(INPUTS, INPUTS.c.stop.in_(stops))

    old_pages = (
        transaction.select(SERVED, "page", "last_at").where(SERVED.c.first_at < cutoff).order_by("page")
    )
    pages = transaction.rows(old_pages.limit(PAGES_AT_ONCE))
    whole = [page for page, last_at in pages if last_at < cutoff]
    transaction.delete(SERVED, SERVED.c.page.in_(whole))
    transaction.delete(OUTCOMES, OUTCOMES.c.page.in_(whole))
    for some in read_pages(transaction, [page for page, last_at in pages if last_at >= cutoff]):
        _blank_before(transaction, some, cutoff)

    first = transaction.rows(transaction.select(SERVED, "page").order_by("page").limit(1))
    key_index.drop_before(
        transaction, first[0][0] * PAGE_ROWS if first else transaction.counter("next_position")
    )
    return bool(stops or pages)


def delete_learners(transaction: Transaction, cutoff: float, serving: str | None) -> None:
    """Delete what bundles other than the one that is serving learned before the cutoff."""
    transaction.delete(
        CORRECTIONS, CORRECTIONS.c.updated_at < cutoff, CORRECTIONS.c.bundle != (serving or "")
    )


def _blank_before(transaction: Transaction, pages: Pages, cutoff: float) -> None:
    records = pages.records.copy()
    old = records["served_at"] < cutoff
    blank(records, old)
    pages.truths[old] = np.nan
    by_page = zip(pages.numbers, records.reshape(-1, PAGE_ROWS), strict=True)
    write_pages(transaction, {number: rows.tobytes() for number, rows in by_page})
    write_outcomes(transaction, Pages(pages.numbers, records, pages.truths))
