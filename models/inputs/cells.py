"""What every reader of a column shares: missing values, distinct values, and the report of a bad cell."""

import unicodedata
from collections.abc import Callable
from typing import Any

import numpy as np

from giveortake.errors import Refusal
from giveortake.formats.table import Column, Table, as_list, quote
from giveortake.models.arrays import Floats, Ints

# Bad rows by their index. Where a reader is given None instead, the first bad cell raises.
Errors = dict[int, Refusal] | None

MISSING = frozenset({"", "na", "nan", "null", "n/a", "#n/a", "<na>", "nat", "\\n"})
# Among labels these can be answers in their own right, but among numbers and dates they cannot.
NO_VALUE = MISSING | {
    *("none", "nil", "(null)", "n.a.", "n.a", "-nan", "nd", "n.d.", "n/d"),
    *(mark * count for mark in "-.*?_:/" for count in range(1, 9)),
    *("#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!", "#spill!", "#calc!"),
}
_PUNCTUATION = str.maketrans(
    "\u2212\u2013\u2014\u2018\u2019\u201c\u201d", "---''\"\"", "\0\u200b\u200e\u200f\ufeff"
)


class Unreadable(Exception):
    """Raised by a cell's parser with a code, and a sentence that goes on from the quoted value."""


def tidy(text: str) -> str:
    """Text without what copying and typing add: case, odd spaces, typographic marks, full-width forms."""
    if not text.isascii() or "\0" in text:
        text = unicodedata.normalize("NFKC", text).translate(_PUNCTUATION)
    return " ".join(text.casefold().split())


def check_single(value: Any) -> None:
    if isinstance(value, list | dict | tuple | bytes):
        raise Unreadable("nested_value", "is a nested value. Give one number, text or date.")


def is_polars(column: Column) -> bool:
    return hasattr(column, "to_physical")


def is_text(column: Column) -> bool:
    """Whether this is a polars column of strings, as every column of a CSV file is."""
    return is_polars(column) and str(column.dtype) == "String"


def distinct(column: Column) -> tuple[list[Any], Ints]:
    """Values, few if many repeat, and the index of each row's value among them."""
    if is_polars(column) and not column.dtype.is_nested():
        return _distinct_series(column)
    cells = as_list(column)
    kinds = set(map(type, cells))
    # True equals 1, and nested values have no hash.
    if kinds & {list, dict} or (bool in kinds and kinds & {int, float}):
        return cells, np.arange(len(cells))
    index = {value: at for at, value in enumerate(dict.fromkeys(cells))}
    return list(index), np.fromiter(map(index.__getitem__, cells), np.int64, len(cells))


def _distinct_series(column: Any) -> tuple[list[Any], Ints]:
    import polars as pl

    if column.dtype in (pl.Categorical, pl.Enum, pl.Null):
        column = column.cast(pl.String)
    present = column.drop_nulls()
    if column.dtype == pl.String:
        values = present.unique(maintain_order=True)
        codes = column.cast(pl.Enum(values)).to_physical()
    else:
        values = present.unique().sort()
        codes = column.to_physical().rank("dense") - 1
    nulls = [None] if column.has_nulls() else []
    return values.to_list() + nulls, codes.cast(pl.Int64).fill_null(len(values)).to_numpy()


def convert(
    table: Table, name: str, parse: Callable[[Any], float], errors: Errors, rows: Ints | None = None
) -> Floats:
    """Parse each distinct value of a column, or of these rows of it, once. A bad cell becomes NaN."""
    column = table.columns[name]
    values, codes = distinct(column if rows is None else _take(column, rows))
    parsed, bad = [], {}
    for at, value in enumerate(values):
        try:
            parsed.append(parse(value))
        except Unreadable as problem:
            parsed.append(np.nan)
            bad[at] = problem.args[0], f"{quote(value)} {problem.args[1]}"
    if bad:
        for at in np.flatnonzero(np.isin(codes, list(bad))).tolist():
            row, (code, reason) = at if rows is None else int(rows[at]), bad[codes[at]]
            report(errors, row, table.refusal(code, name, row, reason))
    return np.array(parsed, np.float64)[codes]


def _take(column: Column, rows: Ints) -> Column:
    return [column[row] for row in rows.tolist()] if isinstance(column, list) else column[rows]


def require(table: Table, name: str, values: Floats, what: str) -> Floats:
    """The values, if none is missing."""
    if (missing := np.isnan(values)).any():
        reason = f"the cell is empty, but every row needs {what}. Fill it in, or remove the row."
        raise table.refusal("missing_value", name, int(missing.argmax()), reason)
    return values


def report(errors: Errors, row: int, refusal: Refusal) -> None:
    if errors is None:
        raise refusal
    errors.setdefault(row, refusal)
