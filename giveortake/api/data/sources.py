"""Telling the kinds of data apart, and reading the kind that is a path."""

import os
import sys
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from giveortake.api.data.contract import Frame, FrameStyle, Source
from giveortake.errors import Refusal
from giveortake.formats import read_batches, read_table
from giveortake.formats.table import Table, quote

FilePath = str | os.PathLike[str]
Data = Frame | FilePath


@dataclass(frozen=True)
class ReadOptions:
    sheet: str | None = None
    dates: str | None = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        if self.dates not in (None, "day-first", "month-first"):
            raise Refusal("bad_option", f'`dates` is "day-first" or "month-first", not {quote(self.dates)}.')

    @property
    def day_first(self) -> bool | None:
        return None if self.dates is None else self.dates == "day-first"


@dataclass(frozen=True)
class FileSource(Source):
    path: Path
    options: ReadOptions

    def table(self) -> Table:
        return read_table(self.path, **self._keywords())

    def batches(self) -> Iterable[Table]:
        return read_batches(self.path, **self._keywords())

    @property
    def style(self) -> FrameStyle:
        return style_named("polars")

    def _keywords(self) -> dict[str, Any]:
        options = self.options
        return {"sheet": options.sheet, "day_first": options.day_first, "encoding": options.encoding}


def open_data(data: Frame, needed: Collection[str], options: ReadOptions) -> Source:
    """`needed` has the names that may stand for levels of a pandas index."""
    if path := path_of(data):
        return FileSource(path, options)
    if _is_instance(data, "pandas", "DataFrame"):
        from giveortake.api.data.pandas_frames import PandasSource

        return PandasSource(data, options.day_first, needed)
    from giveortake.api.data.polars_frames import ArrowSource, PolarsSource

    if _is_instance(data, "polars", "DataFrame", "LazyFrame"):
        return PolarsSource(data, options.day_first)
    if _is_instance(data, "pyarrow", "Table", "RecordBatch"):
        return ArrowSource(data, options.day_first)
    found = f"Data is a pandas or polars frame, an Arrow table or a path, but got {type(data).__name__}"
    raise Refusal("bad_table", f"{found}. Put it in a frame. Arrays can go to giveortake.Regressor.")


def style_named(library: str) -> FrameStyle:
    from giveortake.api.data.polars_frames import ArrowStyle, PolarsStyle

    if library == "pandas":
        from giveortake.api.data.pandas_frames import PandasStyle

        return PandasStyle()
    if library not in ("polars", "arrow"):
        raise Refusal("bad_option", f'`frames` is "pandas", "polars" or "arrow", but got {quote(library)}.')
    return PolarsStyle() if library == "polars" else ArrowStyle()


def path_of(data: Data) -> Path | None:
    return Path(data).expanduser() if isinstance(data, str | os.PathLike) else None


def _is_instance(data: Data, library: str, *classes: str) -> bool:
    """Without importing the library: if the user has not, the data cannot be one of its frames."""
    module = sys.modules.get(library)
    return module is not None and isinstance(data, tuple(getattr(module, name) for name in classes))
