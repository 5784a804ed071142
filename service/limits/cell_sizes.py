"""How many bytes rows take once they are written out. In Parquet and Arrow, many rows can share one text."""

from collections.abc import Collection, Iterator

import numpy as np
import polars as pl

from giveortake.formats.table import Table
from giveortake.models.arrays import Ints

# What any cell counts for, beside its text.
CELL_BYTES = 8


def row_bytes(table: Table, names: Collection[str]) -> Ints:
    """(rows,) bytes in these columns. Plain lists come from JSON, whose own limit bounds their text."""
    series = (table.columns[name] for name in names if isinstance(table.columns[name], pl.Series))
    varying = pl.DataFrame({str(at): each for at, each in enumerate(series) if _varies(each.dtype)})
    sizes = np.full(len(table), CELL_BYTES * len(names))
    if varying.width:
        each = (_text_bytes(pl.col(name), dtype) for name, dtype in varying.schema.items())
        sizes += varying.select(pl.sum_horizontal(each)).to_series().to_numpy()
    return sizes


def split(table: Table, sizes: Ints, most_bytes: int) -> Iterator[Table]:
    """The table in parts of about this size. `sizes` are its rows'."""
    parts = sizes.cumsum() // most_bytes
    if parts[-1] == 0:
        yield table
        return
    for rows in np.split(np.arange(len(table)), np.flatnonzero(np.diff(parts)) + 1):
        yield table.take(rows)


def _varies(dtype: pl.DataType) -> bool:
    return dtype.is_nested() or dtype in (pl.String, pl.Binary, pl.Categorical, pl.Enum)


def _text_bytes(cells: pl.Expr, dtype: object) -> pl.Expr:
    if dtype == pl.Binary:
        sizes = cells.bin.size()
    elif dtype == pl.String:
        sizes = cells.str.len_bytes()
    elif dtype in (pl.Categorical, pl.Enum):
        sizes = cells.cat.len_bytes()  # A cast to text would copy each label for each row.
    elif isinstance(dtype, pl.List | pl.Array):
        items = cells.cast(pl.List(dtype.inner)).list
        sizes = items.eval(_text_bytes(pl.element(), dtype.inner) + CELL_BYTES).list.sum()
    elif isinstance(dtype, pl.Struct) and dtype.fields:
        fields = (_text_bytes(cells.struct[at], field.dtype) for at, field in enumerate(dtype.fields))
        # Each field is written with its name.
        sizes = pl.sum_horizontal(fields) + sum(len(field.name) + CELL_BYTES for field in dtype.fields)
    else:
        sizes = pl.when(cells.is_null()).then(0).otherwise(0)  # A zero for each cell.
    return sizes.cast(pl.Int64).fill_null(0)
