"""What a request asks, whatever form it came in: options, and rows as tables."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from flask import Response
from marshmallow import Schema

from giveortake.errors import Refusal
from giveortake.formats.sniffing.text import check_encoding
from giveortake.formats.table import Table, quote
from giveortake.service.contract.requests import ForecastOptions, PredictOptions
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
    SEND_PARTS,
    SEND_STREAMED,
    Budget,
    extras_per_row,
)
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
    table: Table | None = None
    body: Spool | None = None
    body_type: str = JSON
    as_records: bool = False

    @property
    def has_rows(self) -> bool:
        return self.table is not None or (self.body is not None and self.body.size > 0)

    def batches(self, only_used: bool = False) -> Iterable[Table]:
        if self.body is None:
            return (self.whole(),)
        return self._table_body(self.body, only_used).batches(self.options.query.keep)

    def whole(self, only_used: bool = False) -> Table:
        if self.body is not None:
            return self._table_body(self.body, only_used).whole()
        if self.table is None:
            raise Refusal("no_rows", 'There are no rows. Send {"instances": [{"name": value}]}, or a table.')
        rows = len(self.table)
        self.call.turn.require(self.budget.work(rows) + rows * len(self.table.columns))
        return self.table

    def _table_body(self, body: Spool, only_used: bool) -> "TableBody":
        # A worker that is sent only JSON never loads polars.
        from giveortake.service.http.table_bodies import TableBody

        call, bundle, columns = self.call, self.call.loaded_model.bundle, None
        query = self.options.query
        if only_used and self.body_type in COLUMNAR and bundle.kind == "table" and query.keep != ("*",):
            columns = UsedColumns(bundle, query)
        encoding = _encoding(call.environ.get("CONTENT_TYPE", ""))
        day_first = self.options.day_first
        return TableBody(body, self.body_type, encoding, day_first, self.budget, call.turn, columns)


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
                return answer(call, parse(call, schema, {}, reply_type, body=body, body_type=media_type))
            document = read_document(body.read_all(), call.limits.max_json_rows)
            table, as_records = take(document)
            return answer(call, parse(call, schema, document, reply_type, table, as_records=as_records))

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
    extras = extras_per_row(options.query, call.loaded_model.input_columns)
    is_summed = options.query.sum or bool(options.query.by)
    summarises = is_summed or not isinstance(schema, PredictOptions | ForecastOptions)
    cost = call.loaded_model.bundle.model.row_cost(options.query)
    budget = Budget(call.limits, extras, body_type in STREAMED, reply_type in STREAMED, summarises, cost)
    if table is not None:
        budget.check_rows(len(table))
        table.day_first, table.unit = options.day_first, ROW_UNIT
    return ParsedRequest(call, options, reply_type, budget, table, body, body_type, as_records)
