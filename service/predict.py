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
    rows: dict[str, object]
    if asked.as_records:
        rows = {
            "predictions": scoring.rows(
                lambda part: nested_rows(part, scoring.last.methods, scoring.question)
            )
        }
    else:
        rows = {"columns": scoring.columns()}
    heading = {"model": call.served.label, "level": scoring.last.level, "method": scoring.last.method}
    document = {**heading, **rows, "warnings": scoring.warnings}
    return json_reply(document, call.environ)
