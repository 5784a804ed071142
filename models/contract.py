"""What every model provides, whether it answers for the rows of a table or for the steps of time series."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, ClassVar

from giveortake.formats.table import Table
from giveortake.models.description import ModelDescription
from giveortake.models.query import Answer, Query


class Model(ABC):
    kind: ClassVar[str]  # as a bundle's header states it
    verb: ClassVar[str]  # the command and the route that it answers
    reads_row_by_row: ClassVar[bool]  # so that its data may come in batches, where series are read whole

    level: float

    @property
    @abstractmethod
    def target(self) -> str:
        """The name of the column that it estimates."""

    @property
    @abstractmethod
    def calibration_rows(self) -> int:
        """How many held-out errors set the width of its intervals."""

    @abstractmethod
    def calibration_worth(self, evaluation: dict[str, Any]) -> float:
        """How many independent rows those errors are worth, given its bundle's `evaluation`."""

    @abstractmethod
    def answers(self, table: Table | None, query: Query) -> Iterator[Answer]:
        """The answer, in one part or several. `table` holds the rows to score, or a forecaster's history."""

    def combine(self, answers: Iterator[Answer], query: Query) -> Iterator[Answer]:
        """What the caller gets, given the answers to all the batches of one job. Sums are finished here."""
        return answers

    def row_cost(self, query: Query) -> int:
        """How many plain rows cost as much as one row under this query."""
        return 1

    @abstractmethod
    def example(self) -> tuple[Table | None, Query]:
        """Arguments for `answers` that this model accepts."""

    @abstractmethod
    def describe(self) -> ModelDescription:
        """Its schema and what its intervals are made of, as JSON values."""
