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

Columns = dict[str, list[Any]]

FLAT = ("estimate", "lower", "upper", "cluster", "unfamiliar")
NESTED = frozenset({"intervals", "quantiles", "thresholds"})


# Structs are built and encoded several times faster than dicts.
class Bounds(msgspec.Struct, gc=False):
    lower: float | None
    upper: float | None


class Quantile(msgspec.Struct, gc=False):
    probability: float
    value: float | None


class Threshold(msgspec.Struct, gc=False):
    value: float
    probability: float | None


@lru_cache(maxsize=64)
def _struct(names: tuple[str, ...]) -> Any:
    return msgspec.defstruct("Row", names, gc=False)


def json_columns(answer: Answer, query: Query) -> Columns:
    """The flat form as lists. A flagged row holds nulls, and the reason under "error"."""
    columns = {
        name: column.tolist() if type(column) is np.ndarray and column.dtype.kind != "M" else as_list(column)
        for name, column in answer.columns.items()
    }
    if query.on_error == "flag":
        reasons: list[str | None] = [None] * len(columns["estimate"])
        results = list(columns.values())[len(kept_names(columns)) :]
        for row, reason in answer.errors.items():
            reasons[row] = reason
            for column in results:
                column[row] = None
        columns["error"] = reasons
    return columns


def flat_rows(columns: Columns) -> list[dict[str, Any]]:
    return list(map(dict, map(zip, repeat(tuple(columns)), zip(*columns.values(), strict=True))))


def nested_rows(columns: Columns, methods: tuple[str, ...], query: Query) -> list[Any]:
    bounds = [map(Bounds, columns[f"{method}_lower"], columns[f"{method}_upper"]) for method in methods]
    parts: dict[str, Iterable[Any]] = {name: columns[name] for name in FLAT}
    parts["intervals"] = map(_struct(methods), *bounds)
    if query.quantiles:
        each = [map(Quantile, repeat(p), columns[quantile_column(p)]) for p in query.quantiles]
        parts["quantiles"] = zip(*each, strict=True)
    if query.thresholds:
        above = [map(Threshold, repeat(x), columns[threshold_column(x)]) for x in query.thresholds]
        parts["thresholds"] = zip(*above, strict=True)
    if query.on_error == "flag":
        parts["error"] = columns["error"]
    rows = list(map(_struct(tuple(parts)), *parts.values()))
    if not query.keep:
        return rows
    kept = {name: columns[name] for name in kept_names(columns)}
    for name in kept.keys() & NESTED:
        raise Refusal(
            "reserved_column", f'Cannot keep "{name}": the answer has a key of that name. Rename it.', name
        )
    return [given | msgspec.structs.asdict(row) for given, row in zip(flat_rows(kept), rows, strict=True)]
