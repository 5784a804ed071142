"""POST /predict: estimates and intervals for rows."""

from flask import Blueprint, Response

from giveortake.service.http.context import Call
from giveortake.service.http.json_answers import nested_rows
from giveortake.service.http.media import JSON
from giveortake.service.http.options import PREDICT
from giveortake.service.http.replies import json_reply
from giveortake.service.http.request import BRIEF_ROWS, ParsedRequest, respond
from giveortake.service.http.scoring import Scoring

blueprint = Blueprint("predict", __name__)


@blueprint.post("/predict")
@blueprint.post("/models/<name>/predict")
def predict(name: str | None = None) -> Response:
    return respond(Call.to(name, "table"), PREDICT, _answer, brief_rows=BRIEF_ROWS)


def _answer(call: Call, parsed: ParsedRequest) -> Response:
    scoring = Scoring(call, parsed)
    if parsed.reply_type != JSON:
        return scoring.file()
    rows: dict[str, object]
    if parsed.as_records:
        rows = {
            "predictions": scoring.rows(lambda part: nested_rows(part, scoring.last.methods, scoring.query))
        }
    else:
        rows = {"columns": scoring.columns()}
    heading = {"model": call.loaded_model.label, "level": scoring.last.level, "method": scoring.last.method}
    document = {**heading, **rows, "warnings": scoring.warnings}
    return json_reply(document, call.environ)
