"""POST /forecast: the next steps of each series, from the stored history and any that is sent."""

from flask import Blueprint, Response

from formats import result_table
from formats.problems import Refusal
from service.asked import Asked, respond
from service.context import Call
from service.json_answers import flat_rows, json_columns
from service.media import JSON, STREAMED
from service.options import FORECAST
from service.replies import file_reply, json_reply, write_file
from service.scoring import answer_headers

blueprint = Blueprint("forecast", __name__)


@blueprint.post("/forecast")
@blueprint.post("/models/<name>/forecast")
def forecast(name: str | None = None) -> Response:
    return respond(Call.to(name, "forecast"), FORECAST, _answer)


def _answer(call: Call, asked: Asked) -> Response:
    served, question = call.served, asked.options.question
    history = asked.whole() if asked.table is not None or (asked.body and asked.body.size) else None
    answer = served.bundle.model.forecast(history, question, asked.options.series)
    rows = len(answer.columns["estimate"])
    if asked.reply_type not in STREAMED and rows > (most := call.limits.max_json_rows):
        message = f"The answer has {rows:,} rows, over JSON's limit of {most:,}. Accept CSV instead."
        raise Refusal("too_many_rows", message)
    served.meters.count_rows(rows)
    call.note(rows=rows)
    if asked.reply_type != JSON:
        file = write_file([result_table(answer.columns)], asked.reply_type)
        return file_reply(file, asked.reply_type, answer_headers(call, answer, answer.warnings), call.environ)
    forecasts = flat_rows(json_columns(answer, question))
    document = {
        "model": served.label,
        "level": answer.level,
        "forecasts": forecasts,
        "warnings": answer.warnings,
    }
    return json_reply(document, call.environ)
