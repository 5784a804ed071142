"""Apache Parquet."""

from collections.abc import Iterable, Iterator
from typing import IO

import polars as pl

from formats.frames import from_frame, gathered, refusing
from formats.registry import BATCH_ROWS
from formats.table import Table


def read(stream: IO[bytes], sheet: str | None) -> Iterator[Table]:
    with refusing("Parquet"):
        for frame in pl.scan_parquet(stream).collect_batches(chunk_size=BATCH_ROWS):
            yield from from_frame(frame)


def write(tables: Iterable[Table], sink: IO[bytes]) -> None:
    with gathered(tables) as frame:
        frame.sink_parquet(sink, compression="snappy")
