"""What `evaluate` returns: the typed result, which also prints as text and shows as tables in a notebook."""

from typing import Any

from giveortake.api.summaries.evaluation import evaluation_blocks
from giveortake.api.summaries.layout import Summary
from giveortake.models.evaluation import results


class _Displayed:
    __slots__ = ()

    def __repr__(self: Any) -> str:
        return repr(Summary(evaluation_blocks(self)))

    def _repr_html_(self: Any) -> str:
        return Summary(evaluation_blocks(self))._repr_html_()


class TableEvaluation(_Displayed, results.TableEvaluation, frozen=True):
    """The figures of `giveortake evaluate --json`, such as `result.coverage` or `result["coverage"]`."""


class ForecastEvaluation(_Displayed, results.ForecastEvaluation, frozen=True):
    """The figures of `giveortake evaluate --json`, such as `result.coverage` or `result["coverage"]`."""


def displayed(result: results.Evaluation) -> TableEvaluation | ForecastEvaluation:
    shown = TableEvaluation if isinstance(result, results.TableEvaluation) else ForecastEvaluation
    return shown(**results.fields_of(result))
