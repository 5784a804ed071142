"""Named columns of values as they were given, and where in the input each row stood."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from operator import itemgetter
from typing import Any

from giveortake.errors import Notice, Refusal

Column = Any  # a list, a numpy array or a polars Series

MAX_COLUMNS = 20_000
# Records that share few keys would fill memory with empty cells.
MAX_CELLS_PER_VALUE = 100
# Past this many empty cells, they may not outnumber the values by more than two to one.
MANY_EMPTY_CELLS = 5_000_000


@dataclass(slots=True)
class Table:
    columns: dict[str, Column]
    # Each row's number in the input, in `unit`s. Without them, rows count from 0.
    numbers: Any = None
    unit: str = "row"
    # The file that the rows came from, if the input has several.
    origin: str = ""
    # Rows that could not be split into cells, and why.
    faults: dict[int, str] = field(default_factory=dict)
    # Per column, the records that had no such key. Their cells hold None.
    absent: dict[str, list[int]] = field(default_factory=dict)
    notices: list[Notice] = field(default_factory=list)
    # The decimal mark that the file shows, if any, and what its user says of its dates.
    decimal: str = ""
    day_first: bool | None = None

    def __len__(self) -> int:
        for column in self.columns.values():
            return len(column)
        return 0 if self.numbers is None else len(self.numbers)

    def number(self, row: int) -> int:
        return int(row if self.numbers is None else self.numbers[row])

    def place(self, row: int) -> str:
        return f"{self.unit} {self.number(row)}" + (self.origin and f" of {quote(self.origin, 200)}")

    def refusal(self, code: str, name: str, row: int, reason: str) -> Refusal:
        """A refusal that points at one cell."""
        return Refusal(code, f"Column {quote(name)}, {self.place(row)}: {reason}", name, self.number(row))

    def fault(self, row: int) -> Refusal:
        message = f"{self.place(row).capitalize()} {self.faults[row]}"
        return Refusal("ragged_row", message, row=self.number(row))

    def cell(self, name: str, row: int) -> Any:
        return as_list(self.columns[name][row : row + 1])[0]

    def take(self, rows: Any) -> Table:
        """The rows at these indices, which keep their places."""
        import numpy as np

        rows = np.asarray(rows, np.int64)
        columns = {
            name: [column[row] for row in rows.tolist()] if isinstance(column, list) else column[rows]
            for name, column in self.columns.items()
        }
        moved = {old: new for new, old in enumerate(rows.tolist())} if self.faults or self.absent else {}
        return replace(
            self,
            columns=columns,
            numbers=rows if self.numbers is None else as_numbers(self.numbers)[rows],
            faults={moved[row]: why for row, why in self.faults.items() if row in moved},
            absent={name: [moved[row] for row in old if row in moved] for name, old in self.absent.items()},
            notices=list(self.notices),
        )

    @classmethod
    def from_columns(cls, columns: Mapping[str, Any]) -> Table:
        """Lists or arrays from outside, checked to be of one length."""
        check_width(len(columns))
        first = next(iter(columns), "")
        for name, values in columns.items():
            if not (isinstance(values, list) or hasattr(values, "dtype")):
                raise Refusal("bad_table", f"Column {quote(name)} must be a list of values.", name)
            if len(values) != len(columns[first]):
                sizes = f"{len(values):,} values, but {quote(first)} has {len(columns[first]):,}"
                raise Refusal("ragged_row", f"Column {quote(name)} has {sizes}. Use null for a gap.", name)
        return cls(dict(columns))

    @classmethod
    def from_records(cls, records: Sequence[Any], numbers: Any = None, unit: str = "row") -> Table:
        if len(records) == 1 and type(records[0]) is dict and 0 < len(records[0]) <= MAX_COLUMNS:
            return cls({name: [value] for name, value in records[0].items()}, numbers, unit)
        table = cls({}, range(len(records)) if numbers is None else numbers, unit)
        if not records:
            return table
        if set(map(type, records)) != {dict}:
            row = next(row for row, record in enumerate(records) if type(record) is not dict)
            message = f'{table.place(row).capitalize()} must be an object, such as {{"name": value}}.'
            raise Refusal("bad_table", message, row=table.number(row))
        if len(set(map(len, records))) == 1:
            check_width(len(records[0]))
            try:
                table.columns = {name: list(map(itemgetter(name), records)) for name in records[0]}
            except KeyError:
                pass
            else:
                return table
        names = dict.fromkeys(chain.from_iterable(records))
        check_width(len(names))
        cells, values = len(names) * len(records), sum(map(len, records))
        if cells > MAX_CELLS_PER_VALUE * max(values, 1000) or cells > max(
            values + MANY_EMPTY_CELLS, 3 * values
        ):
            message = f"The rows use {len(names):,} different keys. Give every row the same ones."
            raise Refusal("too_many_columns", message)
        numbered = list(enumerate(records))  # So that the lists of rows share their numbers.
        for name in names:
            table.columns[name] = [record.get(name) for record in records]
            if rows := [row for row, record in numbered if name not in record]:
                table.absent[name] = rows
        return table


def check_width(count: int) -> None:
    if count > MAX_COLUMNS:
        raise Refusal("too_many_columns", f"The table has {count:,} columns. The limit is {MAX_COLUMNS:,}.")


def as_list(column: Column) -> list[Any]:
    """Any column as plain Python values."""
    if isinstance(column, list):
        return column
    if hasattr(column, "to_list"):
        return list(column.to_list())
    return list((column.astype("datetime64[us]") if column.dtype.kind == "M" else column).tolist())


def empty_rows(table: Table) -> list[int]:
    """The rows in which every cell is missing or blank."""
    rows: Any = None
    for column in table.columns.values():
        if not hasattr(column, "is_null"):
            cells = as_list(column)
            candidates = range(len(cells)) if rows is None else rows
            rows = [row for row in candidates if cells[row] is None or not str(cells[row]).strip()]
        else:
            part = column if rows is None else column[rows]
            blank = part.is_null()
            # Only a text that sorts before "!" can be blank.
            if str(part.dtype) == "String" and (part.min() or "") < "!":
                blank |= part.str.strip_chars() == ""
            found = blank.arg_true().to_list()
            rows = found if rows is None else [rows[at] for at in found]
        if not rows:
            break
    return rows or []


def as_numbers(numbers: Any) -> Any:
    import numpy as np

    if isinstance(numbers, range):
        return np.arange(numbers.start, numbers.stop)
    return np.asarray(numbers, np.int64)


def quote(value: Any, limit: int = 60) -> str:
    """A user's text for a message: short, on one line, and with no control characters."""
    text = str(value)
    shown = "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text[:limit])
    return f'"{shown}..."' if len(text) > limit else f'"{shown}"'
