"""GET /models/{name}/history: the stored values that a forecast goes on from, for drawing beside it."""

import numpy as np
from flask import Blueprint, Response, request

from giveortake.service.contract.answers import History, ModelLabel
from giveortake.service.http.context import Call
from giveortake.service.http.replies import json_reply

MOST_VALUES = 1000

blueprint = Blueprint("history", __name__)


@blueprint.get("/models/<name>/history")
def history(name: str) -> Response:
    """The query string names one series by its key: ?store=7&sku=A."""
    loaded_model = Call.to(name, "forecast").loaded_model
    model = loaded_model.bundle.model
    schema, past = model.schema, model.past
    columns = model.history([request.args.to_dict()], MOST_VALUES)
    at = past.find(tuple(columns[column][0] for column in schema.series))
    ticks = past.panel.last_ticks[at] + 1 + np.arange(model.horizon)
    next_times = schema.calendar.times(ticks, np.repeat(past.phases[at], len(ticks)))
    values = columns[schema.target].tolist()  # A gap's NaN is written as null.
    return json_reply(History(ModelLabel(**loaded_model.label), columns[schema.time], values, next_times))
