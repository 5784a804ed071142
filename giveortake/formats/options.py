"""What a user can say about an input."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

# Given the names of a file's columns, returns those that are wanted.
ColumnChoice = Callable[[list[str]], Collection[str]]


@dataclass(frozen=True)
class ReadOptions:
    # The sheet of a workbook, or the file in a zip archive.
    sheet: str | None = None
    # The text encoding. Without it, the encoding is detected.
    encoding: str | None = None
    columns: ColumnChoice | None = None

    def wanted(self, names: list[str]) -> list[str]:
        """The columns to read, in the file's order. At least one, which counts the rows."""
        if self.columns is None:
            return names
        chosen = set(self.columns(names))
        return [name for name in names if name in chosen] or names[:1]
