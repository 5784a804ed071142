"""Apache Arrow's stream format. Polars takes only whole streams, so we cut and join them at messages."""

import io
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import IO, NamedTuple

import polars as pl

from giveortake.errors import Refusal
from giveortake.formats.codecs.arrow_schema import ArrowSchema, edit_schema
from giveortake.formats.codecs.declared import DeclaredSize
from giveortake.formats.codecs.flatbuffers import Flat, unpack
from giveortake.formats.frames import from_frame, refusing, to_frame
from giveortake.formats.options import ReadOptions
from giveortake.formats.pandas_types import with_index
from giveortake.formats.table import Table

_MARK = b"\xff\xff\xff\xff"
_END = _MARK + bytes(4)
_DICTIONARY, _RECORDS = 2, 3
PART_BYTES = 4 << 20
# A record batch is decoded whole, and a compressed one can be thousands of times its size in the file.
MAX_BATCH_BYTES = 1 << 30


class _Message(NamedTuple):
    is_records: bool
    rows: int
    decoded_size: int
    prefix: bytes
    header: bytearray
    body: bytes


def read(stream: IO[bytes], options: ReadOptions) -> Iterator[Table]:
    with refusing("Arrow"):
        messages = _messages(stream)
        if (first := next(messages, None)) is None:
            return
        schema = edit_schema(Flat.root(first.header).child(2))
        yield Table({}, notices=schema.notices())
        frames = map(pl.read_ipc_stream, _parts(chain([first], messages), schema))
        tables = (table for frame in frames for table in from_frame(frame))
        yield from with_index(map(schema.restore, tables), schema.pandas)


def declared_size(stream: IO[bytes], most_bytes: int) -> DeclaredSize:
    """A message of over `most_bytes` is refused unread. Dictionaries stay in memory beside each batch."""
    rows = total = dictionaries = largest = 0
    with refusing("Arrow"):
        for message in _messages(stream, most_bytes):
            rows, total = rows + message.rows, total + message.decoded_size
            if message.is_records:
                largest = max(largest, message.decoded_size)
            else:
                dictionaries += message.decoded_size
    return DeclaredSize(rows, total, dictionaries + largest)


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


def _parts(messages: Iterable[_Message], schema: ArrowSchema) -> Iterator[bytes]:
    """Whole streams of a few megabytes, each with the schema and the dictionaries that it needs."""
    preamble: list[bytes] = []
    records: list[bytes] = []
    sizes = {True: 0, False: 0}
    for is_records, _, size, prefix, header, body in messages:
        if is_records and schema.unreadable:
            schema.hide_unreadable(Flat.root(header).child(2))
        if records and (not is_records or sizes[True] + size > PART_BYTES):
            yield b"".join([*preamble, *records, _END])
            records, sizes[True] = [], 0
        (records if is_records else preamble).extend((prefix, bytes(header), body))
        sizes[is_records] += size
        if sum(sizes.values()) > MAX_BATCH_BYTES:
            raise _too_large(MAX_BATCH_BYTES)
    if records:
        yield b"".join([*preamble, *records, _END])


def _messages(stream: IO[bytes], most_bytes: int = MAX_BATCH_BYTES) -> Iterator[_Message]:
    start = stream.tell()
    end = stream.seek(0, io.SEEK_END)
    stream.seek(start)

    def take(size: int) -> bytes:
        if not 0 <= size <= end - stream.tell():
            raise OSError("it is cut short")
        if size > most_bytes:
            raise _too_large(most_bytes)
        return stream.read(size)

    while stream.tell() < end and (prefix := take(8)) != _END:
        if not prefix.startswith(_MARK):
            raise OSError("it does not follow the stream format")
        header = bytearray(take(int.from_bytes(prefix[4:], "little")))
        # A message's fields are its version, its kind, its content and its body's length.
        message = Flat.root(header)
        kind, body = message.number(1, "<B"), take(message.number(3, "<q"))
        batch = message.child(2).child(1) if kind == _DICTIONARY else message.child(2)
        size = _decoded_size(batch, body) if kind in (_DICTIONARY, _RECORDS) else 0
        rows = max(batch.number(0, "<q"), 0) if kind == _RECORDS else 0
        yield _Message(kind == _RECORDS, rows, size, prefix, header, body)


def _too_large(most_bytes: int) -> Refusal:
    limit = f"the limit of {most_bytes >> 20:,} MB"
    return Refusal("body_too_large", f"An Arrow batch expands past {limit}. Write smaller batches.")


def _decoded_size(batch: Flat, body: bytes) -> int:
    """A batch's fields are its rows, its columns, its buffers and its compression."""
    declared = 0
    if batch.slot(3):
        # Each compressed buffer starts with its plain length.
        buffers = batch.items(2, "<qq")
        declared = sum(max(unpack("<q", body, offset), 0) for offset, length in buffers if length)
    return max(len(body), declared, sum(max(cells, 0) for cells, _ in batch.items(1, "<qq")))
