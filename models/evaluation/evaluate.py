"""Evaluate a bundle of either kind."""

from collections.abc import Callable, Iterable, Sequence

from giveortake.formats.table import Table
from giveortake.models.bundle.file import Bundle
from giveortake.models.evaluation.contract import Evaluated
from giveortake.models.evaluation.forecast import evaluate_forecast
from giveortake.models.evaluation.results import Evaluation
from giveortake.models.evaluation.table import evaluate_table

Data = Table | Iterable[Table]  # whole, or in batches

EVALUATORS: dict[str, Callable[[Bundle, Data, float, Sequence[str]], Evaluated]] = {
    "table": evaluate_table,
    "forecast": evaluate_forecast,
}


def evaluate(bundle: Bundle, data: Data, level: float | None = None, by: Sequence[str] = ()) -> Evaluation:
    return evaluate_rows(bundle, data, level, by).result


def evaluate_rows(
    bundle: Bundle, data: Data, level: float | None = None, by: Sequence[str] = ()
) -> Evaluated:
    """The evaluation, with the rows behind it."""
    return EVALUATORS[bundle.kind](bundle, data, bundle.model.level if level is None else level, by)
