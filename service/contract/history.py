"""The request and the answer of a forecaster's history."""

from typing import Annotated, Any

from msgspec import Meta, Struct

from giveortake.service.contract.answers import ModelLabel
from giveortake.service.contract.requests import ForecastRequest


class HistoryRequest(ForecastRequest):
    class Meta:
        fields = ("series", "model_id", "dates", "instances", "columns")


class HistoryOptions(ForecastRequest):
    class Meta:
        fields = ("series", "model_id", "dates")


class History(Struct):
    model: ModelLabel
    times: list[Any]
    values: Annotated[list[float | None], Meta(description="Null is a gap.")]
    next_times: Annotated[list[Any], Meta(description="The times of the steps ahead.")]
    plan: Annotated[
        dict[str, list[Any]],
        Meta(
            description="Each known driver at next_times: as stored or sent, or else the series' usual value."
        ),
    ]
    planned_steps: Annotated[int, Meta(description="How many of the first steps need no usual value.")]
    series: Annotated[
        int, Meta(description="The number of series in the model, or in the rows that were sent.")
    ]
    keys: Annotated[list[dict[str, str]], Meta(description="The first 100 of them.")]
