"""The rows that have a true value, as a table to train on."""

from collections.abc import Iterator
from itertools import chain

import polars as pl

from giveortake.errors import Refusal
from giveortake.formats.table import Table
from giveortake.models.bundle.file import Bundle
from giveortake.models.forecast.model import Forecaster
from giveortake.service.live.kinds import Kind, kind_of
from giveortake.service.store import actuals
from giveortake.service.store.database import Transaction
from giveortake.service.store.inputs import KEY
from giveortake.service.store.joined import JoinedRows, joined_rows, no_rows
from giveortake.service.store.served_rows import judged_pages
from giveortake.service.store.tallies import count_judged


def served_tables(
    transaction: Transaction, bundle: Bundle, since: float, until: float, most: int, answers: bool
) -> Iterator[Table]:
    """The key, the loaded model's columns and the target, in the order served. At least one table."""
    kind, target = kind_of(bundle), bundle.model.target
    wanted = kind.columns if kind.has_history else {KEY: None} | kind.columns
    _check_size(count_judged(transaction, since) - count_judged(transaction, until), most)
    found = joined_rows(transaction, judged_pages(transaction, since, until), since, wanted, until)
    first = next(found, None) or no_rows(transaction, wanted)
    key_name = first.key_name or "id"
    for rows in chain([first], found):
        frame = rows.inputs.with_columns(pl.Series(target, rows.truths))
        if KEY in wanted:
            frame = frame.drop(KEY) if key_name in frame.columns else frame.rename({KEY: key_name})
        yield _table(_with_answers(frame, rows, kind) if answers else frame)


def actuals_table(
    transaction: Transaction, model: Forecaster, since: float, until: float, most: int
) -> Table:
    """Each value that a forecaster was sent, once, with its series, time and drivers."""
    rows = actuals.with_passed_plans(
        model, actuals.own_rows(model, actuals.merge(actuals.read_parts(transaction)))
    )
    if not rows.height:
        return Table({name: [] for name in (*model.schema.series, model.schema.time, model.target)})
    rows = rows.filter(pl.col(actuals.RECEIVED_AT).is_between(since, until, "left")).drop_nulls(model.target)
    _check_size(rows.height, most)
    return actuals.as_table(model, rows)


def _check_size(rows: int, most: int) -> None:
    if rows > most:
        found = f"The answer has {rows:,} rows, over the limit of {most:,}."
        raise Refusal("too_many_rows", f'{found} Ask for it in parts, with "since" and "until".')


def _with_answers(frame: pl.DataFrame, rows: JoinedRows, kind: Kind) -> pl.DataFrame:
    served = rows.answers().select(*kind.answer_columns, "level", "model_id", "served_at")
    return frame.hstack(served.rename(lambda name: f"served_{name}" if name in frame.columns else name))


def _table(frame: pl.DataFrame) -> Table:
    return Table({column.name: column for column in frame})
