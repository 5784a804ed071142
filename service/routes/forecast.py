"""POST /forecast: the next steps of each series, from the stored history and any that is sent."""

from flask import Blueprint, Response

from giveortake.service.contract.answers import ForecastAnswer, ModelLabel
from giveortake.service.http.context import Call
from giveortake.service.http.json_answers import flat_rows
from giveortake.service.http.media import JSON
from giveortake.service.http.options import FORECAST
from giveortake.service.http.replies import json_reply
from giveortake.service.http.request import ParsedRequest, respond
from giveortake.service.http.scoring import Scoring

blueprint = Blueprint("forecast", __name__)


@blueprint.post("/forecast")
@blueprint.post("/models/<name>/forecast")
def forecast(name: str | None = None) -> Response:
    return respond(Call.to(name, "forecast"), FORECAST, _answer)


def _answer(call: Call, parsed: ParsedRequest) -> Response:
    scoring = Scoring(call, parsed, [parsed.whole() if parsed.has_rows else None])
    if parsed.reply_type != JSON:
        return scoring.file()
    rows = scoring.rows(flat_rows)
    label = ModelLabel(**call.loaded_model.label)
    return json_reply(ForecastAnswer(label, scoring.last.level, rows, scoring.notices(), scoring.correction))
