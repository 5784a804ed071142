"""What a request asks, whatever form it came in: options, and rows as tables."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from flask import Response
from marshmallow import Schema

from giveortake.errors import Refusal
from giveortake.formats import read_batches, read_table
from giveortake.formats.table import Table
from giveortake.service.http.bodies import Body
from giveortake.service.http.context import Call
from giveortake.service.http.documents import read_document
from giveortake.service.http.media import JSON, STREAMED, answer_type, body_type
from giveortake.service.http.options import EVALUATE, Options, read_options

# Up to here a request is answered on the event loop: a thread would cost more than it saves.
BRIEF_BYTES, BRIEF_ROWS = 1 << 15, 256
# A table of up to this many cells, some 50 MB, is read once. A larger one is read again, not held.
HELD_CELLS = 4_000_000
# Quantiles and thresholds widen every row, so many of them lower the limit on rows.
FREE_QUESTIONS = 20
SEND_STREAMED = "Send and accept CSV, Parquet or Arrow, whose limit is higher."
SEND_PARTS = "Send it in parts."


@dataclass(slots=True)
class ParsedRequest:
    """Rows from JSON are in `table`; those of any other format stay in `body` until they are needed."""

    options: Options
    reply_type: str
    most_rows: int
    table: Table | None = None
    body: Body | None = None
    body_type: str = JSON
    as_records: bool = False

    def batches(self) -> Iterable[Table]:
        if self.table is not None:
            return (self.table,)
        if self.body is None:
            raise Refusal("no_rows", 'There are no rows. Send {"instances": [{"name": value}]}, or a table.')
        # Reading costs far less than answering, so a first pass makes a refusal quick.
        rows, held = 0, []
        for batch in self._read(self.body):
            self.check_rows(rows := rows + len(batch))
            if rows * len(batch.columns) <= HELD_CELLS:
                held.append(batch)
        return held if sum(map(len, held)) == rows else self._read(self.body)

    def whole(self) -> Table:
        batches = self.batches()
        if self.body is None:
            return next(iter(batches))
        self.body.file.seek(0)
        return read_table(self.body.file, self.body_type, day_first=self.options.day_first)

    def check_rows(self, rows: int) -> None:
        if rows > self.most_rows:
            advice = SEND_PARTS if {self.body_type, self.reply_type} <= STREAMED else SEND_STREAMED
            raise Refusal(
                "too_many_rows", f"The request is over the limit of {self.most_rows:,} rows. {advice}"
            )

    def _read(self, body: Body) -> Iterator[Table]:
        body.file.seek(0)
        return read_batches(body.file, self.body_type, day_first=self.options.day_first)


def receive(call: Call, media_type: str) -> Body:
    limits = call.limits
    most_mb, advice = (
        (limits.max_body_mb, SEND_PARTS) if media_type in STREAMED else (limits.max_json_mb, SEND_STREAMED)
    )
    return Body(call.environ, most_mb, limits.stall_seconds, advice)


def take_rows(document: dict[str, Any]) -> tuple[Table | None, bool]:
    """Take the rows out of a JSON body, leaving its options. Also says whether they were records."""
    records, columns = document.pop("instances", None), document.pop("columns", None)
    if columns is None and isinstance(records, list):
        return Table.from_records(records), True
    if records is None and isinstance(columns, dict):
        return Table.from_columns(columns), False
    if records is None and columns is None:
        return None, False
    raise Refusal("bad_request", 'Send either "instances", a list of rows, or "columns", an object of lists.')


def respond(
    call: Call,
    schema: Schema,
    answer: Callable[[Call, ParsedRequest], Response],
    take: Callable[[dict[str, Any]], tuple[Table | None, bool]] = take_rows,
    usual_type: str | None = None,
    brief_rows: int = 0,
) -> Response:
    """Read the request, then `answer` it: on a thread, unless it is JSON of at most `brief_rows`."""
    media_type = body_type(call.environ.get("CONTENT_TYPE", ""))
    reply_type = answer_type(call.environ.get("HTTP_ACCEPT", ""), usual_type or media_type)
    with receive(call, media_type) as body:

        def read() -> ParsedRequest:
            if media_type != JSON:
                return ask(call, schema, {}, reply_type, body=body, body_type=media_type)
            document = read_document(body.file.read(), call.limits.max_json_rows)
            table, as_records = take(document)
            return ask(call, schema, document, reply_type, table, as_records=as_records)

        if body.size > BRIEF_BYTES:
            return body.run(lambda: answer(call, read()))
        parsed = read()
        if parsed.table is not None and reply_type == JSON and 0 < len(parsed.table) <= brief_rows:
            return answer(call, parsed)
        return body.run(lambda: answer(call, parsed))


def ask(
    call: Call,
    schema: Schema,
    given: dict[str, Any],
    reply_type: str,
    table: Table | None = None,
    **form: Any,
) -> ParsedRequest:
    """Check the options, which may come in the query string too, and the rows' count."""
    options = read_options(schema, given, call.environ.get("QUERY_STRING", ""))
    call.loaded_model.check_id(options.model_id)
    # An evaluation's answer is small, however many rows it judges.
    streamed = form.get("body_type") in STREAMED and (reply_type in STREAMED or schema is EVALUATE)
    most = call.limits.max_rows if streamed else call.limits.max_json_rows
    if (questions := len(options.query.quantiles) + len(options.query.thresholds)) > FREE_QUESTIONS:
        most = most * FREE_QUESTIONS // questions
    parsed = ParsedRequest(options, reply_type, most, table, **form)
    if table is not None:
        parsed.check_rows(len(table))
        table.day_first = options.day_first
    return parsed
