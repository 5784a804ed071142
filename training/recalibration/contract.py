"""What recalibrating either kind of model takes, and what it records in the bundle's evaluation."""

from collections.abc import Callable
from dataclasses import dataclass

from giveortake.errors import Notice
from giveortake.formats.table import Table
from giveortake.models.bundle.file import Bundle
from giveortake.models.evaluation.outcomes import Outcomes
from giveortake.models.evaluation.stored import Performance


@dataclass(frozen=True)
class Options:
    allow_seen: bool
    replace: bool


Recalibrator = Callable[[Bundle, Table, Options], tuple[Bundle, list[Notice]]]


def performance(outcomes: Outcomes, level: float) -> Performance:
    figures = outcomes.measure(level)
    return Performance(coverage=figures.coverage, width=figures.width, interval_score=figures.interval_score)
