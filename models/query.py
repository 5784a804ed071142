"""What is asked of a model, and what it answers."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any

from giveortake.errors import Notice, Refusal
from giveortake.formats.table import Column, quote

MOST_EXTRAS = 100


@dataclass(frozen=True)
class Query:
    """None and empty mean the model's own defaults."""

    level: float | None = None
    quantiles: tuple[float, ...] = ()
    thresholds: tuple[float, ...] = ()
    explain: bool = False
    sum: bool = False
    by: tuple[str, ...] = ()
    # Tables only.
    methods: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    keep_all: bool = False  # whether `keep` was "*", before it became the table's names
    on_error: str = "refuse"
    # Forecasts only.
    horizon: int | None = None
    total: bool = False
    series: list[dict[str, Any]] | None = None  # their keys; None means all

    def __post_init__(self) -> None:
        if self.on_error not in ("refuse", "flag"):
            raise Refusal("bad_option", f'--on-error is "refuse" or "flag", but got {quote(self.on_error)}.')

    def check_extras(self) -> None:
        if len(self.quantiles) + len(self.thresholds) > MOST_EXTRAS:
            message = f"Ask for at most {MOST_EXTRAS} quantiles and thresholds at once."
            raise Refusal("too_many_outputs", message)
        for value in self.thresholds:
            if not math.isfinite(value):
                raise Refusal("bad_threshold", f"A threshold is a finite number, but got {value}.")


@dataclass(slots=True)
class Answer:
    """`columns` is the flat form, in order. A row named in `errors` holds NaN, and is written empty."""

    columns: dict[str, Column]
    level: float
    method: str | None = None
    methods: tuple[str, ...] = ()
    warnings: list[Notice] = field(default_factory=list)
    errors: dict[int, str] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.columns["estimate"])


def kept_names(columns: Iterable[str]) -> list[str]:
    """The kept columns come first, spelt as their table spelt them."""
    return list(takewhile("estimate".__ne__, columns))


def quantile_column(probability: float) -> str:
    return f"quantile_{probability!r}"


def threshold_column(value: float) -> str:
    return f"above_{value!r}".removesuffix(".0")
