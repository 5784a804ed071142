"""What a request asks, whatever form it came in: options, and rows as tables."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qs

from flask import Response
from marshmallow import Schema

from giveortake.errors import Refusal
from giveortake.formats.sniffing.text import check_encoding
from giveortake.formats.table import Table, quote
from giveortake.models.sizing import JobSize, checking_sizes
from giveortake.service.contract.history import HistoryOptions
from giveortake.service.contract.requests import (
    CompareOptions,
    EvaluateOptions,
    ForecastOptions,
    PredictOptions,
)
from giveortake.service.http.bodies import Upload
from giveortake.service.http.context import Call
from giveortake.service.http.documents import read_document
from giveortake.service.http.media import (
    COLUMNAR,
    JSON,
    ROW_UNIT,
    STREAMED,
    answer_type,
    body_charset,
    body_type,
)
from giveortake.service.http.options import Options, read_options
from giveortake.service.http.spool import Spool
from giveortake.service.limits.budget import (
    BYTES_PER_VALUE,
    MOST_FEATURES_AT_ONCE,
    SEND_PARTS,
    SEND_STREAMED,
    Budget,
    extras_per_row,
)
from giveortake.service.limits.jobs import JobSizer, Task
from giveortake.service.limits.used_columns import UsedColumns

if TYPE_CHECKING:
    from giveortake.service.http.table_bodies import TableBody

RowTaker = Callable[[dict[str, Any]], tuple[Table | None, bool]]


@dataclass(slots=True)
class ParsedRequest:
    """Rows from JSON are in `table`; those of any other format stay in `body` until they are needed.

    `batches` and `whole` refuse rows past the limits, and may start the route's answer again in a queue for
    larger work. Call them before anything that must happen only once. With `only_used`, they may leave out
    columns that neither a table model nor an option names.
    """

    call: Call
    options: Options
    reply_type: str
    budget: Budget
    task: Task
    table: Table | None = None
    body: Spool | None = None
    body_type: str = JSON
    as_records: bool = False

    @property
    def has_rows(self) -> bool:
        return self.table is not None or (self.body is not None and self.body.size > 0)

    def batches(self, only_used: bool = False) -> Iterable[Table]:
        if self.body is None:
            batches: Iterable[Table] = (self.whole(),)
        else:
            batches = self._table_body(self.body, only_used).batches(self.options.query.keep)
        # A column of text has over a hundred features.
        most_rows = MOST_FEATURES_AT_ONCE // self.budget.features
        if isinstance(batches, tuple | list) and sum(map(len, batches)) <= most_rows:
            return batches
        return (part for batch in batches for part in _in_parts(batch, most_rows))

    def whole(self, only_used: bool = False) -> Table:
        if self.body is not None:
            return self._table_body(self.body, only_used).whole()
        if self.table is None:
            raise Refusal("no_rows", 'There are no rows. Send {"instances": [{"name": value}]}, or a table.')
        rows, query = len(self.table), self.options.query
        self.call.turn.require(self.budget.work(rows, BYTES_PER_VALUE * rows * len(self.table.columns)))
        if rows > 1 and (self.task != "predict" or query.keep or query.by):
            sizer = self._sizer()
            sizer.add(self.table)
            for size in sizer.sizes():
                self.admit(size)
        return self.table

    def admit(self, size: JobSize) -> None:
        self.budget.check_job(size)
        self.call.turn.require(size.values)

    def _sizer(self) -> JobSizer:
        bundle = self.call.loaded_model.bundle
        return JobSizer(bundle, self.options.query, self.task, self.budget.streams_answer)

    def _table_body(self, body: Spool, only_used: bool) -> "TableBody":
        # A worker that is sent only JSON never loads polars.
        from giveortake.service.http.table_bodies import TableBody

        call, bundle, columns = self.call, self.call.loaded_model.bundle, None
        query = self.options.query
        if (
            only_used
            and self.body_type in COLUMNAR
            and bundle.model.reads_row_by_row
            and query.keep != ("*",)
        ):
            columns = UsedColumns(bundle, query)
        encoding = _encoding(call.environ.get("CONTENT_TYPE", ""))
        day_first, sizer = self.options.day_first, self._sizer()
        return TableBody(
            body, self.body_type, encoding, day_first, self.budget, call.turn, sizer, self.admit, columns
        )


def _in_parts(table: Table, most_rows: int) -> Iterator[Table]:
    if len(table) <= most_rows:
        yield table
        return
    for start in range(0, len(table), most_rows):
        yield table.take(range(start, min(start + most_rows, len(table))))


def _encoding(content_type: str) -> str | None:
    if (charset := body_charset(content_type)) is None:
        return None
    try:
        return check_encoding(charset)
    except Refusal:
        message = f"The charset {quote(charset)} is unknown. Name one such as utf-8 or windows-1252."
        raise Refusal("unsupported_media_type", message) from None


def receive(call: Call, media_type: str) -> Spool:
    limits = call.limits
    if media_type in STREAMED:
        upload = Upload(call.environ, limits.max_body_mb, SEND_PARTS)
    else:
        upload = Upload(call.environ, limits.max_json_mb, SEND_STREAMED)
    return upload.receive(call.spool_space, limits.stall_seconds)


def first_guess_at_work(body: Spool) -> float:
    """Before it is read, a body is taken to ask for as many values as it holds."""
    return 2 * body.size / BYTES_PER_VALUE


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
                parsed = parse(call, schema, {}, reply_type, body=body, body_type=media_type)
            else:
                query = call.environ.get("QUERY_STRING")
                in_query = parse_qs(query) if query else ()
                document = read_document(body.read_all(), call.limits.max_json_rows, in_query=in_query)
                table, as_records = take(document)
                parsed = parse(call, schema, document, reply_type, table, as_records=as_records)
            if parsed.task == "predict":
                return answer(call, parsed)
            with checking_sizes(parsed.admit):
                return answer(call, parsed)

        may_use_loop = may_use_loop and media_type == reply_type == JSON
        return call.turn.run(job, first_guess_at_work(body), may_use_loop)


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
    loaded, query, task = call.loaded_model, options.query, _task(type(schema))
    budget = Budget(
        call.limits,
        extras=extras_per_row(query, loaded.input_columns),
        streams_body=body_type in STREAMED,
        streams_answer=reply_type in STREAMED,
        summarises=task != "predict" or query.sum or bool(query.by),
        scores_rows=task == "predict",
        row_cost=loaded.bundle.model.row_cost(query),
        features=1 if task == "read" else loaded.features,
    )
    if table is not None:
        budget.check_rows(len(table))
        table.day_first, table.unit = options.day_first, ROW_UNIT
    return ParsedRequest(call, options, reply_type, budget, task, table, body, body_type, as_records)


@cache
def _task(schema: type[Schema]) -> Task:
    """The other routes, such as a history's, only read their rows."""
    if issubclass(schema, PredictOptions):
        return "predict"
    if issubclass(schema, EvaluateOptions | CompareOptions):
        return "evaluate"
    return "forecast" if issubclass(schema, ForecastOptions) and schema is not HistoryOptions else "read"
