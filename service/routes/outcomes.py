"""The routes of a store: true values in, and coverage and training rows out."""

import math
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

import gevent
from flask import Blueprint, Response
from marshmallow import Schema

from giveortake.errors import Refusal, reworded
from giveortake.formats.table import Table
from giveortake.models.forecast.model import Forecaster
from giveortake.service.contract.answers import ModelLabel
from giveortake.service.contract.store import (
    CoverageOptions,
    ExportOptions,
    OutcomeOptions,
    OutcomesAnswer,
)
from giveortake.service.http.context import Call
from giveortake.service.http.media import CSV, JSON, STREAMED, answer_type
from giveortake.service.http.options import query_options
from giveortake.service.http.queues import QUEUES
from giveortake.service.http.replies import file_reply, json_reply, write_file
from giveortake.service.http.request import ParsedRequest, respond
from giveortake.service.problems import in_http_words

if TYPE_CHECKING:
    from giveortake.service.live.store import LiveStore

OUTCOMES, COVERAGE, EXPORT = OutcomeOptions(), CoverageOptions(), ExportOptions()
# What waits for the store takes the middle queue at least, so that it never holds up small requests.
STORE_WORK = QUEUES[1][0]

blueprint = Blueprint("outcomes", __name__)


@blueprint.post("/models/<name>/outcomes")
def take(name: str) -> Response:
    call = Call.to(name, None)
    store, waits = _store(call), []

    def answer(call: Call, parsed: ParsedRequest) -> Response:
        call.turn.require(STORE_WORK)
        loaded, key = call.loaded_model, parsed.options.id
        if store.known_state(loaded).kind.has_history:
            if key is not None:
                raise Refusal("bad_option", 'A forecaster matches by series and time. Leave "id" out.')
            from giveortake.service.live.forecast_outcomes import take_actuals

            taken = take_actuals(store, loaded, parsed.whole())
        elif key is None:
            raise Refusal("bad_option", 'Name the key column with "id", as for /predict.')
        else:
            from giveortake.service.live.outcomes import take_outcomes

            taken = take_outcomes(store, loaded, parsed.batches(only_used=True), key)
        waits.append(taken.changes_answers)
        call.note(rows=taken.rows, matched=taken.matched)
        counts = taken.matched, taken.unmatched, taken.repeated, taken.corrected
        notices = reworded(taken.notices, in_http_words)
        return json_reply(OutcomesAnswer(ModelLabel(**loaded.label), *counts, notices))

    response = respond(call, OUTCOMES, answer, usual_type=JSON)
    if any(waits):
        gevent.sleep(store.lease_seconds)
    return response


@blueprint.get("/models/<name>/coverage")
def coverage(name: str) -> Response:
    return _read(Call.to(name, None), COVERAGE, _coverage, STORE_WORK)


@blueprint.get("/models/<name>/outcomes")
def export(name: str) -> Response:
    return _read(Call.to(name, None), EXPORT, _export, math.inf)


def _store(call: Call) -> "LiveStore":
    if call.store is None:
        raise Refusal("no_store", "This server keeps nothing. Start it with a store.")
    return call.store


def _read(
    call: Call, schema: Schema, answer: Callable[[Call, "LiveStore", dict[str, Any]], Response], work: float
) -> Response:
    store, options = _store(call), query_options(schema, call.environ.get("QUERY_STRING", ""))
    for name, default in (("since", 0.0), ("until", math.inf)):
        options[name] = options[name].timestamp() if name in options else default
    return call.turn.run(lambda: answer(call, store, options), work)


def _coverage(call: Call, store: "LiveStore", options: dict[str, Any]) -> Response:
    # Its statistics load scipy, which answering never needs.
    from giveortake.service.live.coverage import served_coverage

    if options.get("by"):
        call.turn.require(math.inf)
    loaded, since = call.loaded_model, max(options["since"], store.cutoff)
    correction = store.state(loaded).applied

    def read() -> dict[str, Any]:
        with store.database.reading(loaded.name) as transaction:
            return served_coverage(
                transaction, loaded, since, options.get("by", ()), options.get("period"), correction
            )

    return json_reply(store.guard.long(read))


def _export(call: Call, store: "LiveStore", options: dict[str, Any]) -> Response:
    from giveortake.service.live.export import actuals_table, served_tables

    bundle, answers = call.loaded_model.bundle, options.get("answers", False)
    media_type = answer_type(call.environ.get("HTTP_ACCEPT", ""), CSV)

    since, until = options["since"], options["until"]
    most = call.limits.max_rows if media_type in STREAMED else call.limits.max_json_rows

    def read() -> Response:
        with store.database.reading(call.loaded_model.name) as transaction:
            if isinstance(bundle.model, Forecaster) and not answers:
                tables: Iterable[Table] = [actuals_table(transaction, bundle.model, since, until, most)]
            else:
                tables = served_tables(transaction, bundle, max(since, store.cutoff), until, most, answers)
            file = write_file(tables, media_type, options.get("raw_text", False))
            return file_reply(file, media_type, [])

    return store.guard.long(read)
