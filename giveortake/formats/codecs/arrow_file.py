"""Apache Arrow's file format, also called Feather."""

from collections.abc import Iterable, Iterator
from typing import IO

import polars as pl

from giveortake.formats.frames import from_scan, gathered, refusing
from giveortake.formats.options import ReadOptions
from giveortake.formats.table import Table


def read(stream: IO[bytes], options: ReadOptions) -> Iterator[Table]:
    with refusing("Arrow"):
        yield from from_scan(pl.scan_ipc(stream), options)


def write(tables: Iterable[Table], sink: IO[bytes]) -> None:
    with gathered(tables) as frame:
        frame.sink_ipc(sink, compat_level=pl.CompatLevel.oldest())
