"""POST /invocations: the route that SageMaker calls, with MLflow's payload forms."""

from typing import Any

from flask import Blueprint, Response

from giveortake.errors import Refusal
from giveortake.formats.codecs.json_records import from_rows
from giveortake.formats.table import Table
from giveortake.service.contract.answers import InvocationsAnswer
from giveortake.service.http.context import Call
from giveortake.service.http.json_answers import flat_rows
from giveortake.service.http.media import JSON, ROW_UNIT
from giveortake.service.http.options import PREDICT
from giveortake.service.http.replies import bytes_reply, encode
from giveortake.service.http.request import ParsedRequest, respond
from giveortake.service.http.scoring import Scoring

FORMS = ("dataframe_split", "dataframe_records", "instances", "inputs")

blueprint = Blueprint("invocations", __name__)


@blueprint.post("/invocations")
def invocations() -> Response:
    return respond(Call.to(None, "table"), PREDICT, _answer, _take_rows, usual_type=JSON, may_use_loop=True)


def _take_rows(document: dict[str, Any]) -> tuple[Table, bool]:
    forms = [document.pop(form) for form in FORMS if form in document]
    params = document.pop("params", None) or {}
    if len(forms) != 1 or not isinstance(params, dict):
        raise Refusal(
            "bad_request", f'Send one of {", ".join(FORMS)}, and any options as an object in "params".'
        )
    # MLflow ignores the keys that it does not know. An "id" out here is a client's name for its request.
    for name in document.keys() - (PREDICT.fields.keys() - {"id"}):
        del document[name]
    document.update(params)
    match forms[0]:
        case {"columns": list(names), "data": list(rows)}:
            return from_rows(names, rows), True
        case list(records):
            return Table.from_records(records, unit=ROW_UNIT), True
        case dict(columns) if any(isinstance(value, list) for value in columns.values()):
            return Table.from_columns(columns), True
        case dict(record):
            return Table.from_records([record]), True
    raise Refusal("bad_request", "Features bind by name. Send a list of records, or an object of columns.")


def _answer(call: Call, parsed: ParsedRequest) -> Response:
    scoring = Scoring(call, parsed)
    if parsed.reply_type != JSON:
        return scoring.file()
    data = encode(InvocationsAnswer(scoring.rows(flat_rows)))
    return bytes_reply(data, JSON, scoring.headers())
