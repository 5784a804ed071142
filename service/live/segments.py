"""Splitting the served rows by a column. Unlike the rest of the coverage, this has to read them."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from giveortake.errors import Notice, Refusal
from giveortake.formats.names import bind, listing
from giveortake.formats.table import Table, quote
from giveortake.models.arrays import Floats
from giveortake.models.evaluation.segments import Segmentation
from giveortake.service.limits.budget import MOST_HELD_WHOLE
from giveortake.service.live.kinds import Kind
from giveortake.service.settings import MEGABYTE
from giveortake.service.store.database import Transaction
from giveortake.service.store.joined import joined_rows
from giveortake.service.store.served_rows import PAGE_ROWS, judged_pages
from giveortake.service.store.tallies import ROWS, sum_by

# This bounds time and memory. Of more pages, an even spread is read.
MOST_PAGES = 1_000_000 // PAGE_ROWS
# Of the recorded answer, these are amounts. Its other columns can be split by.
AMOUNTS = ("estimate", "lower", "upper")


def _recorded_names(kind: Kind, by: Sequence[str]) -> dict[str, str]:
    """The recorded column that each name stands for."""
    of_answer = (name for name in kind.answer_columns if name not in AMOUNTS)
    offered = list(dict.fromkeys((*kind.columns, *of_answer, "level", "model_id")))
    found = bind(Table({name: [] for name in offered}), by)
    for name in by:
        if name not in found:
            message = f"{quote(name)} is not recorded. Split by one of {listing(offered)}."
            raise Refusal("missing_column", message, name)
    return found


def segment_sums(
    transaction: Transaction, kind: Kind, since: float, by: Sequence[str], notices: list[Notice]
) -> dict[tuple[str, str | None], Floats]:
    """By column and value, which is None where it is missing."""
    names, pages = _recorded_names(kind, by), judged_pages(transaction, since)
    if (stride := (len(pages) - 1) // MOST_PAGES + 1) > 1:
        message = f"The segments are of one row in {stride}. For all rows, give a later {quote('since')}."
        notices.append(Notice("segments_sampled", message))
    wanted = {name: column for name, column in kind.columns.items() if name in names.values()}
    of_answer = list(set(names.values()) - wanted.keys())
    frames, records, truths, size = [], [], [], 0.0
    for rows in joined_rows(transaction, pages[::stride], since, wanted):
        frames.append(pl.DataFrame([*rows.inputs, *(rows.answers().select(of_answer) if of_answer else ())]))
        if (size := size + frames[-1].estimated_size()) > MOST_HELD_WHOLE:
            found = f"The columns to split by hold over {MOST_HELD_WHOLE // MEGABYTE} MB."
            raise Refusal("job_too_large", f'{found} Name fewer or shorter ones, or give a later "since".')
        records.append(rows.records)
        truths.append(rows.truths)
    if not frames:
        return {}
    frame, judged = pl.concat(frames), (np.concatenate(records), np.concatenate(truths))
    segments: dict[tuple[str, str | None], Floats] = {}
    for asked, name in names.items():
        split = Segmentation.read(Table({name: frame[name]}), name)
        sums = sum_by(split.codes, len(split.values), *judged)
        segments |= {(asked, value): own for value, own in zip(split.values, sums, strict=True) if own[ROWS]}
    return segments
