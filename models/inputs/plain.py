"""Columns spelt one way, so that rows from files of different dialects can stand in one table."""

import numpy as np
import polars as pl

from giveortake.formats.table import Table, as_list
from giveortake.models.inputs.cells import is_text
from giveortake.models.inputs.columns import DateColumn, NumberColumn
from giveortake.models.inputs.contract import InputColumn
from giveortake.models.inputs.labels import label_text


def is_plain_number(column: InputColumn | None) -> bool:
    """A number with a unit stays text, since its unit says how to read it."""
    return isinstance(column, NumberColumn) and column.takes_plain_numbers


def plain_column(table: Table, name: str, column: InputColumn | None = None) -> pl.Series:
    """Floats where the model reads plain numbers, and otherwise text. A missing value is null."""
    cells = table.columns[name]
    if isinstance(column, NumberColumn) and is_plain_number(column):
        return pl.Series(name, column.rule.read(table, name, {}), nan_to_null=True)
    if isinstance(column, DateColumn) and table.day_first is not None:
        seconds = pl.Series(name, np.round(column.rule.read(table, name, {})), nan_to_null=True)
        zone = "Z" if column.rule.zoned else ""
        return pl.from_epoch(seconds.cast(pl.Int64)).dt.to_string(f"%Y-%m-%dT%H:%M:%S{zone}")
    if is_text(cells) or (isinstance(cells, pl.Series) and cells.dtype.is_integer()):
        return pl.Series(name, cells).cast(pl.String)
    texts = [None if cell is None or cell != cell else label_text(cell) for cell in as_list(cells)]
    return pl.Series(name, texts, pl.String)
