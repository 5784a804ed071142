"""From a request's rows to a model's answers, for every route and format."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain
from typing import Any

import msgspec
from flask import Response
from msgspec import UNSET, UnsetType

from giveortake.batch import BatchScoring
from giveortake.errors import Notice, Refusal, reworded
from giveortake.formats.table import Table
from giveortake.models.query import Answer
from giveortake.service.contract.answers import AppliedCorrection
from giveortake.service.http.context import Call
from giveortake.service.http.json_answers import Columns, json_columns
from giveortake.service.http.replies import Headers, encode, file_reply, write_file
from giveortake.service.http.request import ParsedRequest
from giveortake.service.problems import in_http_words

SLICE_ROWS = 512


class Scoring(BatchScoring):
    """A request's answers, counted in the metrics and the log, and turned into a response."""

    wording = staticmethod(in_http_words)

    def __init__(
        self, call: Call, parsed: ParsedRequest, batches: Iterable[Table | None] | None = None
    ) -> None:
        """By default `batches` are the request's rows."""
        if parsed.options.id is not None and call.store is None:
            message = '"id" records the rows, and this server has no store. Use "keep" to copy a column.'
            raise Refusal("needs_store", message)
        batches = parsed.batches(only_used=True) if batches is None else batches
        super().__init__(call.loaded_model.bundle.model, batches, parsed.options.query)
        self.call, self.parsed = call, parsed
        store = call.store
        self._live = store.answering(call.loaded_model, parsed.options, call.spool_space) if store else None

    @property
    def correction(self) -> AppliedCorrection | UnsetType:
        return (self._live and self._live.applied) or UNSET

    def answer_in_turn(self, batches: Iterator[Table | None]) -> Iterator[Answer]:
        if self._live is None:
            yield from super().answer_in_turn(batches)
            return
        yield from self._live.answers(batches, self.query)
        for notice in self._live.notices:
            self.warn(notice)

    def __iter__(self) -> Iterator[Answer]:
        for answer in super().__iter__():
            self.parsed.budget.check_answer_rows(self.answer_count)
            yield answer
        self.call.loaded_model.meters.count_rows(self.row_count, self.unfamiliar, self.flagged)
        self.call.note(rows=self.row_count)

    def columns(self) -> Columns:
        parts = [json_columns(answer, self.query) for answer in self]
        if len(parts) == 1:
            return parts[0]
        return {name: list(chain.from_iterable(part[name] for part in parts)) for name in parts[0]}

    def rows(self, shape: Callable[[Columns], list[Any]]) -> list[Any]:
        """Many rows are encoded a slice at a time, which bounds memory and lets other requests in."""
        rows: list[Any] = []
        for answer in self:
            if (size := len(answer)) <= SLICE_ROWS:
                rows += shape(json_columns(answer, self.query))
                continue
            for start in range(0, size, SLICE_ROWS):
                part = shape(json_columns(_slice(answer, start, start + SLICE_ROWS), self.query))
                rows.append(msgspec.Raw(encode(part)[1:-1]))
        return rows

    def file(self) -> Response:
        file = write_file(self.tables(), self.parsed.reply_type, self.parsed.options.raw_text)
        return file_reply(file, self.parsed.reply_type, self.headers())

    def notices(self) -> list[Notice]:
        return reworded(self.warnings, in_http_words)

    def headers(self) -> Headers:
        """What a table has no place for. No header holds a user's text."""
        values = {
            "Model-Id": self.call.loaded_model.bundle.id,
            "Level": str(self.last.level),
            "Method": self.last.method,
            "Correction": self.correction and self.correction.as_text(),
            "Warnings": ",".join(dict.fromkeys(notice.code for notice in self.warnings)),
        }
        return [(f"Giveortake-{name}", value) for name, value in values.items() if value]


def _slice(answer: Answer, start: int, stop: int) -> Answer:
    errors = {row - start: answer.errors[row] for row in answer.errors.keys() & range(start, stop)}
    return replace(
        answer, columns={name: each[start:stop] for name, each in answer.columns.items()}, errors=errors
    )
