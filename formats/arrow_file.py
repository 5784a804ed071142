"""Apache Arrow's file format, also called Feather."""

from collections.abc import Iterable, Iterator
from typing import IO

import polars as pl

from formats.frames import from_frame, gathered, refusing
from formats.registry import BATCH_ROWS
from formats.table import Table


def read(stream: IO[bytes], sheet: str | None) -> Iterator[Table]:
    with refusing("Arrow"):
        for frame in pl.scan_ipc(stream).collect_batches(chunk_size=BATCH_ROWS):
            yield from from_frame(frame)


def write(tables: Iterable[Table], sink: IO[bytes]) -> None:
    with gathered(tables) as frame:
        frame.sink_ipc(sink, compat_level=pl.CompatLevel.oldest())
