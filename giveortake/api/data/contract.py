"""What the API needs from each kind of data."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from giveortake.errors import Refusal
from giveortake.formats.table import Table, check_width, quote

Frame = Any  # a pandas or polars DataFrame, or an Arrow table; none of the three is imported to name it


@dataclass(frozen=True)
class FrameStyle(ABC):
    """A frame library, and the types of the user's columns: enough to give an answer in the same form."""

    types: Mapping[str, Any] = field(default_factory=dict)

    @abstractmethod
    def frame(self, answer: Table, labels: Collection[str], times: Collection[str] = ()) -> Frame:
        """The `labels` columns get the types that they had. `times` are those of them that hold times."""


class Source(ABC):
    """Rows from the user."""

    @abstractmethod
    def table(self) -> Table:
        """All the rows, to learn from or evaluate on."""

    def batches(self) -> Iterable[Table]:
        """The rows in parts, to score."""
        return [self.table()]

    @property
    @abstractmethod
    def style(self) -> FrameStyle: ...

    def row_answers(self, answer: Table, kept: Collection[str]) -> Frame:
        """An answer that has one row for each of these rows, as a frame."""
        return self.style.frame(answer, ())

    def sum_answers(self, answer: Table, by: Collection[str], first_rows: list[int]) -> Frame:
        """An answer that has one row for each sum, whose `by` values are those of its first row."""
        return self.style.frame(answer, by)


def check_shape(names: list[str], rows: int) -> None:
    check_width(len(names))
    if len(set(names)) < len(names):
        name = next(name for at, name in enumerate(names) if name in names[:at])
        raise Refusal("duplicate_column", f"Two columns are named {quote(name)}. Rename one.", name)
    if not rows:
        raise Refusal("no_rows", "The frame has no rows. Give at least one.")
