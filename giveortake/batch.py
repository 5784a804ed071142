"""Scoring batches in order and in flat memory, on this machine's cores or on a Dask cluster."""

from collections.abc import Iterator
from itertools import chain, islice

from giveortake.commands.shared.console import say, warn
from giveortake.errors import Refusal
from giveortake.formats import result_table
from giveortake.formats.frames import formula_notices
from giveortake.formats.table import Table
from giveortake.models.query import Answer, Query, kept_names
from giveortake.models.table.model import TableModel
from giveortake.parallel.local import workers

# The model travels with each task, so on a cluster a task takes several batches.
BATCHES_PER_DASK_TASK = 4


def score(
    model: TableModel,
    batches: Iterator[Table],
    query: Query,
    jobs: int | None,
    dask: str | None,
    as_text: bool,
) -> Iterator[Table]:
    """The results, ready to write. Warnings are printed as they arise, once each."""
    seen: set[tuple[str, str | None]] = set()
    rows = flagged = 0
    for answer in _answers(model, batches, query, jobs, dask):
        kept = kept_names(answer.columns)
        table = result_table(answer.columns, answer.errors if query.on_error == "flag" else None, kept)
        warn(answer.warnings + (formula_notices(table, kept) if as_text else []), seen)
        rows, flagged = rows + len(table), flagged + len(answer.errors)
        yield table
    if flagged:
        say(f'Warning: {flagged:,} of {rows:,} rows have no answer. The column "error" says why.')


def _answers(
    model: TableModel, batches: Iterator[Table], query: Query, jobs: int | None, dask: str | None
) -> Iterator[Answer]:
    first = list(islice(batches, 2))
    alone, batches = len(first) == 1 or jobs == 1, chain(iter(first), batches)
    del first
    if alone and dask is None:
        yield from (answer for table in batches for answer in _predict(model, [table], query))
        return
    import joblib

    size = BATCHES_PER_DASK_TASK if dask else 1
    tasks = iter(lambda: list(islice(batches, size)), [])
    with workers(jobs, dask), joblib.Parallel(prefer="threads", batch_size=1) as parallel:
        # In waves, because joblib would run ahead of a slow reader of the output and fill the memory.
        while wave := list(islice(tasks, 2 * joblib.effective_n_jobs(None))):
            for answers in parallel(joblib.delayed(_predict)(model, task, query) for task in wave):
                yield from answers


def _predict(model: TableModel, tables: list[Table], query: Query) -> list[Answer]:
    try:
        return [model.predict(table, query) for table in tables]
    except Refusal as refusal:
        if refusal.row is None or query.on_error == "flag":
            raise
        message = f"{refusal.message} To answer the other rows, pass --on-error flag."
        raise Refusal(refusal.code, message, refusal.column, refusal.row) from None
