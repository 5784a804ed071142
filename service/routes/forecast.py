"""POST /forecast: the next steps of each series, from the stored history and any that is sent."""

from flask import Blueprint, Response

from giveortake.errors import Refusal
from giveortake.formats import result_table
from giveortake.models.forecast.model import Forecaster
from giveortake.service.http.context import Call
from giveortake.service.http.json_answers import flat_rows, json_columns
from giveortake.service.http.media import JSON, STREAMED
from giveortake.service.http.options import FORECAST
from giveortake.service.http.replies import file_reply, json_reply, write_file
from giveortake.service.http.request import ParsedRequest, respond
from giveortake.service.http.scoring import answer_headers

blueprint = Blueprint("forecast", __name__)


@blueprint.post("/forecast")
@blueprint.post("/models/<name>/forecast")
def forecast(name: str | None = None) -> Response:
    return respond(Call.to(name, "forecast"), FORECAST, _answer)


def _answer(call: Call, parsed: ParsedRequest) -> Response:
    loaded_model, query = call.loaded_model, parsed.options.query
    history = parsed.whole() if parsed.table is not None or (parsed.body and parsed.body.size) else None
    answer = loaded_model.bundle.model_as(Forecaster).forecast(history, query, parsed.options.series)
    rows = len(answer.columns["estimate"])
    if parsed.reply_type not in STREAMED and rows > (most := call.limits.max_json_rows):
        message = f"The answer has {rows:,} rows, over JSON's limit of {most:,}. Accept CSV instead."
        raise Refusal("too_many_rows", message)
    loaded_model.meters.count_rows(rows)
    call.note(rows=rows)
    if parsed.reply_type != JSON:
        file = write_file([result_table(answer.columns)], parsed.reply_type)
        return file_reply(
            file, parsed.reply_type, answer_headers(call, answer, answer.warnings), call.environ
        )
    forecasts = flat_rows(json_columns(answer, query))
    document = {
        "model": loaded_model.label,
        "level": answer.level,
        "forecasts": forecasts,
        "warnings": answer.warnings,
    }
    return json_reply(document, call.environ)
