"""The shapes of requests. marshmallow checks a request's options; the model checks its rows."""

from typing import Any

from marshmallow import EXCLUDE, INCLUDE, Schema, fields, validate

from giveortake.service.protocols.tensors import DATATYPES

MOST_QUESTIONS = 100
MOST_SEGMENT_COLUMNS = 10


class Whole(fields.Integer):
    """Takes "3" from a query string, as a strict Integer would not, yet does not round 2.5."""

    def _deserialize(self, value: Any, attr: str | None, data: Any, **kwargs: Any) -> int:
        if isinstance(value, float) and not value.is_integer():
            raise self.make_error("invalid")
        return super()._deserialize(value, attr, data, **kwargs)


def about(text: str, **more: Any) -> dict[str, Any]:
    return {"metadata": {"description": text, **more}}


def _numbers(text: str) -> fields.List[float]:
    return fields.List(fields.Float(), validate=validate.Length(max=MOST_QUESTIONS), **about(text))


class RowOptions(Schema):
    level = fields.Float(
        allow_none=True,
        **about("The share of true values to cover, such as 0.9. The default is the model's own."),
    )
    model_id = fields.String(allow_none=True, **about("Answer 409 unless the model with this id answers."))
    dates = fields.String(
        validate=validate.OneOf(["day-first", "month-first"]),
        **about("How these rows write dates such as 03/04/2025. The default is as in training."),
    )


class EvaluateOptions(RowOptions):
    by = fields.List(
        fields.String(),
        validate=validate.Length(max=MOST_SEGMENT_COLUMNS),
        **about("Columns whose every value is measured and tested too. They need not be features."),
    )


class CompareOptions(RowOptions):
    candidate = fields.String(**about("Required: the name of the new model, to test against this one."))


class _Questions(RowOptions):
    quantiles = _numbers("Probabilities. Each gives the value that the truth stays under that often.")
    thresholds = _numbers("Values. Each gives the chance that the truth is above it.")
    explain = fields.Boolean(**about("Add the why_ and width_ parts, which add up to estimate and width."))
    sum = fields.Boolean(**about("Answer for the sum over rows or series, with its own interval."))
    by = fields.List(
        fields.String(),
        validate=validate.Length(max=MOST_SEGMENT_COLUMNS),
        **about("Columns. Answer with one sum for each of their values."),
    )
    raw_text = fields.Boolean(**about("In CSV or TSV, do not escape text that a spreadsheet would run."))


class PredictOptions(_Questions):
    methods = fields.List(fields.String(), **about("The interval methods to report. The default is all."))
    keep = fields.List(
        fields.String(), **about("Columns to copy into the answer, such as an id, or * for all.")
    )
    id = fields.String(**about("With a store: the key column under which each row is recorded."))
    on_error = fields.String(
        validate=validate.OneOf(["refuse", "flag"]),
        **about("Whether a bad row refuses the request, or gets an error in place of its results."),
    )


class ForecastOptions(_Questions):
    horizon = Whole(allow_none=True, **about("Steps ahead, up to the trained horizon, which is the default."))
    total = fields.Boolean(**about("Add an interval for the running total."))
    record = fields.Boolean(**about("With a store: false for a what-if, which outcomes must not judge."))


class ForecastJsonOptions(ForecastOptions):
    series = fields.List(
        fields.Dict(), allow_none=True, **about('Only these series, each by its key, as in {"sku": "A"}.')
    )


# The bodies below describe their rows for the contract only. marshmallow would take 40 us to check each row.
class _Rows(Schema):
    instances = fields.List(
        fields.Dict(), **about("One object a row, by column name. Null is a missing value.")
    )
    columns = fields.Dict(
        values=fields.List(fields.Raw(allow_none=True)), **about("In place of instances: one list a column.")
    )


class PredictRequest(PredictOptions, _Rows):
    pass


class ForecastRequest(ForecastJsonOptions, _Rows):
    pass


class EvaluateRequest(EvaluateOptions, _Rows):
    pass


class CompareRequest(CompareOptions, _Rows):
    pass


class InvocationsRequest(Schema):
    class Meta:
        unknown = INCLUDE

    dataframe_split = fields.Dict(**about('{"columns": [names], "data": [rows]}.'))
    dataframe_records = fields.List(fields.Dict())
    instances = fields.Raw(**about("A list of records, or one list a column."))
    inputs = fields.Raw(**about("A list of records, or one list a column."))
    params = fields.Nested(PredictOptions, allow_none=True)


class _Extensible(Schema):
    """The Open Inference Protocol lets clients add keys of their own."""

    class Meta:
        unknown = EXCLUDE


class InputParameters(_Extensible):
    binary_data_size = fields.Integer(strict=True, validate=validate.Range(min=0))


class InputTensor(_Extensible):
    name = fields.String(required=True, **about("The feature's name."))
    datatype = fields.String(required=True, validate=validate.OneOf(DATATYPES))
    shape = fields.List(
        fields.Integer(strict=True, validate=validate.Range(min=0)),
        required=True,
        validate=validate.Length(1, 2),
        **about("[rows] or [rows, 1]."),
    )
    parameters = fields.Nested(InputParameters, load_default=dict)
    data = fields.Raw()


class OutputParameters(_Extensible):
    binary_data = fields.Boolean()


class OutputRequest(_Extensible):
    name = fields.String(required=True, **about("A column of the flat form."))
    parameters = fields.Nested(OutputParameters, load_default=dict)


class InferRequest(_Extensible):
    id = fields.String(allow_none=True)
    parameters = fields.Dict(
        load_default=dict, **about("The options of /predict. Lists may be comma-separated.")
    )
    inputs = fields.List(fields.Nested(InputTensor), required=True)
    outputs = fields.List(fields.Nested(OutputRequest), load_default=list)
