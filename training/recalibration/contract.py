"""What recalibrating either kind of model takes, and what it records in the bundle's evaluation."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypedDict

from giveortake.errors import Notice
from giveortake.formats.table import Table
from giveortake.models.bundle.file import Bundle
from giveortake.models.evaluation.outcomes import Outcomes


@dataclass(frozen=True)
class Options:
    allow_seen: bool
    replace: bool


Recalibrator = Callable[[Bundle, Table, Options], tuple[Bundle, list[Notice]]]


class Performance(TypedDict):
    coverage: float
    width: float
    interval_score: float


class Record(TypedDict):
    """`before` and `after` are the old and the new bundle, on the new rows."""

    rows: int
    worth: float  # of the new rows, in independent ones
    old_worth: float
    weight: float  # the new rows' share in the new scores
    replaced: bool
    changed: bool  # whether earlier rows were set aside, since recent ones differ from them
    own_clusters: list[int]
    before: Performance
    after: Performance


def performance(outcomes: Outcomes, level: float) -> Performance:
    figures = outcomes.measure(level)
    return Performance(coverage=figures.coverage, width=figures.width, interval_score=figures.interval_score)
