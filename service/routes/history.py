"""/models/{name}/history: what one series' forecast goes on from, for drawing beside it."""

from typing import Any

import numpy as np
from flask import Blueprint, Response, request

from giveortake.errors import Refusal
from giveortake.formats.table import Table
from giveortake.models.forecast.model import LISTED, Forecaster
from giveortake.models.forecast.series.plan import starting_plan
from giveortake.models.forecast.series.selection import Selection
from giveortake.service.contract.answers import ModelLabel
from giveortake.service.contract.history import History, HistoryOptions
from giveortake.service.http.context import Call
from giveortake.service.http.replies import json_reply
from giveortake.service.http.request import ParsedRequest, respond

MOST_VALUES = 1000
OPTIONS = HistoryOptions()

blueprint = Blueprint("history", __name__)


@blueprint.get("/models/<name>/history")
def stored(name: str) -> Response:
    """The query string names one series by its key: ?store=7&sku=A."""
    call, key = Call.to(name, "forecast"), request.args.to_dict()
    return call.turn.run(lambda: _reply(call, None, [key]), 0, may_use_loop=call.store is None)


@blueprint.post("/models/<name>/history")
def with_rows(name: str) -> Response:
    """The rows are laid over the stored history, as for a forecast. Nothing is kept."""
    return respond(Call.to(name, "forecast"), OPTIONS, _answer)


def _answer(call: Call, parsed: ParsedRequest) -> Response:
    return _reply(call, parsed.whole() if parsed.has_rows else None, parsed.options.query.series)


def _reply(call: Call, rows: Table | None, keys: list[dict[str, Any]] | None) -> Response:
    """With no `keys`, the first series answers."""
    loaded = call.loaded_model
    model = call.store.forecaster(loaded) if call.store else loaded.bundle.model_as(Forecaster)
    schema, past = model.schema, model.past if rows is None else model.read(rows)[0]
    chosen = Selection.of(schema, past, keys).series
    if keys is not None and len(chosen) > 1:
        raise Refusal("bad_series", f"A history is of one series, but {len(chosen):,} were named.")
    at = int(chosen[0])
    length = past.panel.lengths[[at]]
    shown = np.minimum(length, MOST_VALUES)
    labels = Selection(schema, past, chosen[:1]).labels(length - shown, shown + model.horizon)
    times, count = labels[schema.time], int(shown[0])
    plan = starting_plan(schema, past, at, model.horizon)
    answer = History(
        model=ModelLabel(**call.loaded_model.label),
        times=times[:count],
        values=past.panel.values_at(chosen[:1], length - shown, count)[0].tolist(),  # NaN is written as null
        next_times=times[count:],
        plan=plan.drivers,
        planned_steps=plan.stored,
        series=len(past.keys),
        keys=[dict(zip(schema.series, key, strict=True)) for key in past.keys[:LISTED]],
    )
    return json_reply(answer)
