"""What every kind of input column provides: a block of one or more features, and words for its problems."""

import math
from abc import ABC, abstractmethod
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, ClassVar

from giveortake.errors import Notice
from giveortake.formats.table import Table, as_list, quote
from giveortake.models.arrays import Floats
from giveortake.models.description import ColumnDescription
from giveortake.models.inputs.cells import Errors, Unreadable

# A column is spelled alike throughout, so this many of its first rows are enough to judge it by.
JUDGED_ROWS = 24


@dataclass(frozen=True)
class Feature:
    """One column of the feature matrix. Values outside `low` to `high` are unfamiliar."""

    name: str
    column: str  # the user's column that it came from
    labels: tuple[str, ...] = ()  # of a category, whose values are indices into these
    low: float = -math.inf
    high: float = math.inf
    # Above 0, the feature is a term slot: it holds one term of a text, as an index into a vocabulary of
    # this size, or -1. Slots mean something only together, so they are not shown to people.
    vocabulary: int = 0

    @property
    def levels(self) -> int:
        return len(self.labels)


class InputColumn(ABC):
    """A fitted column. Its first feature has the column's name, and is NaN where the cell is empty."""

    name: str
    had_missing: bool  # in training

    # The code of the warning for a value outside a feature's `low` to `high`.
    unfamiliar_code: ClassVar[str] = "out_of_range"

    @abstractmethod
    def features(self) -> list[Feature]:
        """The block of features that the column gives."""

    @abstractmethod
    def encode(self, table: Table, name: str, errors: Errors) -> list[Floats]:
        """An array of (rows,) for each feature, from the table's column `name`."""

    @abstractmethod
    def encode_one(self, value: Any) -> list[float]:
        """The features of one cell, as `encode` gives them. Raises `Unreadable`."""

    @abstractmethod
    def why_unfamiliar(self) -> str:
        """A sentence that goes on from a quoted unfamiliar value."""

    @abstractmethod
    def describe(self) -> ColumnDescription:
        """The column's type and range, in strict JSON."""

    @abstractmethod
    def example(self) -> Any:
        """A typical cell."""

    @property
    def takes_plain_numbers(self) -> bool:
        """Whether a Python number is its own single feature, so that it needs no reading."""
        return False

    def doubt(self, value: Any) -> str | None:
        """Why a value that was read may not mean what training's values meant."""
        return None

    def doubts(self, table: Table, name: str) -> list[Notice]:
        """A warning if the table's column `name` may not mean what it meant in training."""
        for row, value in enumerate(as_list(table.columns[name][:JUDGED_ROWS])):
            with suppress(Unreadable):
                if doubt := self.doubt(value):
                    message = f"Column {quote(name)}, {table.place(row)}: {quote(value)} {doubt}."
                    return [Notice("doubtful_value", message, name)]
        return []
