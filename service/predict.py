"""POST /predict: estimates and intervals for rows."""

from flask import Blueprint, Response

from service.asked import BRIEF_ROWS, Asked, respond
from service.context import Call
from service.json_answers import nested_rows
from service.media import JSON
from service.options import PREDICT
from service.replies import json_reply
from service.scoring import Scoring

blueprint = Blueprint("predict", __name__)


@blueprint.post("/predict")
@blueprint.post("/models/<name>/predict")
def predict(name: str | None = None) -> Response:
    return respond(Call.to(name, "table"), PREDICT, _answer, brief_rows=BRIEF_ROWS)


def _answer(call: Call, asked: Asked) -> Response:
    scoring = Scoring(call, asked)
    if asked.reply_type != JSON:
        return scoring.file()
    columns, last = scoring.columns(), scoring.last
    document: dict[str, object] = {"model": call.served.label, "level": last.level, "method": last.method}
    if asked.as_records:
        document["predictions"] = nested_rows(columns, last.methods, scoring.question)
    else:
        document["columns"] = columns
    document["warnings"] = scoring.warnings
    return json_reply(document, call.environ)
