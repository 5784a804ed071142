"""The OpenAPI contract, made from the schemas. `make openapi` writes it to openapi.yaml."""

from functools import cache
from importlib.metadata import version
from typing import Any

from apispec import APISpec
from apispec.ext.marshmallow import MarshmallowPlugin
from marshmallow import Schema

from giveortake.service.contract import answers, requests
from giveortake.service.http.media import ARROW, CSV, JSON, PARQUET
from giveortake.service.http.problems import PROBLEM_TYPE

Entry = dict[str, Any]

DESCRIPTION = """Estimates with calibrated prediction intervals.

Rows come as JSON, or as a CSV, Parquet or Arrow body with the options in the query string. Any body may be
gzipped. GET /models/{name} gives an example request for each model."""
FILE = {"schema": {"type": "string", "format": "binary"}}
TABLES = {CSV: {"schema": {"type": "string"}}, PARQUET: FILE, ARROW: FILE}
OBJECT = {"type": "object"}
ANSWER_HEADERS = {
    "Giveortake-Model-Id": "The id of the bundle that answered.",
    "Giveortake-Level": "The level of the intervals.",
    "Giveortake-Method": "The method that lower and upper repeat.",
    "Giveortake-Warnings": "Warning codes, with commas between.",
}
PATH_PARAMETERS = {"name": "The stem of the bundle's file.", "version": "The bundle's id."}
EXAMPLES: dict[type[Schema], Entry] = {
    answers.PredictRequest: {
        "instances": [
            {
                "species": "Adelie",
                "island": "Torgersen",
                "bill_length_mm": 39.1,
                "bill_depth_mm": 18.7,
                "flipper_length_mm": 181,
                "sex": "male",
            }
        ],
        "level": 0.9,
    },
    answers.ForecastRequest: {"horizon": 3},
}


def _json(schema: Any) -> Entry:
    example = {"example": EXAMPLES[schema]} if isinstance(schema, type) and schema in EXAMPLES else {}
    return {JSON: {"schema": schema, **example}}


def _operation(summary: str, content: Entry, public: bool = False, **answer: Any) -> Entry:
    responses = {"200": {"description": "The answer.", "content": content, **answer}, "4XX": "Refused"}
    return {"summary": summary, "responses": responses | {"503": "Refused"}} | (
        {"security": []} if public else {}
    )


def _get(summary: str, schema: Any = OBJECT, public: bool = False) -> Entry:
    return {"get": _operation(summary, _json(schema), public)}


def _post(
    summary: str, options: type[Schema], body: type[Schema], answer: type[Schema], tables: bool = True
) -> Entry:
    headers = {
        name: {"description": text, "schema": {"type": "string"}} for name, text in ANSWER_HEADERS.items()
    }
    operation = (
        _operation(summary, _json(answer) | TABLES, headers=headers)
        if tables
        else _operation(summary, _json(answer))
    )
    request = {"required": options is not requests.ForecastOptions, "content": _json(body) | TABLES}
    return {"post": operation | {"parameters": [{"in": "query", "schema": options}], "requestBody": request}}


def _infer() -> Entry:
    binary = {"application/octet-stream": FILE}
    operation = _operation(
        "Estimates and intervals, from one named tensor a feature", _json(answers.InferAnswer) | binary
    )
    return {
        "post": operation
        | {"requestBody": {"required": True, "content": _json(requests.InferRequest) | binary}}
    }


def _paths() -> dict[str, dict[str, Entry]]:
    """By tag, then by path."""
    predict = requests.PredictOptions, answers.PredictRequest, answers.PredictAnswer
    forecast = requests.ForecastOptions, answers.ForecastRequest, answers.ForecastAnswer
    evaluate = requests.EvaluateOptions, answers.EvaluateRequest, answers.Evaluation
    invocations = requests.PredictOptions, answers.InvocationsRequest, answers.InvocationsAnswer
    live, ready = "The server is running", "A model is loaded and warm"
    key = {"name": "key", "in": "query", "description": "One series' key, such as sku=A.", "schema": OBJECT}
    history = _operation("The stored values that a forecast goes on from", _json(answers.History))
    history["parameters"] = [key]
    protocol = {
        "/v2": _get("The server's name, version and extensions", public=True),
        "/v2/health/live": _get(live, public=True),
        "/v2/health/ready": _get(ready, public=True),
    }
    for model in ("/v2/models/{name}", "/v2/models/{name}/versions/{version}"):
        protocol[model] = _get("A table model's tensors", answers.ModelMetadata)
        protocol[f"{model}/ready"] = _get("This model is loaded")
        protocol[f"{model}/infer"] = _infer()
    return {
        "Answers": {
            "/predict": _post("Estimates and intervals from the default table model", *predict),
            "/models/{name}/predict": _post("Estimates and intervals", *predict),
            "/forecast": _post("Forecasts and intervals from the default forecast model", *forecast),
            "/models/{name}/forecast": _post("Forecasts and intervals", *forecast),
            "/models/{name}/evaluate": _post(
                "Coverage on rows with their true values", *evaluate, tables=False
            ),
        },
        "Models": {
            "/models": _get("What is loaded", answers.Models),
            "/models/{name}": _get(
                "A model's schema, evaluation and example request", answers.ModelDescription
            ),
            "/models/{name}/history": {"get": history},
        },
        "Operations": {
            "/health/live": _get(live, public=True),
            "/health/ready": _get(ready, public=True),
            "/metrics": {
                "get": _operation("Prometheus metrics", {"text/plain": {"schema": {"type": "string"}}})
            },
        },
        "Open Inference Protocol": protocol,
        "SageMaker and MLflow": {
            "/ping": _get(ready, public=True) | {"post": _get(ready, public=True)["get"]},
            "/invocations": _post("Estimates and intervals, from MLflow's payload forms", *invocations),
        },
    }


@cache
def contract() -> str:
    spec = APISpec(
        "giveortake",
        version("giveortake"),
        "3.1.0",
        plugins=[MarshmallowPlugin()],
        info={"description": DESCRIPTION},
        security=[{"key": []}, {}],
    )
    key = {
        "type": "http",
        "scheme": "bearer",
        "description": "Needed when the server has GIVEORTAKE_API_KEY set.",
    }
    spec.components.security_scheme("key", key)
    problem = {
        "description": "A problem document (RFC 9457).",
        "content": {PROBLEM_TYPE: {"schema": answers.Problem}},
    }
    spec.components.response("Refused", problem)
    for tag, paths in _paths().items():
        for path, operations in paths.items():
            parameters = [
                {"name": name, "in": "path", "description": text, "schema": {"type": "string"}}
                for name, text in PATH_PARAMETERS.items()
                if f"{{{name}}}" in path
            ]
            tagged = {method: {"tags": [tag], **operation} for method, operation in operations.items()}
            spec.path(path, operations=tagged, parameters=parameters)
    return spec.to_yaml()


if __name__ == "__main__":
    print(contract(), end="")
