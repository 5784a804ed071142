"""Apache Arrow's stream format. Polars handles only whole streams, so they are cut and joined at their messages."""

import io
import struct
from collections.abc import Iterable, Iterator
from typing import IO

import polars as pl

from formats.frames import from_frame, refusing, to_frame
from formats.problems import Refusal
from formats.table import Table

_MARK = b"\xff\xff\xff\xff"
_END = _MARK + bytes(4)
_SCHEMA, _DICTIONARY, _RECORDS = 1, 2, 3
PART_BYTES = 4 << 20


def read(stream: IO[bytes], sheet: str | None) -> Iterator[Table]:
    with refusing("Arrow"):
        for part in _parts(stream):
            yield from from_frame(pl.read_ipc_stream(part))


def write(tables: Iterable[Table], sink: IO[bytes]) -> None:
    schema = None
    for table in tables:
        # Plain text in place of dictionaries, which would differ from batch to batch.
        frame = to_frame(table).cast({pl.Categorical: pl.String, pl.Enum: pl.String})
        if schema is not None and frame.schema != schema:
            message = "A kept column changes its type midway, which an Arrow stream cannot hold. Use Parquet."
            raise Refusal("bad_output", message)
        buffer = io.BytesIO()
        frame.write_ipc_stream(buffer, compat_level=pl.CompatLevel.oldest())
        data = buffer.getbuffer()
        start = 0 if schema is None else 8 + int.from_bytes(data[4:8], "little")
        sink.write(data[start : -len(_END)])
        schema = frame.schema
    sink.write(_END)


def _parts(stream: IO[bytes]) -> Iterator[bytes]:
    """Whole streams of a few megabytes, each with the schema and the dictionaries that it needs."""
    preamble: list[bytes] = []
    records: list[bytes] = []
    size = 0
    for kind, message in _messages(stream):
        if records and (kind != _RECORDS or size >= PART_BYTES):
            yield b"".join([*preamble, *records, _END])
            records, size = [], 0
        (records if kind == _RECORDS else preamble).extend(message)
        size += len(message[-1])
    if records:
        yield b"".join([*preamble, *records, _END])


def _messages(stream: IO[bytes]) -> Iterator[tuple[int, tuple[bytes, ...]]]:
    start = stream.tell()
    end = stream.seek(0, io.SEEK_END)
    stream.seek(start)

    def take(size: int) -> bytes:
        if not 0 <= size <= end - stream.tell():
            raise OSError("it is cut short")
        return stream.read(size)

    while stream.tell() < end and (prefix := take(8)) != _END:
        if not prefix.startswith(_MARK):
            raise OSError("it does not follow the stream format")
        header = take(int.from_bytes(prefix[4:], "little"))
        try:
            kind, body = _field(header, 1, "<B"), _field(header, 3, "<q")
        except struct.error:
            raise OSError("a message is damaged") from None
        yield kind, (prefix, header, take(body))


def _field(header: bytes, index: int, layout: str) -> int:
    """One number from a FlatBuffers table: field 1 of a message is its kind, and field 3 its body's length."""
    (table,) = struct.unpack_from("<I", header)
    offsets = table - struct.unpack_from("<i", header, table)[0]
    slot = 4 + 2 * index
    if slot >= struct.unpack_from("<H", header, offsets)[0]:
        return 0
    (offset,) = struct.unpack_from("<H", header, offsets + slot)
    return int(struct.unpack_from(layout, header, table + offset)[0]) if offset else 0
