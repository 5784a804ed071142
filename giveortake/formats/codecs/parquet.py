"""Apache Parquet."""

import base64
import io
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from typing import IO

import polars as pl

from giveortake.formats.codecs.arrow_schema import ArrowSchema, edit_schema
from giveortake.formats.codecs.flatbuffers import Flat
from giveortake.formats.frames import from_scan, gathered, refusing
from giveortake.formats.options import ReadOptions
from giveortake.formats.pandas_types import with_index
from giveortake.formats.table import Table

_SIGNATURE = b"PAR1"


def read(stream: IO[bytes], options: ReadOptions) -> Iterator[Table]:
    with refusing("Parquet"), ExitStack() as stack:
        # Given the stream itself, polars would move it without its buffer's knowledge.
        footer = _footer(stream)
        metadata, schema = pl.read_parquet_metadata(io.BytesIO(_SIGNATURE + footer)), ArrowSchema()
        if stored := metadata.get("ARROW:schema", "").encode():
            message = bytearray(base64.b64decode(stored))
            # The message follows its length, and since Arrow 0.15 a mark of four bytes.
            start = 8 if message.startswith(b"\xff\xff\xff\xff") else 4
            header = message[start:]
            schema = edit_schema(Flat.root(header).child(2), in_parquet=True)
            if header != message[start:]:
                copy = stack.enter_context(tempfile.TemporaryFile())
                stream = _with_footer(
                    stream, copy, footer.replace(stored, base64.b64encode(message[:start] + header))
                )
        stream.seek(0)
        scan = pl.scan_parquet(stream).drop(pl.selectors.by_name(schema.unreadable))
        yield Table({}, notices=schema.notices())
        tables = map(schema.restore, from_scan(scan, options))
        pandas = metadata.get("pandas", "")
        yield from with_index(tables, pandas, scan.select(pl.len()).collect().item() if pandas else None)


def _footer(stream: IO[bytes]) -> bytes:
    """The end of the file: its metadata, their length and the signature."""
    end = stream.seek(0, io.SEEK_END)
    stream.seek(max(end - 8, 0))
    size = int.from_bytes(stream.read(4), "little") + 8
    if stream.read() != _SIGNATURE or size > end:
        raise OSError("it is cut short")
    stream.seek(end - size)
    return stream.read()


def _with_footer(stream: IO[bytes], copy: IO[bytes], footer: bytes) -> IO[bytes]:
    """A copy of the file, with another footer of the same length."""
    stream.seek(0)
    shutil.copyfileobj(stream, copy)
    copy.seek(-len(footer), io.SEEK_END)
    copy.write(footer)
    copy.flush()
    return copy


def write(tables: Iterable[Table], sink: IO[bytes]) -> None:
    with gathered(tables) as frame:
        frame.sink_parquet(sink, compression="snappy")
