"""Between tables and polars frames, for the formats that polars reads and writes."""

import json
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from giveortake.errors import Notice, Refusal
from giveortake.formats.table import Column, Table, check_width, quote

# Enough to spread the cost of a call, and little enough to keep memory flat.
BATCH_ROWS = 65_536
BATCH_CELLS = 2_000_000


def from_frame(frame: pl.DataFrame) -> Iterator[Table]:
    for part in frame.iter_slices(_batch_rows(frame.width)):
        yield Table(part.to_dict())


def from_scan(scan: pl.LazyFrame) -> Iterator[Table]:
    """Slice by slice, so that even one huge row group is never decoded whole."""
    size = _batch_rows(scan.collect_schema().len())
    for start in range(0, scan.select(pl.len()).collect().item(), size):
        yield from from_frame(scan.slice(start, size).collect())


def _batch_rows(width: int) -> int:
    check_width(width)
    return min(BATCH_ROWS, BATCH_CELLS // max(width, 1))


def formula_notices(table: Table, names: Iterable[str]) -> list[Notice]:
    """CSV cannot mark a cell as text, and kept values must not be altered, so the user is told."""
    notices = []
    for name in names:
        column = _to_series(table.columns[name], flat=True)
        if column.dtype == pl.String and len(
            found := column.filter(column.str.contains(r"^\s*(=|[-+@].*[(|!])"))
        ):
            risk = f"Column {quote(name)} holds {quote(found[0])}, which a spreadsheet would run"
            notices.append(Notice("formula", f"{risk} from a CSV file. Write .xlsx to open it in one.", name))
    return notices


def to_frame(table: Table, flat: bool = False) -> pl.DataFrame:
    """`flat` turns nested values into JSON text, for formats that have only cells."""
    return pl.DataFrame({name: _to_series(column, flat) for name, column in table.columns.items()})


def _to_series(column: Column, flat: bool) -> pl.Series:
    if isinstance(column, pl.Series):
        if not flat or not (column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Duration)):
            return column
        column = column.to_list()
    elif isinstance(column, np.ndarray):
        if column.dtype.kind != "O":
            return pl.Series(column, nan_to_null=True)
        column = column.tolist()
    kinds = set(map(type, column)) - {type(None)}
    if kinds == {int, float} and all(abs(value) < 2**53 for value in column if value):
        return pl.Series(column, dtype=pl.Float64)
    huge = kinds == {int} and any(abs(value) >= 2**63 for value in column if value)
    if len(kinds) == 1 and not huge and kinds.pop().__name__ in ("int", "float", "bool", "date", "datetime"):
        return pl.Series(column)
    return pl.Series([_as_text(value) for value in column], dtype=pl.String)


def _as_text(value: Any) -> str | None:
    if value is None:
        return None
    text = (
        json.dumps(value, default=str, ensure_ascii=False) if isinstance(value, list | dict | bool) else value
    )
    return str(text)


@contextmanager
def gathered(tables: Iterable[Table]) -> Iterator[pl.LazyFrame]:
    """All the tables as one lazy frame, held on disk, for formats that end in an index of their parts."""
    with tempfile.TemporaryDirectory(prefix="giveortake-") as folder:
        parts, last = [], None
        for number, table in enumerate(tables):
            if last is not None:
                path = Path(folder, f"{number}.arrow")
                last.write_ipc(path)
                parts.append(pl.scan_ipc(path, glob=False))
            last = to_frame(table)
        assert last is not None
        yield pl.concat([*parts, last.lazy()], how="vertical_relaxed", parallel=False)


@contextmanager
def refusing(name: str) -> Iterator[None]:
    """Turn the library's complaint about a damaged file into a refusal."""
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        cause = str(error).partition("\n")[0][:150]
        raise Refusal("unreadable", f"This is not a whole, valid {name} file ({cause}).") from None
