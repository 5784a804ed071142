"""What `evaluate` and `compare` return: typed results that print as text, and as tables in a notebook."""

from typing import Any

from giveortake.api.summaries.comparison import comparison_blocks
from giveortake.api.summaries.evaluation import evaluation_blocks
from giveortake.api.summaries.layout import Summary
from giveortake.models.evaluation import results


class _Displayed:
    __slots__ = ()

    def summary(self: Any) -> Summary:
        return Summary(evaluation_blocks(self))

    def __repr__(self) -> str:
        return repr(self.summary())

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()


class Comparison(_Displayed, results.Comparison, frozen=True):
    """The figures of `giveortake compare --json`, such as `result.worse` or `result["worse"]`."""

    def summary(self) -> Summary:
        return Summary(comparison_blocks(self))


class TableEvaluation(_Displayed, results.TableEvaluation, frozen=True):
    """The figures of `giveortake evaluate --json`, such as `result.coverage` or `result["coverage"]`."""


class ForecastEvaluation(_Displayed, results.ForecastEvaluation, frozen=True):
    """The figures of `giveortake evaluate --json`, such as `result.coverage` or `result["coverage"]`."""


def displayed(result: results.Evaluation) -> TableEvaluation | ForecastEvaluation:
    shown = TableEvaluation if isinstance(result, results.TableEvaluation) else ForecastEvaluation
    return shown(**results.worded_fields(result))
