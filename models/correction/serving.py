"""A model's corrected answers, with the uncorrected knots that their outcomes will be measured against."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from giveortake.errors import Refusal
from giveortake.formats.table import Table
from giveortake.models.arrays import Floats
from giveortake.models.bundle.file import Bundle
from giveortake.models.contract import Model
from giveortake.models.correction.answers import Limits, RowMoves, corrected_columns
from giveortake.models.correction.chances import grid
from giveortake.models.correction.correction import Correction
from giveortake.models.correction.knots import PROBABILITIES, spreads
from giveortake.models.query import MOST_EXTRAS, Answer, Query, quantile_column


@dataclass(slots=True)
class Served:
    """An answer as it is given, with each row's uncorrected knots and spread if they were asked for."""

    answer: Answer
    knots: Floats | None = None
    spread: Floats | None = None


def limits_of(bundle: Bundle) -> Limits:
    described = bundle.model.describe()
    floor = 0.0 if described["floor"] == "auto" else described["floor"]
    return Limits(
        -math.inf if floor is None else float(floor),
        math.inf if described["cap"] is None else float(described["cap"]),
        isinstance(bundle.settings.get("floor"), int | float),
    )


def can_correct(model: Model) -> bool:
    """Whether it has calibration rows enough for the outer knots."""
    table, query = model.example()
    try:
        list(model.answers(table, replace(query, quantiles=PROBABILITIES)))
    except Refusal:
        return False
    return True


def served_answers(
    model: Model, table: Table | None, query: Query, correction: Correction | None, limits: Limits
) -> Iterator[Served]:
    wanted = grid(model.calibration_rows) if correction and query.thresholds else ()
    added, wider = _with_quantiles(query.quantiles, wanted)
    if len(wider) + len(query.thresholds) <= MOST_EXTRAS:
        pairs = ((answer, answer) for answer in model.answers(table, replace(query, quantiles=wider)))
    else:
        apart = replace(query, quantiles=added, thresholds=(), explain=False)
        pairs = (
            (answer, more)
            for answer, more in zip(model.answers(table, query), model.answers(table, apart), strict=True)
        )
    for answer, more in pairs:
        quantiles = {each: answer.columns[quantile_column(each)] for each in query.quantiles}
        for probability in added:
            quantiles[probability] = more.columns.pop(quantile_column(probability))
            if query.total:
                more.columns.pop(f"total_{quantile_column(probability)}", None)
        knots = np.ascontiguousarray(np.array([quantiles[probability] for probability in PROBABILITIES]).T)
        spread = spreads(knots, answer.columns["estimate"])
        if correction:
            moves = RowMoves(correction, knots, spread, limits)
            answer.columns = corrected_columns(answer, query, moves, quantiles)
        yield Served(answer, knots, spread)


@lru_cache(maxsize=64)
def _with_quantiles(
    own: tuple[float, ...], more: tuple[float, ...]
) -> tuple[tuple[float, ...], tuple[float, ...]]:
    """The knots and `more` that a query lacks, and all of its quantiles with them."""
    added = tuple(each for each in dict.fromkeys((*PROBABILITIES, *more)) if each not in own)
    return added, own + added
