"""POST /predict: estimates and intervals for rows."""

from typing import Any

from flask import Blueprint, Response
from msgspec import UNSET, UnsetType

from giveortake.service.contract.answers import ModelLabel, PredictAnswer
from giveortake.service.http.context import Call
from giveortake.service.http.json_answers import Columns, encoded_columns, flat_rows, nested_rows
from giveortake.service.http.media import JSON
from giveortake.service.http.options import PREDICT
from giveortake.service.http.replies import json_reply
from giveortake.service.http.request import ParsedRequest, respond
from giveortake.service.http.scoring import Scoring

blueprint = Blueprint("predict", __name__)


@blueprint.post("/predict")
@blueprint.post("/models/<name>/predict")
def predict(name: str | None = None) -> Response:
    return respond(Call.to(name, "table"), PREDICT, _answer, may_use_loop=True)


def _answer(call: Call, parsed: ParsedRequest) -> Response:
    scoring = Scoring(call, parsed)
    if parsed.reply_type != JSON:
        return scoring.file()
    predictions: list[Any] | UnsetType = UNSET
    columns: Columns | UnsetType = UNSET
    if parsed.as_records and (scoring.query.sum or scoring.query.by):
        predictions = scoring.rows(flat_rows)
    elif parsed.as_records:
        predictions = scoring.rows(lambda part: nested_rows(part, scoring.last.methods, scoring.query))
    else:
        columns = encoded_columns(scoring.columns())
    answer = PredictAnswer(
        model=ModelLabel(**call.loaded_model.label),
        level=scoring.last.level,
        method=scoring.last.method,
        predictions=predictions,
        columns=columns,
        warnings=scoring.notices(),
        correction=scoring.correction,
    )
    return json_reply(answer)
