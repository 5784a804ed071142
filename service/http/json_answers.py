"""Answers as JSON values: columns, flat records, or the nested rows of /predict."""

from collections.abc import Iterable
from functools import lru_cache
from itertools import repeat
from typing import Any

import msgspec
import numpy as np

from giveortake.errors import Refusal
from giveortake.formats.table import as_list
from giveortake.models.query import Answer, Query, kept_names, quantile_column, threshold_column
from giveortake.service.contract.answers import Bounds, Prediction, Quantile, Threshold
from giveortake.service.http.replies import encode

Columns = dict[str, list[Any]]

FLAT_RESULTS = ("estimate", "lower", "upper", "cluster", "unfamiliar")
NESTED_KEYS = frozenset({"intervals", "quantiles", "thresholds"})
# Fewer rows are encoded quickest all at once.
FEW_ROWS = 50


@lru_cache(maxsize=64)
def _by_method(methods: tuple[str, ...]) -> Any:
    """A struct with a field for each method. It is built and encoded several times faster than a dict."""
    return msgspec.defstruct("Intervals", methods, gc=False)


def json_columns(answer: Answer, query: Query) -> Columns:
    """The flat form as lists. A flagged row holds nulls, and the reason under "error".

    Columns that are one array share one list."""
    lists = {
        key: column.tolist() if type(column) is np.ndarray and column.dtype.kind != "M" else as_list(column)
        for key, column in _by_identity(answer.columns).items()
    }
    columns = dict(zip(answer.columns, map(lists.__getitem__, map(id, answer.columns.values())), strict=True))
    if query.on_error == "flag":
        reasons: list[str | None] = [None] * len(columns["estimate"])
        results = list(columns.values())[len(kept_names(columns)) :]
        for row, reason in answer.errors.items():
            reasons[row] = reason
            for column in results:
                column[row] = None
        columns["error"] = reasons
    return columns


def encoded_columns(columns: Columns) -> dict[str, Any]:
    """A column at a time, which lets other requests in. A list that two columns share is encoded once."""
    if max(map(len, columns.values())) < FEW_ROWS:
        return columns
    encoded = {key: msgspec.Raw(encode(values)) for key, values in _by_identity(columns).items()}
    return {name: encoded[id(values)] for name, values in columns.items()}


def _by_identity(columns: dict[str, Any]) -> dict[int, Any]:
    return dict(zip(map(id, columns.values()), columns.values(), strict=True))


def flat_rows(columns: Columns) -> list[dict[str, Any]]:
    return list(map(dict, map(zip, repeat(tuple(columns)), zip(*columns.values(), strict=True))))


def nested_rows(columns: Columns, methods: tuple[str, ...], query: Query) -> list[Any]:
    """Predictions. A column that has no place in one, such as a kept column, stands beside its keys."""
    rest = dict(columns)
    take = rest.pop
    absent = repeat(msgspec.UNSET)
    flat = [take(name) for name in FLAT_RESULTS]
    bounds = [map(Bounds, take(f"{method}_lower"), take(f"{method}_upper")) for method in methods]
    quantiles: Iterable[Any] = absent
    thresholds: Iterable[Any] = absent
    if query.quantiles:
        each = [map(Quantile, repeat(p), take(quantile_column(p))) for p in query.quantiles]
        quantiles = zip(*each, strict=True)
    if query.thresholds:
        above = [map(Threshold, repeat(x), take(threshold_column(x))) for x in query.thresholds]
        thresholds = zip(*above, strict=True)
    errors = take("error") if query.on_error == "flag" else absent
    rows = list(map(Prediction, *flat, map(_by_method(methods), *bounds), quantiles, thresholds, errors))
    if not rest:
        return rows
    for name in rest.keys() & NESTED_KEYS:
        message = f'Cannot keep "{name}": the answer has a key of that name. Rename it.'
        raise Refusal("reserved_column", message, name)
    return [more | row for more, row in zip(flat_rows(rest), msgspec.to_builtins(rows), strict=True)]
