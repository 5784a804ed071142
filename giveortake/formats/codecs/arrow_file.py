"""Apache Arrow's file format, also called Feather."""

import io
from collections.abc import Iterable, Iterator
from typing import IO

import polars as pl

from giveortake.formats.codecs import arrow_stream
from giveortake.formats.codecs.arrow_schema import edit_schema
from giveortake.formats.codecs.flatbuffers import Flat
from giveortake.formats.frames import from_scan, gathered, refusing
from giveortake.formats.options import ReadOptions
from giveortake.formats.pandas_types import with_index
from giveortake.formats.table import Table

_SIGNATURE, _PADDED_SIGNATURE_BYTES = b"ARROW1", 8


def read(stream: IO[bytes], options: ReadOptions) -> Iterator[Table]:
    with refusing("Arrow"):
        schema = edit_schema(Flat.root(_footer(stream)).child(1))
        if schema.offsets or schema.unreadable:
            # The file holds a stream, whose messages can be edited as they are read.
            stream.seek(_PADDED_SIGNATURE_BYTES)
            yield from arrow_stream.read(stream, options)
        else:
            stream.seek(0)
            yield from with_index(map(schema.restore, from_scan(pl.scan_ipc(stream), options)), schema.pandas)


def _footer(stream: IO[bytes]) -> bytearray:
    """A file ends in its footer, the footer's length and the signature."""
    end = stream.seek(0, io.SEEK_END) - 4 - len(_SIGNATURE)
    stream.seek(max(end, 0))
    size = int.from_bytes(stream.read(4), "little")
    if stream.read() != _SIGNATURE or size > end:
        raise OSError("it is cut short")
    stream.seek(end - size)
    return bytearray(stream.read(size))


def write(tables: Iterable[Table], sink: IO[bytes]) -> None:
    with gathered(tables) as frame:
        frame.sink_ipc(sink, compat_level=pl.CompatLevel.oldest())
