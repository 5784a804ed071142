"""Polars frames, and Arrow tables, which polars reads and writes without copying."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from giveortake.api.data.contract import Frame, FrameStyle, Source, check_shape
from giveortake.formats.frames import plain_column, to_frame
from giveortake.formats.pandas_types import UNNAMED_INDEX, with_index
from giveortake.formats.table import Table

# Up to here, the model reads lists of Python values faster than it reads columns.
FEW_ROWS = 24


class PolarsStyle(FrameStyle):
    def frame(self, answer: Table, labels: Collection[str], times: Collection[str] = ()) -> Frame:
        frame = to_frame(answer)
        restored = [_restore(frame[name], self.types.get(name), name in times) for name in labels]
        return frame.with_columns(restored) if restored else frame


@dataclass(frozen=True)
class ArrowStyle(PolarsStyle):
    arrow_types: Mapping[str, Any] = field(default_factory=dict)

    def frame(self, answer: Table, labels: Collection[str], times: Collection[str] = ()) -> Frame:
        table = super().frame(answer, labels, times).to_arrow()
        for name in labels:
            if name in self.arrow_types and _is_same_kind(table[name], self.types[name]):
                column = table[name].cast(self.arrow_types[name])
                table = table.set_column(table.column_names.index(name), name, column)
        return table


def _is_same_kind(column: Any, wanted: pl.DataType) -> bool:
    return pl.Series(column.slice(0, 1)).dtype.base_type() == wanted.base_type()


def _restore(column: pl.Series, wanted: pl.DataType | None, is_time: bool) -> pl.Series:
    """A model keeps keys as text and writes times in ISO 8601. A type that cannot hold them is not forced."""
    if is_time and column.dtype == pl.String and (wanted is None or wanted.is_temporal()):
        if len(column[0]) == len("2025-01-31"):
            column = column.str.to_date()
        else:
            column = column.str.to_datetime(time_zone=None if column[0][-6] not in "+-" else "UTC")
        if isinstance(wanted, pl.Datetime) and wanted.time_zone:
            column = column.cast(pl.Datetime) if column.dtype == pl.Date else column
            has_zone = getattr(column.dtype, "time_zone", None)
            set_zone = column.dt.convert_time_zone if has_zone else column.dt.replace_time_zone
            column = set_zone(wanted.time_zone)
    if wanted is None:
        return column
    if wanted == pl.Boolean and column.dtype == pl.String:
        return column.str.to_lowercase() == "true"
    cast = column.cast(wanted, strict=False)
    return cast if cast.null_count() == column.null_count() else column


def _as_a_file_is_read(frame: pl.DataFrame, pandas_metadata: str) -> pl.DataFrame:
    """A frame that came from pandas may hold its index, which is no feature, and periods as their counts."""
    has_extensions = any(isinstance(dtype, pl.BaseExtension) for dtype in frame.dtypes)
    if not (pandas_metadata or has_extensions or any(map(UNNAMED_INDEX.fullmatch, frame.columns))):
        return frame
    table = Table({column.name: plain_column(column) for column in frame})
    return to_frame(next(with_index([table], pandas_metadata, frame.height)))


class PolarsSource(Source):
    def __init__(
        self, frame: pl.DataFrame | pl.LazyFrame, day_first: bool | None, pandas_metadata: str = ""
    ) -> None:
        self.given = frame.collect() if isinstance(frame, pl.LazyFrame) else frame
        check_shape(self.given.columns, self.given.height)
        self.frame, self.day_first = _as_a_file_is_read(self.given, pandas_metadata), day_first

    def table(self) -> Table:
        columns: dict[str, Any] = self.frame.to_dict(as_series=self.frame.height > FEW_ROWS)
        return Table(columns, unit="index", day_first=self.day_first)

    @property
    def style(self) -> FrameStyle:
        return PolarsStyle(self.frame.schema)

    def row_answers(self, answer: Table, kept: Collection[str]) -> Frame:
        columns = answer.columns | {
            name: (self.given if name in self.given else self.frame)[name] for name in kept
        }
        return pl.DataFrame([pl.Series(name, column, nan_to_null=True) for name, column in columns.items()])


class ArrowSource(PolarsSource):
    def __init__(self, table: Any, day_first: bool | None) -> None:
        check_shape(table.schema.names, table.num_rows)
        pandas_metadata = (table.schema.metadata or {}).get(b"pandas", b"").decode(errors="replace")
        super().__init__(pl.DataFrame(table), day_first, pandas_metadata)
        self.arrow = table

    @property
    def style(self) -> FrameStyle:
        read, given = self.frame.schema, self.given.schema
        unchanged = {
            each.name: each.type for each in self.arrow.schema if read.get(each.name) == given[each.name]
        }
        return ArrowStyle(read, unchanged)

    def row_answers(self, answer: Table, kept: Collection[str]) -> Frame:
        import pyarrow as pa

        columns = answer.columns | {
            name: (self.arrow if name in self.given else self.frame)[name] for name in kept
        }
        return pa.table(
            {name: c.to_arrow() if isinstance(c, pl.Series) else c for name, c in columns.items()}
        )
