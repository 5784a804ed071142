"""Between tables and polars frames, for the formats that polars reads and writes."""

import binascii
import errno
import itertools
import json
import os
import re
import struct
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from giveortake.errors import Refusal
from giveortake.formats.options import ReadOptions
from giveortake.formats.pandas_types import period_text
from giveortake.formats.table import Column, Table, check_width

# Enough to spread the cost of a call, and little enough to keep memory flat.
BATCH_ROWS = 65_536
BATCH_CELLS = 2_000_000

_DAMAGE = (struct.error, binascii.Error)
# The version and the variant, which tell a UUID from a hash.
_UUID = "^.{14}[1-8].{4}[89ab]"
_SYSTEM_ERROR = re.compile(r"(?:\(os error|Errno) (\d+)")


def from_frame(frame: pl.DataFrame) -> Iterator[Table]:
    for part in frame.iter_slices(_batch_rows(frame.width)):
        yield Table({column.name: plain_column(column) for column in part})


def plain_column(column: pl.Series) -> pl.Series:
    """Arrow's extension types, and bytes that are text or UUIDs, as the values that they stand for."""
    # Polars takes a name such as "^a$" for a pattern, in each operation on the column.
    title, column = column.name, column.alias("")
    if isinstance(column.dtype, pl.BaseExtension):
        name, metadata = column.dtype.ext_name(), column.dtype.ext_metadata() or ""
        column = column.ext.storage()
        if name == "pandas.period":
            return period_text(column, metadata, title)
        if name == "arrow.bool8":
            return column != 0
    if column.dtype == pl.Binary:
        with suppress(pl.exceptions.PolarsError):
            return column.cast(pl.String)
        if (column.bin.size() == 16).all() and (text := uuid_text(column)).str.contains(_UUID).all():
            return text
    return column


def uuid_text(column: pl.Series) -> pl.Series:
    return column.bin.encode("hex").str.replace("(.{8})(.{4})(.{4})(.{4})", "$1-$2-$3-$4-")


def from_scan(scan: pl.LazyFrame, options: ReadOptions) -> Iterator[Table]:
    """Slice by slice, so that even one huge row group is never decoded whole."""
    names = scan.collect_schema().names()
    check_width(len(names))
    wanted = set(options.wanted(names))
    scan = scan.select(pl.nth([at for at, name in enumerate(names) if name in wanted]))
    size = _batch_rows(len(wanted))
    for start in itertools.count(0, size):
        yield from from_frame(part := scan.slice(start, size).collect())
        if part.height < size:
            return


def _batch_rows(width: int) -> int:
    check_width(width)
    return min(BATCH_ROWS, BATCH_CELLS // max(width, 1))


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
    huge = kinds == {int} and max(map(abs, filter(None, column)), default=0) >= 2**63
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
    """All the tables as one lazy frame, for formats that end in an index of their parts.

    Every table but the last waits on disk. A full disk raises OSError, here or in the block.
    """
    with ExitStack() as stack:
        parts, last, folder = [], None, None
        try:
            for number, table in enumerate(tables):
                if last is not None:
                    folder = folder or stack.enter_context(tempfile.TemporaryDirectory(prefix="giveortake-"))
                    path = Path(folder, f"{number}.arrow")
                    last.write_ipc(path)
                    parts.append(pl.scan_ipc(path, glob=False))
                last = to_frame(table)
            assert last is not None
            yield pl.concat([*parts, last.lazy()], how="vertical_relaxed", parallel=False)
        except (pl.exceptions.PolarsError, OSError) as error:
            # Polars passes on the system's error only as text.
            if found := _SYSTEM_ERROR.search(str(error)):
                raise OSError(int(found[1]), os.strerror(int(found[1]))) from None
            raise


@contextmanager
def refusing(name: str) -> Iterator[None]:
    """Turn the library's complaint about a damaged file into a refusal."""
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError, *_DAMAGE) as error:
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise
        cause = str(error).partition("\n")[0][:150]
        raise Refusal("unreadable", f"This is not a whole, valid {name} file ({cause}).") from None
