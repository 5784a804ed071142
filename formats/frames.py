"""Between tables and polars frames, for the formats that polars reads and writes."""

import json
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from formats.problems import Refusal
from formats.registry import BATCH_ROWS
from formats.table import Column, Table, check_width


def from_frame(frame: pl.DataFrame) -> Iterator[Table]:
    check_width(frame.width)
    for part in frame.iter_slices(BATCH_ROWS):
        yield Table(part.to_dict())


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
    return str(text).encode(errors="replace").decode()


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
