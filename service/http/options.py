"""A request's options, from its JSON or its query string, as a query for the model."""

import csv
from dataclasses import dataclass
from functools import lru_cache
from typing import Any
from urllib.parse import parse_qs

import msgspec
from marshmallow import Schema, fields

from giveortake.errors import Refusal
from giveortake.formats.names import fold
from giveortake.models.query import Query
from giveortake.service.contract.checking import checked
from giveortake.service.contract.requests import (
    CompareOptions,
    EvaluateOptions,
    ForecastJsonOptions,
    PredictOptions,
)

PREDICT, FORECAST, EVALUATE = PredictOptions(), ForecastJsonOptions(), EvaluateOptions()
COMPARE = CompareOptions()
CACHED_BYTES = 512


@dataclass(frozen=True)
class Options:
    query: Query
    model_id: str | None
    day_first: bool | None
    raw_text: bool
    id: str | None  # the key column
    record: bool
    candidate: str | None  # the model to compare with


def read_options(schema: Schema, given: dict[str, Any], query: str) -> Options:
    """A client sends the same options again and again, so short ones are checked once."""
    text = msgspec.json.encode(given)
    # NaN is written as null too, and must not pass for it.
    if len(text) > CACHED_BYTES or b"null" in text:
        return _check(schema, given, query)
    return _check_cached(schema, text, query)


@lru_cache(maxsize=256)
def _check_cached(schema: Schema, text: bytes, query: str) -> Options:
    return _check(schema, msgspec.json.decode(text), query)


def query_options(schema: Schema, query: str) -> dict[str, Any]:
    named = parse_qs(query.encode("latin-1").decode(errors="replace"), keep_blank_values=True)
    return checked(
        schema, {name: from_text(schema, name, texts) for name, texts in named.items()}, in_query=True
    )


def _check(schema: Schema, given: dict[str, Any], query: str) -> Options:
    in_query = query_options(schema, query)
    loaded = in_query | checked(schema, given)
    for name, value in in_query.items():
        if loaded[name] != value:
            raise Refusal("bad_option", f'The query string and the body differ on "{name}". Give it once.')
    model_id, dates, series = (loaded.pop(name, None) for name in ("model_id", "dates", "series"))
    raw_text, key, record = loaded.pop("raw_text", False), loaded.pop("id", None), loaded.pop("record", True)
    candidate = loaded.pop("candidate", None)
    keep = loaded.get("keep", [])
    if key is not None and keep != ["*"] and fold(key) not in map(fold, keep):
        loaded["keep"] = [key, *keep]
    parsed: dict[str, Any] = {
        name: tuple(dict.fromkeys(value)) if isinstance(value, list) else value
        for name, value in loaded.items()
    }
    day_first = None if dates is None else dates == "day-first"
    return Options(Query(**parsed, series=series), model_id, day_first, raw_text, key, record, candidate)


def from_text(schema: Schema, name: str, texts: list[str]) -> Any:
    """An option's value from a query string. A list is a repeated name, or a line of CSV: a,b,"c, d".

    A list of objects is written as JSON. Text that cannot be read is left for the schema to refuse.
    """
    field = schema.fields.get(name)
    if not isinstance(field, fields.List):
        return texts[0] if len(texts) == 1 else texts
    try:
        if isinstance(field.inner, fields.Dict):
            return [item for text in texts for item in msgspec.json.decode(text, type=list)]
        return [item for text in texts for item in next(csv.reader([text], skipinitialspace=True))]
    except (csv.Error, msgspec.DecodeError, RecursionError):
        return texts
