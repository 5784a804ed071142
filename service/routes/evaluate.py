"""POST /models/{name}/evaluate: rows with their true values in; coverage out, and into the metrics."""

from collections.abc import Sequence

from flask import Blueprint, Response
from msgspec import Struct
from msgspec.structs import asdict

from giveortake.service.contract.answers import ForecastEvaluationAnswer, TableEvaluationAnswer
from giveortake.service.http.context import Call
from giveortake.service.http.media import JSON
from giveortake.service.http.options import EVALUATE
from giveortake.service.http.replies import json_reply
from giveortake.service.http.request import ParsedRequest, respond

ANSWERS: dict[str, type[Struct]] = {"table": TableEvaluationAnswer, "forecast": ForecastEvaluationAnswer}

blueprint = Blueprint("evaluate", __name__)


@blueprint.post("/models/<name>/evaluate")
def evaluate_rows(name: str) -> Response:
    return respond(Call.to(name, None), EVALUATE, _answer, usual_type=JSON)


def _answer(call: Call, parsed: ParsedRequest) -> Response:
    # Its statistics load scipy, which answering never needs.
    from giveortake.models.evaluation.evaluate import evaluate

    bundle, query = call.loaded_model.bundle, parsed.options.query
    batches = parsed.batches(only_used=True) if bundle.kind == "table" else ()
    # Series are read whole. So are rows that are few enough to hold, which leaves out a row of totals.
    data = parsed.whole(only_used=True) if isinstance(batches, Sequence) else batches
    result = evaluate(bundle, data, query.level, query.by)
    if call.store is None:  # With one, the metrics are of the bounds that were served.
        # Rows of one group or series count as the fewer independent rows that they are worth.
        effect = result.design_effect
        call.loaded_model.meters.count_coverage(result.rows / effect, result.covered / effect, result.level)
    call.note(rows=result.rows, lost=result.lost)
    return json_reply(ANSWERS[bundle.kind](**asdict(result), model=call.loaded_model.label))
