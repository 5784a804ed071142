"""pandas frames. They are read column by column, so pyarrow is not needed."""

import datetime
from collections.abc import Collection
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
import polars as pl

from giveortake.api.data.contract import Frame, FrameStyle, Source, check_shape
from giveortake.api.data.polars_frames import FEW_ROWS
from giveortake.formats.names import fold
from giveortake.formats.table import Column, Table
from giveortake.models.inputs.reshaping import period_of


class PandasStyle(FrameStyle):
    def frame(self, answer: Table, labels: Collection[str], times: Collection[str] = ()) -> Frame:
        columns = {name: _to_pandas(column) for name, column in answer.columns.items()}
        for name in labels:
            restore = _restore_times if name in times else _restore_keys
            columns[name] = restore(pd.Series(columns[name]), self.types.get(name))
        return pd.DataFrame(columns)


def _to_pandas(column: Column) -> Any:
    """Whole numbers and flags that have gaps get pandas' nullable types."""
    if not isinstance(column, pl.Series):
        return column
    if column.null_count() and column.dtype.is_integer():
        return pd.array(column.to_list(), dtype="Int64")
    if column.null_count() and column.dtype == pl.Boolean:
        return pd.array(column.to_list(), dtype="boolean")
    return column.to_numpy()


def _restore_times(column: Any, wanted: Any) -> Any:
    """A forecaster writes its times in ISO 8601, or as numbers."""
    if pd.api.types.is_numeric_dtype(column) or isinstance(wanted, pd.StringDtype):
        return _restore_keys(column, wanted)
    has_zone = pd.Timestamp(column.iloc[0]).tzinfo is not None
    times = pd.to_datetime(column, format="ISO8601", utc=has_zone)
    if isinstance(wanted, pd.PeriodDtype):
        return times.dt.to_period(wanted.freq)
    if isinstance(wanted, pd.DatetimeTZDtype):
        return (times if has_zone else times.dt.tz_localize(wanted.tz)).astype(wanted)
    if wanted is datetime.date:
        return times.dt.date
    return times.astype(wanted) if getattr(wanted, "kind", "") == "M" else times


def _restore_keys(column: Any, wanted: Any) -> Any:
    """A model keeps keys as text. A type that cannot hold one of them is not forced."""
    if isinstance(wanted, pd.CategoricalDtype):
        keys = _restore_keys(column, wanted.categories.dtype)
        return keys.astype(wanted if keys.dropna().isin(wanted.categories).all() else "category")
    kind = getattr(wanted, "kind", "")
    if kind == "b":
        return (column.astype(str).str.lower() == "true").astype(wanted)
    if kind == "M":
        return _restore_times(column, wanted)
    try:
        return column.astype(wanted) if kind in ("i", "u", "f") else column
    except (ValueError, TypeError):
        return column


def _has_period_columns(frame: Any) -> bool:
    """Whether most columns are named like times, so that the index names the series."""
    periods = [period_of(_name(label)) for label in frame.columns[:20]]
    return 2 * sum(1 for period in periods if period and period[0] != "step") > len(periods)


class PandasSource(Source):
    def __init__(self, frame: Any, day_first: bool | None, needed: Collection[str]) -> None:
        """A named level of the index counts as a column if it is `needed`, or the frame is a pivot table."""
        self.index, self.day_first = frame.index, day_first
        levels = [name for name in self.index.names if name is not None and name not in frame.columns]
        if levels and not _has_period_columns(frame):
            levels = [name for name in levels if fold(str(name)) in map(fold, needed)]
        if levels:
            frame = frame.reset_index(levels)
        self.frame = frame
        self.names = [_name(label) for label in frame.columns.tolist()]
        check_shape(self.names, len(frame))

    def table(self) -> Table:
        few = self._few_rows() if len(self.frame) <= FEW_ROWS else None
        columns = few or [_from_pandas(column) for _, column in self.frame.items()]
        is_numbered = isinstance(self.index.dtype, np.dtype) and self.index.dtype.kind in "iu"
        return Table(
            dict(zip(self.names, columns, strict=True)),
            self.index.to_numpy() if is_numbered else None,
            "index" if is_numbered else "position",
            day_first=self.day_first,
        )

    def _few_rows(self) -> list[Column] | None:
        """Taking a column out of a frame costs more than scoring a row, so plain cells are taken at once."""
        columns: list[Column] = self.frame.to_numpy(object).T.tolist()
        is_plain = all(type(cell) in (float, int, str, bool) for column in columns for cell in column)
        return columns if is_plain else None

    @property
    def style(self) -> FrameStyle:
        columns = (column for _, column in self.frame.items())
        return PandasStyle(dict(zip(self.names, map(_type_of, columns), strict=True)))

    def row_answers(self, answer: Table, kept: Collection[str]) -> Frame:
        columns = {
            name: self.frame.iloc[:, self.names.index(name)].array.copy() if name in kept else _to_pandas(c)
            for name, c in answer.columns.items()
        }
        # `lower` and `upper` are the same arrays as their method's, and must not change with them.
        for name in columns.keys() & {"lower", "upper"}:
            columns[name] = columns[name].copy()
        frame = pd.DataFrame(dict(enumerate(columns.values())), index=self.index, copy=False)
        frame.columns = _labels(tuple(columns)).copy()
        return frame

    def sum_answers(self, answer: Table, by: Collection[str], first_rows: list[int]) -> Frame:
        firsts = self.frame.iloc[first_rows].reset_index(drop=True)
        return PandasSource(firsts, self.day_first, ()).row_answers(answer, by)


@lru_cache(maxsize=16)
def _labels(names: tuple[str, ...]) -> Any:
    """Building an index of text costs as much as scoring a row."""
    return pd.Index(names)


def _name(label: Any) -> str:
    return " ".join(str(part) for part in label if part != "") if isinstance(label, tuple) else str(label)


def _type_of(column: Any) -> Any:
    """pandas has no dtype for dates, and an older pandas none for text."""
    if column.dtype != object:
        return column.dtype
    found = pd.api.types.infer_dtype(column)
    return {"date": datetime.date, "string": pd.StringDtype()}.get(found, column.dtype)


def _from_pandas(column: Any) -> Column:
    dtype = column.dtype
    if isinstance(dtype, pd.PeriodDtype):
        return _from_pandas(column.dt.start_time)
    if isinstance(dtype, pd.DatetimeTZDtype):
        moments = _from_pandas(column.dt.tz_convert(None)).dt.replace_time_zone("UTC")
        zone = getattr(dtype.tz, "key", None) or getattr(dtype.tz, "zone", None)
        return moments.dt.convert_time_zone(zone) if zone else _cells(column)
    if isinstance(dtype, np.dtype) and dtype.kind in "Mm":
        return pl.Series(column.dt.as_unit("us").to_numpy())
    if isinstance(dtype, np.dtype) and dtype.kind in "biuf":
        return pl.Series(column.to_numpy())
    if isinstance(dtype, pd.CategoricalDtype):
        codes, labels = column.cat.codes.to_numpy(), _from_pandas(pd.Series(dtype.categories))
        if isinstance(labels, pl.Series) and len(labels):
            return labels.gather(pl.Series(codes).cast(pl.Int64).replace(-1, None))
    elif isinstance(column.array, pd.arrays.ArrowExtensionArray):
        return pl.from_pandas(column)
    return _cells(column)


def _cells(column: Any) -> Column:
    """Cells of one type become a polars column, which is read much faster than a list."""
    cells = column.to_numpy(object, na_value=None).tolist()
    kinds = set(map(type, cells)) - {type(None)}
    if kinds == {pd.Timestamp}:
        return [cell and cell.to_pydatetime(warn=False) for cell in cells]
    if len(kinds) == 1 and kinds <= {str, float, bool, datetime.date}:
        return pl.Series(cells)
    return [cell.item() if isinstance(cell, np.generic) else cell for cell in cells]
