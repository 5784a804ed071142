"""What each route takes and answers. openapi.py turns this table into the contract."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from marshmallow import Schema

from giveortake.models.bundle.file import Bundle
from giveortake.service.contract import answers, examples, history, requests, store
from giveortake.service.http.media import ARROW, CSV, PARQUET

TABLES = (CSV, PARQUET, ARROW)
BINARY = ("application/octet-stream",)
TEXT = ("text/plain",)


@dataclass(frozen=True)
class Operation:
    """`answer` is the msgspec struct of its JSON answer, or a tuple of the structs that it may be.

    `options` and `body` are marshmallow schemas.
    `other_bodies` and `other_answers` are media types beside JSON. `kind` is the kind of model that it
    asks, or None for either, and `example` makes a body that such a model answers.
    """

    method: str
    paths: tuple[str, ...]
    summary: str
    answer: Any = None
    other_answers: tuple[str, ...] = ()
    options: type[Schema] | None = None
    body: type[Schema] | None = None
    other_bodies: tuple[str, ...] = ()
    body_required: bool = True
    kind: str | None = None
    example: Callable[[Bundle], examples.Body] | None = None
    public: bool = False


def _versions(suffix: str) -> tuple[str, ...]:
    return f"/v2/models/{{name}}{suffix}", f"/v2/models/{{name}}/versions/{{version}}{suffix}"


def _live(*paths: str) -> Operation:
    return Operation("get", paths, "The server is running", answers.Live, public=True)


def _ready(*paths: str, method: str = "get") -> Operation:
    return Operation(method, paths, "A model is loaded and warm", answers.Ready, public=True)


PREDICT = Operation(
    "post",
    ("/predict", "/models/{name}/predict"),
    "Estimates and intervals",
    answers.PredictAnswer,
    TABLES,
    options=requests.PredictOptions,
    body=requests.PredictRequest,
    other_bodies=TABLES,
    kind="table",
    example=examples.question,
)
FORECAST = Operation(
    "post",
    ("/forecast", "/models/{name}/forecast"),
    "Forecasts and intervals",
    answers.ForecastAnswer,
    TABLES,
    options=requests.ForecastOptions,
    body=requests.ForecastRequest,
    other_bodies=TABLES,
    body_required=False,
    kind="forecast",
    example=examples.question,
)
EVALUATE = Operation(
    "post",
    ("/models/{name}/evaluate",),
    "Coverage and bias on rows with their true values",
    (answers.TableEvaluationAnswer, answers.ForecastEvaluationAnswer),
    options=requests.EvaluateOptions,
    body=requests.EvaluateRequest,
    other_bodies=TABLES,
    example=examples.labelled_rows,
)
COMPARE = Operation(
    "post",
    ("/models/{name}/compare",),
    "Whether another model is worse than this one, on rows with their true values",
    answers.ComparisonAnswer,
    options=requests.CompareOptions,
    body=requests.CompareRequest,
    other_bodies=TABLES,
    example=examples.labelled_rows,
)
HISTORY = Operation(
    "get",
    ("/models/{name}/history",),
    "The stored values that a forecast goes on from",
    history.History,
    kind="forecast",
)
HISTORY_WITH_ROWS = Operation(
    "post",
    ("/models/{name}/history",),
    "The same, with newer rows laid over the stored ones",
    history.History,
    options=history.HistoryOptions,
    body=history.HistoryRequest,
    other_bodies=TABLES,
    body_required=False,
    kind="forecast",
    example=examples.one_series,
)
TAKE_OUTCOMES = Operation(
    "post",
    ("/models/{name}/outcomes",),
    "True values of what was served",
    store.OutcomesAnswer,
    options=store.OutcomeOptions,
    body=store.OutcomesRequest,
    other_bodies=TABLES,
    example=store.example_outcomes,
)
COVERAGE = Operation(
    "get",
    ("/models/{name}/coverage",),
    "How the bounds that were served have done",
    store.Coverage,
    options=store.CoverageOptions,
)
EXPORT = Operation(
    "get",
    ("/models/{name}/outcomes",),
    "The served rows with their true values, as a table to train on",
    other_answers=TABLES,
    options=store.ExportOptions,
)
INFER = Operation(
    "post",
    _versions("/infer"),
    "Estimates and intervals, from one named tensor a feature",
    answers.InferAnswer,
    BINARY,
    body=requests.InferRequest,
    other_bodies=BINARY,
    kind="table",
    example=examples.tensors,
)
INVOCATIONS = Operation(
    "post",
    ("/invocations",),
    "Estimates and intervals, from MLflow's payload forms",
    answers.InvocationsAnswer,
    TABLES,
    options=requests.PredictOptions,
    body=requests.InvocationsRequest,
    other_bodies=TABLES,
    kind="table",
    example=examples.dataframe,
)

# By the heading that they stand under.
OPERATIONS = {
    "Answers": [PREDICT, FORECAST, EVALUATE, COMPARE],
    "With a store": [TAKE_OUTCOMES, COVERAGE, EXPORT],
    "Models": [
        Operation("get", ("/models",), "What is loaded", answers.Models),
        Operation(
            "get", ("/models/{name}",), "A model's schema, evaluation and example", answers.ModelDescription
        ),
        HISTORY,
        HISTORY_WITH_ROWS,
    ],
    "Operations": [
        _live("/health/live"),
        _ready("/health/ready"),
        Operation("get", ("/metrics",), "Prometheus metrics", other_answers=TEXT),
    ],
    "Open Inference Protocol": [
        Operation("get", ("/v2",), "The server's name and extensions", answers.ServerMetadata, public=True),
        _live("/v2/health/live"),
        _ready("/v2/health/ready"),
        Operation("get", _versions(""), "A table model's tensors", answers.ModelMetadata, kind="table"),
        Operation("get", _versions("/ready"), "This model is loaded", answers.ModelReady, kind="table"),
        INFER,
    ],
    "SageMaker and MLflow": [
        _ready("/ping", "/health"),
        _ready("/ping", method="post"),
        Operation("get", ("/version",), "The server's version", other_answers=TEXT, public=True),
        INVOCATIONS,
    ],
}
