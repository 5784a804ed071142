"""Answering a query batch by batch, in order and in flat memory. Python, the commands and HTTP all use it."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice

import numpy as np

from giveortake.errors import Notice, for_caller
from giveortake.formats import result_table
from giveortake.formats.table import Table
from giveortake.models.contract import Model
from giveortake.models.query import Answer, Query, kept_names

# The model travels with each task, so on a cluster a task takes several batches.
BATCHES_PER_DASK_TASK = 4


class BatchScoring:
    """Iterate once for the answers. The attributes then describe the whole job.

    `batches` are the parts of one table, or a forecaster's whole history as a single table or None.
    """

    last: Answer
    wording = staticmethod(for_caller)  # of the reasons for flagged rows

    def __init__(
        self,
        model: Model,
        batches: Iterable[Table | None],
        query: Query,
        jobs: int | None = 1,
        dask: str | None = None,
        on_warning: Callable[[Notice], None] | None = None,
    ) -> None:
        self.model, self.batches, self.query = model, batches, query
        self.jobs, self.dask, self.on_warning = jobs, dask, on_warning
        self.row_count = self.unfamiliar = self.flagged = 0
        self.answer_count = 0  # fewer than the rows, if those are summed
        self.warnings: list[Notice] = []

    def __iter__(self) -> Iterator[Answer]:
        for answer in self.model.combine(self._counted(self._answers()), self.query):
            self.answer_count += len(answer)
            if answer.errors:
                answer.errors = {row: self.wording(reason) for row, reason in answer.errors.items()}
            self.last = answer
            yield answer

    def _counted(self, answers: Iterator[Answer]) -> Iterator[Answer]:
        for answer in answers:
            for notice in answer.warnings:
                self.warn(notice)
            self.row_count += len(answer)
            self.flagged += len(answer.errors)
            self.unfamiliar += int(np.count_nonzero(answer.columns.get("unfamiliar", ())))
            yield answer

    def tables(self) -> Iterator[Table]:
        """The answers in flat form, ready to write."""
        for answer in self:
            errors = answer.errors if self.query.on_error == "flag" else None
            yield result_table(answer.columns, errors, kept_names(answer.columns))

    def warn(self, notice: Notice) -> None:
        """Each kind of warning is given once per column, however many batches raise it."""
        if not any((notice.code, notice.column) == (old.code, old.column) for old in self.warnings):
            self.warnings.append(notice)
            if self.on_warning:
                self.on_warning(notice)

    def _answers(self) -> Iterator[Answer]:
        batches = iter(self.batches)
        first = list(islice(batches, 1 if self.jobs == 1 else 2))
        if self.query.keep == ("*",) and first[0] is not None:
            self.query = replace(self.query, keep=tuple(first[0].columns), keep_all=True)
        is_serial, batches = len(first) == 1 and self.dask is None, chain(iter(first), batches)
        del first  # so that these batches are freed once they are answered
        if is_serial:
            return self.answer_in_turn(batches)
        return self._answer_in_parallel(batches)

    def answer_in_turn(self, batches: Iterator[Table | None]) -> Iterator[Answer]:
        return _answer(self.model, batches, self.query)

    def _answer_in_parallel(self, batches: Iterator[Table | None]) -> Iterator[Answer]:
        import joblib

        from giveortake.parallel.local import delayed, workers

        size = BATCHES_PER_DASK_TASK if self.dask else 1
        tasks = iter(lambda: list(islice(batches, size)), [])
        with workers(self.jobs, self.dask), joblib.Parallel(prefer="threads", batch_size=1) as parallel:
            # In waves, because joblib would run ahead of a slow reader of the output and fill the memory.
            while wave := list(islice(tasks, 2 * joblib.effective_n_jobs(None))):
                for answers in parallel(delayed(_answer_all)(self.model, task, self.query) for task in wave):
                    yield from answers


def _answer(model: Model, batches: Iterable[Table | None], query: Query) -> Iterator[Answer]:
    for batch in batches:
        yield from model.answers(batch, query)


def _answer_all(model: Model, batches: list[Table | None], query: Query) -> list[Answer]:
    return list(_answer(model, batches, query))
