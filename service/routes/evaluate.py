"""POST /models/{name}/evaluate: rows with their true values in; coverage out, and into the metrics."""

from flask import Blueprint, Response

from giveortake.service.http.context import Call
from giveortake.service.http.media import JSON
from giveortake.service.http.options import EVALUATE
from giveortake.service.http.replies import json_reply
from giveortake.service.http.request import ParsedRequest, respond

blueprint = Blueprint("evaluate", __name__)


@blueprint.post("/models/<name>/evaluate")
def evaluate_rows(name: str) -> Response:
    return respond(Call.to(name, None), EVALUATE, _answer, usual_type=JSON)


def _answer(call: Call, parsed: ParsedRequest) -> Response:
    from giveortake.models.evaluation.table import (
        evaluate,  # Its statistics load scipy, which answering never needs.
    )

    result = evaluate(call.loaded_model.bundle, parsed.whole(), parsed.options.query.level)
    # Rows of one group or series count as the fewer independent rows that they are worth.
    rows, covered = (result[name] / result["design_effect"] for name in ("rows", "covered"))
    call.loaded_model.meters.count_coverage(rows, covered, result["level"])
    call.note(rows=result["rows"], lost=result["lost"])
    return json_reply(result | {"model": call.loaded_model.label}, call.environ)
