"""The one road from a request's rows to a table model's answers, for every route and format."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import msgspec
import numpy as np
from flask import Response

from formats import result_table
from formats.problems import Notice
from models.question import Answer, kept_names
from service.asked import Asked
from service.context import Call
from service.json_answers import Columns, json_columns
from service.replies import encode, file_reply, write_file

SLICE_ROWS = 512


class Scoring:
    """Answers batch by batch. Once they are all given, `last` and `warnings` speak for the whole request."""

    last: Answer
    warnings: list[Notice]

    def __init__(self, call: Call, asked: Asked) -> None:
        self.call, self.asked, self.question = call, asked, asked.options.question

    def __iter__(self) -> Iterator[Answer]:
        served = self.call.served
        warnings: dict[tuple[str, str | None], Notice] = {}
        rows = unfamiliar = flagged = 0
        for batch in self.asked.batches():
            if self.question.keep == ("*",):
                self.question = replace(self.question, keep=tuple(batch.columns))
            self.last = answer = served.bundle.model.predict(batch, self.question)
            for notice in answer.warnings:
                warnings.setdefault((notice.code, notice.column), notice)
            rows, flagged = rows + len(batch), flagged + len(answer.errors)
            unfamiliar += int(np.count_nonzero(answer.columns["unfamiliar"]))
            yield answer
        self.warnings = list(warnings.values())
        served.meters.count_rows(rows, unfamiliar, flagged)
        self.call.note(rows=rows)

    def columns(self) -> Columns:
        whole, *later = [json_columns(answer, self.question) for answer in self]
        for part in later:
            for name, values in part.items():
                whole[name] += values
        return whole

    def rows(self, shape: Callable[[Columns], list[Any]]) -> list[Any]:
        """Many rows are encoded a slice at a time, which bounds memory and lets other requests in."""
        rows: list[Any] = []
        for answer in self:
            if (size := len(answer.columns["estimate"])) <= SLICE_ROWS:
                rows += shape(json_columns(answer, self.question))
                continue
            for start in range(0, size, SLICE_ROWS):
                part = shape(json_columns(_slice(answer, start, start + SLICE_ROWS), self.question))
                rows.append(msgspec.Raw(encode(part)[1:-1]))
        return rows

    def file(self) -> Response:
        flag = self.question.on_error == "flag"
        tables = (result_table(a.columns, a.errors if flag else None, kept_names(a.columns)) for a in self)
        file = write_file(tables, self.asked.reply_type)
        headers = answer_headers(self.call, self.last, self.warnings)
        return file_reply(file, self.asked.reply_type, headers, self.call.environ)


def _slice(answer: Answer, start: int, stop: int) -> Answer:
    errors = {row - start: answer.errors[row] for row in answer.errors.keys() & range(start, stop)}
    return replace(
        answer, columns={name: each[start:stop] for name, each in answer.columns.items()}, errors=errors
    )


def answer_headers(call: Call, answer: Answer, warnings: list[Notice]) -> list[tuple[str, str]]:
    """What a table has no room for. No header holds a user's text."""
    values = {
        "Model-Id": call.served.bundle.id,
        "Level": str(answer.level),
        "Method": answer.method,
        "Warnings": ",".join(dict.fromkeys(notice.code for notice in warnings)),
    }
    return [(f"Giveortake-{name}", value) for name, value in values.items() if value]
