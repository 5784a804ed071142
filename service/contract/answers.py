"""The shapes of rows and answers, for the contract only: checking each row against them would cost 40 us."""

from typing import Any

from marshmallow import Schema, fields, validate

from giveortake.service.contract.requests import EvaluateOptions, ForecastJsonOptions, PredictOptions, about
from giveortake.service.protocols.tensors import DATATYPES


def _many(schema: type[Schema], **options: Any) -> fields.List[Any]:
    return fields.List(fields.Nested(schema), **options)


def _columns(**options: Any) -> fields.Dict:
    return fields.Dict(values=fields.List(fields.Raw(allow_none=True)), **options)


def _result(text: str) -> fields.Float:
    return fields.Float(required=True, allow_none=True, **about(f"{text} Null only beside an error."))


class _Rows(Schema):
    instances = fields.List(
        fields.Dict(), **about("One object a row, by column name. Null is a missing value.")
    )
    columns = _columns(**about("In place of instances: one list a column."))


class PredictRequest(PredictOptions, _Rows):
    pass


class ForecastRequest(ForecastJsonOptions, _Rows):
    pass


class EvaluateRequest(EvaluateOptions, _Rows):
    pass


class InvocationsRequest(Schema):
    dataframe_split = fields.Dict(**about('{"columns": [names], "data": [rows]}.'))
    dataframe_records = fields.List(fields.Dict())
    instances = fields.Raw(**about("A list of records, or one list a column."))
    inputs = fields.Raw(**about("A list of records, or one list a column."))
    params = fields.Nested(PredictOptions, allow_none=True)


class Model(Schema):
    name = fields.String(required=True, **about("The stem of the bundle's file."))
    id = fields.String(required=True, **about("Changes whenever the bundle does."))


class Warning(Schema):
    code = fields.String(required=True)
    message = fields.String(required=True)
    column = fields.String(required=True, allow_none=True)


class Bounds(Schema):
    lower = _result("The interval's lower end.")
    upper = _result("The interval's upper end.")


class Chance(Schema):
    probability = fields.Float(required=True, allow_none=True)
    value = fields.Float(required=True, allow_none=True)


class Prediction(Bounds):
    class Meta:
        unknown = "include"  # The kept columns.

    estimate = _result("The mean.")
    cluster = fields.Integer(required=True, allow_none=True)
    unfamiliar = fields.Boolean(required=True, allow_none=True, **about("The row is unlike any in training."))
    intervals = fields.Dict(values=fields.Nested(Bounds), required=True, **about("By method."))
    quantiles = _many(Chance)
    thresholds = _many(Chance, **about("The chance of a value above each."))
    error = fields.String(allow_none=True, **about("With on_error=flag, why this row has no results."))


class _Answer(Schema):
    model = fields.Nested(Model, required=True)
    level = fields.Float(required=True)
    warnings = _many(Warning, required=True)


class PredictAnswer(_Answer):
    method = fields.String(required=True, **about("The recommended method, which lower and upper repeat."))
    predictions = _many(Prediction, **about("In answer to instances."))
    columns = _columns(**about("The flat form, in answer to columns or a table body."))


class ForecastAnswer(_Answer):
    forecasts = fields.List(
        fields.Dict(), required=True, **about("Series, time, step, estimate, lower, upper.")
    )


class Evaluation(Schema):
    class Meta:
        unknown = "include"

    model = fields.Nested(Model, required=True)
    level = fields.Float(required=True)
    rows = fields.Integer(required=True)
    covered = fields.Integer(required=True, **about("Rows inside the recommended interval."))
    lost = fields.Boolean(required=True, **about("Coverage is lower than chance can explain."))


class InvocationsAnswer(Schema):
    predictions = fields.List(fields.Dict(), required=True, **about("The flat form, one object a row."))


class ModelSummary(Model):
    kind = fields.String(required=True, validate=validate.OneOf(["table", "forecast"]))
    level = fields.Float(required=True)
    default = fields.Boolean(required=True, **about("It answers the short route of its kind."))


class Models(Schema):
    models = _many(ModelSummary, required=True)


class ModelDescription(Model):
    class Meta:
        unknown = "include"

    kind = fields.String(required=True)
    parent = fields.String(required=True, allow_none=True, **about("The id that it was recalibrated from."))
    settings = fields.Dict(required=True)
    evaluation = fields.Dict(required=True)
    example = fields.Dict(required=True, **about("A request that this model answers."))


class History(Schema):
    model = fields.Nested(Model, required=True)
    times = fields.List(fields.Raw(), required=True)
    values = fields.List(fields.Float(allow_none=True), required=True, **about("Null is a gap."))
    next_times = fields.List(fields.Raw(), required=True, **about("The times of the steps ahead."))


class Tensor(Schema):
    name = fields.String(required=True)
    datatype = fields.String(required=True, validate=validate.OneOf(DATATYPES))
    shape = fields.List(fields.Integer(), required=True)
    parameters = fields.Dict()
    data = fields.List(fields.Raw(allow_none=True))


class InferAnswer(Schema):
    model_name = fields.String(required=True)
    model_version = fields.String(required=True)
    id = fields.String()
    parameters = fields.Dict(required=True)
    outputs = _many(Tensor, required=True)


class ModelMetadata(Schema):
    name = fields.String(required=True)
    versions = fields.List(fields.String(), required=True)
    platform = fields.String(required=True)
    inputs = _many(Tensor, required=True)
    outputs = _many(Tensor, required=True)


class Problem(Schema):
    title = fields.String(required=True)
    status = fields.Integer(required=True)
    code = fields.String(required=True, **about("Stable from release to release."))
    detail = fields.String(required=True, **about("What was found, and what to do."))
    row = fields.Integer()
    column = fields.String()
    error = fields.String(**about("Under /v2, the detail again."))
    request_id = fields.String()
