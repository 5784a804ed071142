"""An evaluation with the rows behind it, as reports and comparisons take it from either kind of model."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from giveortake.formats.table import Table
from giveortake.models.arrays import Floats, Ints
from giveortake.models.evaluation.outcomes import Outcomes
from giveortake.models.evaluation.results import Evaluation


@dataclass(frozen=True)
class Evaluated(ABC):
    result: Evaluation
    table: Table  # of an input that came in batches, only the group, time and `by` columns
    outcomes: Outcomes  # of the recommended method

    @abstractmethod
    def design_effect(self, values: Floats, rows: Ints) -> tuple[float, float]:
        """The design effect and degrees of freedom of the mean of `values`, one for each of these rows.

        Where the rows span under `FEWEST_PERIODS` periods or groups, it is of the mean in those very ones.
        """

    @abstractmethod
    def shared_rows(self, other: "Evaluated") -> tuple[Ints, Ints]:
        """The rows that another model answered too, given the same data: their indices here, and there."""
