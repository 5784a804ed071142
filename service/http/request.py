"""What a request asks, whatever form it came in: options, and rows as tables."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from flask import Response
from marshmallow import Schema

from giveortake.errors import Refusal
from giveortake.formats import read_batches, read_table
from giveortake.formats.table import Table
from giveortake.service.http.bodies import Upload
from giveortake.service.http.context import Call
from giveortake.service.http.documents import read_document
from giveortake.service.http.media import JSON, STREAMED, answer_type, body_type
from giveortake.service.http.options import EVALUATE, Options, read_options
from giveortake.service.http.spool import Spool

# How a message places a row of JSON, Parquet or Arrow. A text file's rows are placed by their lines.
ROW_UNIT = "the row at index"
# A first guess at a body's work, before it is read.
BYTES_PER_VALUE = 4
RESULTS_PER_ROW = 13
# A table of up to this many cells, some 50 MB, is read once. A larger one is read again, not held.
HELD_CELLS = 4_000_000
# Quantiles and thresholds widen every row, so many of them lower the limit on rows.
FREE_QUESTIONS = 20
SEND_STREAMED = "Send and accept CSV, Parquet or Arrow, whose limit is higher."
SEND_PARTS = "Send it in parts."

RowTaker = Callable[[dict[str, Any]], tuple[Table | None, bool]]


@dataclass(slots=True)
class ParsedRequest:
    """Rows from JSON are in `table`; those of any other format stay in `body` until they are needed.

    `batches` and `whole` refuse rows past the limits, and may start the route's answer again in a queue for
    larger work. Call them before anything that must happen only once.
    """

    call: Call
    options: Options
    reply_type: str
    most_rows: int
    table: Table | None = None
    body: Spool | None = None
    body_type: str = JSON
    as_records: bool = False

    def batches(self) -> Iterable[Table]:
        if self.table is not None:
            self._admit(len(self.table), len(self.table.columns))
            return (self.table,)
        if self.body is None:
            raise Refusal("no_rows", 'There are no rows. Send {"instances": [{"name": value}]}, or a table.')
        # Reading costs far less than answering, so a first pass makes a refusal quick.
        rows, held = 0, []
        for batch in self._read(self.body):
            rows += len(batch)
            self._admit(rows, len(batch.columns))
            if rows * len(batch.columns) <= HELD_CELLS:
                held.append(batch)
        return held if sum(map(len, held)) == rows else self._read(self.body)

    def whole(self) -> Table:
        batches = self.batches()
        if self.body is None:
            return next(iter(batches))
        return _placed_by_index(read_table(self.body.file, self.body_type, **self._reading(self.body)))

    def check_rows(self, rows: int) -> None:
        if rows > self.most_rows:
            advice = SEND_PARTS if {self.body_type, self.reply_type} <= STREAMED else SEND_STREAMED
            message = f"The request is over the limit of {self.most_rows:,} rows. {advice}"
            raise Refusal("too_many_rows", message)

    def _admit(self, rows: int, columns: int) -> None:
        self.check_rows(rows)
        query = self.options.query
        self.call.turn.require(rows * (columns + RESULTS_PER_ROW + len(query.quantiles + query.thresholds)))

    def _read(self, body: Spool) -> Iterator[Table]:
        return map(_placed_by_index, read_batches(body.file, self.body_type, **self._reading(body)))

    def _reading(self, body: Spool) -> dict[str, Any]:
        body.file.seek(0)
        return {"day_first": self.options.day_first}


def _placed_by_index(table: Table) -> Table:
    if table.unit == "row":
        table.unit = ROW_UNIT
    return table


def receive(call: Call, media_type: str) -> Spool:
    limits = call.limits
    if media_type in STREAMED:
        upload = Upload(call.environ, limits.max_body_mb, SEND_PARTS)
    else:
        upload = Upload(call.environ, limits.max_json_mb, SEND_STREAMED)
    return upload.receive(call.spool_space, limits.stall_seconds)


def take_rows(document: dict[str, Any]) -> tuple[Table | None, bool]:
    """Take the rows out of a JSON body, leaving its options. Also says whether they were records."""
    records, columns = document.pop("instances", None), document.pop("columns", None)
    if columns is None and isinstance(records, list):
        return Table.from_records(records, unit=ROW_UNIT), True
    if records is None and isinstance(columns, dict):
        return Table.from_columns(columns), False
    if records is None and columns is None:
        return None, False
    raise Refusal("bad_request", 'Send either "instances", a list of rows, or "columns", an object of lists.')


def respond(
    call: Call,
    schema: Schema,
    answer: Callable[[Call, ParsedRequest], Response],
    take: RowTaker = take_rows,
    usual_type: str | None = None,
    may_use_loop: bool = False,
) -> Response:
    """Receive and parse the request, then `answer` it in the queue that suits its work.

    `schema` checks the options, and `take` finds the rows in a JSON body. The answer comes as `usual_type`,
    or else in the body's format, unless the client accepts another. With `may_use_loop`, a little JSON is
    answered on the event loop, unless `answer` calls `call.turn.leave_loop()`.
    """
    media_type = body_type(call.environ.get("CONTENT_TYPE", ""))
    reply_type = answer_type(call.environ.get("HTTP_ACCEPT", ""), usual_type or media_type)
    with receive(call, media_type) as body:

        def job() -> Response:
            if media_type != JSON:
                return answer(call, parse(call, schema, {}, reply_type, body=body, body_type=media_type))
            document = read_document(body.read_all(), call.limits.max_json_rows)
            table, as_records = take(document)
            return answer(call, parse(call, schema, document, reply_type, table, as_records=as_records))

        may_use_loop = may_use_loop and media_type == reply_type == JSON
        return call.turn.run(job, body.size / BYTES_PER_VALUE, may_use_loop)


def parse(
    call: Call,
    schema: Schema,
    given: dict[str, Any],
    reply_type: str,
    table: Table | None = None,
    body: Spool | None = None,
    body_type: str = JSON,
    as_records: bool = False,
) -> ParsedRequest:
    """Check the options, which may come in the query string too, and the number of rows."""
    options = read_options(schema, given, call.environ.get("QUERY_STRING", ""))
    call.loaded_model.check_id(options.model_id)
    # An evaluation's answer is small, however many rows it judges.
    streamed = body_type in STREAMED and (reply_type in STREAMED or schema is EVALUATE)
    most = call.limits.max_rows if streamed else call.limits.max_json_rows
    if (questions := len(options.query.quantiles) + len(options.query.thresholds)) > FREE_QUESTIONS:
        most = most * FREE_QUESTIONS // questions
    parsed = ParsedRequest(call, options, reply_type, most, table, body, body_type, as_records)
    if table is not None:
        parsed.check_rows(len(table))
        table.day_first, table.unit = options.day_first, ROW_UNIT
    return parsed
