"""The shapes of requests. marshmallow checks a request's options; the model checks its rows."""

from collections.abc import Mapping
from typing import Any

from marshmallow import EXCLUDE, Schema, ValidationError, fields, validate

from giveortake.errors import Refusal
from giveortake.formats.table import quote
from giveortake.service.protocols.tensors import DATATYPES

MOST_QUESTIONS = 100
MOST_ITEMS = 10_000


class Whole(fields.Integer):
    """Takes "3" from a query string, as a strict Integer would not, yet does not round 2.5."""

    def _validated(self, value: Any) -> int:
        if isinstance(value, float) and not value.is_integer():
            raise self.make_error("invalid")
        return super()._validated(value)


def about(text: str, **more: Any) -> dict[str, Any]:
    return {"metadata": {"description": text, **more}}


def _numbers(text: str) -> fields.List[float]:
    return fields.List(fields.Float(), validate=validate.Length(max=MOST_QUESTIONS), **about(text))


class EvaluateOptions(Schema):
    level = fields.Float(
        allow_none=True,
        **about("The share of true values to cover, such as 0.9. The default is the model's own."),
    )
    model_id = fields.String(allow_none=True, **about("Answer 409 unless the model with this id answers."))
    dates = fields.String(
        validate=validate.OneOf(["day-first", "month-first"]),
        **about("How these rows write dates such as 03/04/2025. The default is as in training."),
    )


class _Questions(EvaluateOptions):
    quantiles = _numbers("Probabilities. Each gives the value that the truth stays under that often.")
    thresholds = _numbers("Values. Each gives the chance that the truth is above it.")


class PredictOptions(_Questions):
    methods = fields.List(fields.String(), **about("The interval methods to report. The default is all."))
    keep = fields.List(
        fields.String(), **about("Columns to copy into the answer, such as an id, or * for all.")
    )
    on_error = fields.String(
        validate=validate.OneOf(["refuse", "flag"]),
        **about("Whether a bad row refuses the request, or gets an error in place of its results."),
    )


class ForecastOptions(_Questions):
    horizon = Whole(allow_none=True, **about("Steps ahead, up to the trained horizon, which is the default."))
    total = fields.Boolean(**about("Add an interval for the running total."))


class ForecastJsonOptions(ForecastOptions):
    series = fields.List(
        fields.Dict(), allow_none=True, **about('Only these series, each by its key, as in {"sku": "A"}.')
    )


class _Open(Schema):
    """The Open Inference Protocol lets clients add keys of their own."""

    class Meta:
        unknown = EXCLUDE


class InputParameters(_Open):
    binary_data_size = fields.Integer(strict=True, validate=validate.Range(min=0))


class InputTensor(_Open):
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


class OutputParameters(_Open):
    binary_data = fields.Boolean()


class OutputRequest(_Open):
    name = fields.String(required=True, **about("A column of the flat form."))
    parameters = fields.Nested(OutputParameters, load_default=dict)


class InferRequest(_Open):
    id = fields.String(allow_none=True)
    parameters = fields.Dict(
        load_default=dict, **about("The options of /predict. Lists may be comma-separated.")
    )
    inputs = fields.List(fields.Nested(InputTensor), required=True)
    outputs = fields.List(fields.Nested(OutputRequest), load_default=list)


def checked(schema: Schema, given: Mapping[str, Any]) -> dict[str, Any]:
    """What the schema makes of `given`, or a refusal that names the first fault."""
    for name, value in given.items():
        if schema.unknown != EXCLUDE and name not in schema.fields:
            known = ", ".join(schema.fields)
            message = f'{quote(name)} is not an option. Rows go under "instances". The options are {known}.'
            raise Refusal("bad_option", message)
        if isinstance(value, list) and len(value) > MOST_ITEMS:  # marshmallow would check every item first.
            raise Refusal(
                "bad_option", f'"{name:.60}" has {len(value):,} items, and the limit is {MOST_ITEMS:,}.'
            )
    try:
        loaded: dict[str, Any] = schema.load(given)
    except ValidationError as error:
        fault, path = error.messages, []
        while isinstance(fault, dict):
            key, fault = next(iter(fault.items()))
            path += [] if key == "_schema" else [str(key)]
        raise Refusal("bad_option", f'"{".".join(path)}": {fault[0]}') from error
    return loaded
