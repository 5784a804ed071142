"""The one road from a request's rows to a table model's answers, for every route and format."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import msgspec
import numpy as np
from flask import Response

from giveortake.errors import Notice
from giveortake.formats import result_table
from giveortake.models.query import Answer, kept_names
from giveortake.service.http.context import Call
from giveortake.service.http.json_answers import Columns, json_columns
from giveortake.service.http.replies import encode, file_reply, write_file
from giveortake.service.http.request import ParsedRequest

SLICE_ROWS = 512


class Scoring:
    """Answers batch by batch. Once they are all given, `last` and `warnings` speak for the whole request."""

    last: Answer
    warnings: list[Notice]

    def __init__(self, call: Call, parsed: ParsedRequest) -> None:
        self.call, self.parsed, self.query = call, parsed, parsed.options.query

    def __iter__(self) -> Iterator[Answer]:
        loaded_model = self.call.loaded_model
        warnings: dict[tuple[str, str | None], Notice] = {}
        rows = unfamiliar = flagged = 0
        for batch in self.parsed.batches():
            if self.query.keep == ("*",):
                self.query = replace(self.query, keep=tuple(batch.columns))
            self.last = answer = loaded_model.bundle.model.predict(batch, self.query)
            for notice in answer.warnings:
                warnings.setdefault((notice.code, notice.column), notice)
            rows, flagged = rows + len(batch), flagged + len(answer.errors)
            unfamiliar += int(np.count_nonzero(answer.columns["unfamiliar"]))
            yield answer
        self.warnings = list(warnings.values())
        loaded_model.meters.count_rows(rows, unfamiliar, flagged)
        self.call.note(rows=rows)

    def columns(self) -> Columns:
        whole, *later = [json_columns(answer, self.query) for answer in self]
        for part in later:
            for name, values in part.items():
                whole[name] += values
        return whole

    def rows(self, shape: Callable[[Columns], list[Any]]) -> list[Any]:
        """Many rows are encoded a slice at a time, which bounds memory and lets other requests in."""
        rows: list[Any] = []
        for answer in self:
            if (size := len(answer.columns["estimate"])) <= SLICE_ROWS:
                rows += shape(json_columns(answer, self.query))
                continue
            for start in range(0, size, SLICE_ROWS):
                part = shape(json_columns(_slice(answer, start, start + SLICE_ROWS), self.query))
                rows.append(msgspec.Raw(encode(part)[1:-1]))
        return rows

    def file(self) -> Response:
        flag = self.query.on_error == "flag"
        tables = (result_table(a.columns, a.errors if flag else None, kept_names(a.columns)) for a in self)
        file = write_file(tables, self.parsed.reply_type)
        headers = answer_headers(self.call, self.last, self.warnings)
        return file_reply(file, self.parsed.reply_type, headers, self.call.environ)


def _slice(answer: Answer, start: int, stop: int) -> Answer:
    errors = {row - start: answer.errors[row] for row in answer.errors.keys() & range(start, stop)}
    return replace(
        answer, columns={name: each[start:stop] for name, each in answer.columns.items()}, errors=errors
    )


def answer_headers(call: Call, answer: Answer, warnings: list[Notice]) -> list[tuple[str, str]]:
    """What a table has no room for. No header holds a user's text."""
    values = {
        "Model-Id": call.loaded_model.bundle.id,
        "Level": str(answer.level),
        "Method": answer.method,
        "Warnings": ",".join(dict.fromkeys(notice.code for notice in warnings)),
    }
    return [(f"Giveortake-{name}", value) for name, value in values.items() if value]
