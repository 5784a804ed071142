"""Checking a request against its marshmallow schema, with faults told in plain words."""

from collections.abc import Mapping
from typing import Any

import msgspec
from marshmallow import EXCLUDE, Schema, ValidationError, fields, validate

from giveortake.errors import Refusal
from giveortake.formats.table import quote

MOST_ITEMS = 10_000
EXPECTED = {
    fields.Boolean: "true or false",
    fields.Integer: "a whole number",
    fields.Float: "a finite number",
    fields.String: "text",
    fields.DateTime: "a date or a time, such as 2027-03-01 or 2027-03-01T12:00:00Z",
    fields.List: "a list",
    fields.Dict: "an object",
    fields.Nested: "an object",
}
_ABSENT = object()


def checked(schema: Schema, given: Mapping[str, Any], in_query: bool = False) -> dict[str, Any]:
    """What the schema makes of `given`, or a refusal that names the first fault."""
    for name, value in given.items():
        if schema.unknown != EXCLUDE and name not in schema.fields:
            known = ", ".join(schema.fields)
            hint = ' Rows go under "instances".' if not in_query else ""
            message = f"{quote(name)} is not an option.{hint} The options are {known}."
            raise Refusal("bad_option", message)
        if isinstance(value, list) and len(value) > MOST_ITEMS:  # marshmallow would check every item first.
            message = f"{quote(name)} has {len(value):,} items, and the limit is {MOST_ITEMS:,}."
            raise Refusal("bad_option", message)
    try:
        loaded: dict[str, Any] = schema.load(given)
    except ValidationError as error:
        raise Refusal("bad_option", _first_fault(schema, given, error.messages)) from None
    return loaded


def _first_fault(schema: Schema, value: Any, faults: Any) -> str:
    """Follow marshmallow's nested report down to one field, and say what that field takes."""
    field: Any = fields.Nested(schema)
    path = ""
    while isinstance(faults, dict) and "_schema" not in faults:
        key, faults = next(iter(faults.items()))
        if isinstance(field, fields.List):
            field, value, path = field.inner, value[key], f"{path}[{key}]"
        else:
            field, value, path = field.schema.fields[key], value.get(key, _ABSENT), f"{path}.{key}"
    name = path.removeprefix(".")
    if value is _ABSENT:
        return f'"{name}" is missing. It must be {_expected(field)}.'
    shown = quote(value) if isinstance(value, str) else _shown(value)
    return f'"{name}" must be {_expected(field)}, but got {shown}.'


def _shown(value: Any) -> str:
    if isinstance(value, list):
        return f"a list of {len(value):,}"
    if isinstance(value, dict):
        return "an object"
    return f"{value}" if isinstance(value, float) else f"{msgspec.json.encode(value).decode():.40}"


def _expected(field: fields.Field[Any]) -> str:
    expected = next((text for kind, text in EXPECTED.items() if isinstance(field, kind)), "a value")
    for rule in field.validators:
        if isinstance(rule, validate.OneOf):
            return "one of " + ", ".join(f'"{choice}"' for choice in rule.choices)
        if isinstance(rule, validate.Length):
            return f"{expected} of {rule.min or 0} to {rule.max} items"
        if isinstance(rule, validate.Range):
            return f"{expected} of at least {rule.min}"
    return expected
