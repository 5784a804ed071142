"""POST /models/{name}/evaluate: rows with their true values in; coverage out, and into the metrics."""

from flask import Blueprint, Response

from service.asked import Asked, respond
from service.context import Call
from service.media import JSON
from service.options import EVALUATE
from service.replies import json_reply

blueprint = Blueprint("evaluate", __name__)


@blueprint.post("/models/<name>/evaluate")
def evaluate_rows(name: str) -> Response:
    return respond(Call.to(name, None), EVALUATE, _answer, usual_type=JSON)


def _answer(call: Call, asked: Asked) -> Response:
    from models.evaluation import evaluate  # Its statistics load scipy, which answering never needs.

    result = evaluate(call.served.bundle, asked.whole(), asked.options.question.level)
    # Rows of one group or series count as the fewer independent rows that they are worth.
    rows, covered = (result[name] / result["design_effect"] for name in ("rows", "covered"))
    call.served.meters.count_coverage(rows, covered, result["level"])
    call.note(rows=result["rows"], lost=result["lost"])
    return json_reply(result | {"model": call.served.label}, call.environ)
