"""Apache Arrow's stream format. Polars takes only whole streams, so we cut and join them at messages."""

import io
import struct
from collections.abc import Iterable, Iterator
from typing import IO, NamedTuple

import polars as pl

from giveortake.errors import Refusal
from giveortake.formats.frames import from_frame, refusing, to_frame
from giveortake.formats.options import ReadOptions
from giveortake.formats.table import Table

_MARK = b"\xff\xff\xff\xff"
_END = _MARK + bytes(4)
_DICTIONARY, _RECORDS = 2, 3
PART_BYTES = 4 << 20
# A record batch is decoded whole, and a compressed one can be thousands of times its size in the file.
MAX_BATCH_BYTES = 1 << 30


def read(stream: IO[bytes], options: ReadOptions) -> Iterator[Table]:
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
    sizes = {True: 0, False: 0}
    for is_records, size, message in _messages(stream):
        if records and (not is_records or sizes[True] + size > PART_BYTES):
            yield b"".join([*preamble, *records, _END])
            records, sizes[True] = [], 0
        (records if is_records else preamble).extend(message)
        sizes[is_records] += size
        if sum(sizes.values()) > MAX_BATCH_BYTES:
            limit = f"the limit of {MAX_BATCH_BYTES >> 20:,} MB"
            raise Refusal("body_too_large", f"An Arrow batch expands past {limit}. Write smaller batches.")
    if records:
        yield b"".join([*preamble, *records, _END])


def _messages(stream: IO[bytes]) -> Iterator[tuple[bool, int, tuple[bytes, ...]]]:
    """Whether each message holds records, its size once decoded, and its bytes."""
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
            # A message's fields are its version, its kind, its content and its body's length.
            message = _Flat(header, _number("<I", header, 0))
            kind, body = message.number(1, "<B"), take(message.number(3, "<q"))
            batch = message.child(2).child(1) if kind == _DICTIONARY else message.child(2)
            size = _decoded_size(batch, body) if kind in (_DICTIONARY, _RECORDS) else 0
        except struct.error:
            raise OSError("a message is damaged") from None
        yield kind == _RECORDS, size, (prefix, header, body)


def _decoded_size(batch: "_Flat", body: bytes) -> int:
    """A batch's fields are its rows, its columns, its buffers and its compression."""
    declared = 0
    if batch.slot(3):
        # Each compressed buffer starts with its plain length.
        buffers = batch.pairs(2)
        declared = sum(max(_number("<q", body, offset), 0) for offset, length in buffers if length)
    return max(len(body), declared, sum(max(cells, 0) for cells, _ in batch.pairs(1)))


class _Flat(NamedTuple):
    """A FlatBuffers table, which is how Arrow writes the header of a message."""

    data: bytes
    at: int

    def slot(self, field: int) -> int:
        """Where a field stands, or 0 if it is absent."""
        offsets, entry = self.at - _number("<i", self.data, self.at), 4 + 2 * field
        offset = entry < _number("<H", self.data, offsets) and _number("<H", self.data, offsets + entry)
        return offset and self.at + offset

    def number(self, field: int, layout: str) -> int:
        return self.slot(field) and _number(layout, self.data, self.slot(field))

    def child(self, field: int) -> "_Flat":
        return _Flat(self.data, self.slot(field) + self.number(field, "<I"))

    def pairs(self, field: int) -> list[tuple[int, int]]:
        start = self.child(field).at
        count = start and _number("<I", self.data, start)
        return list(struct.iter_unpack("<qq", self.data[start + 4 : start + 4 + 16 * count]))


def _number(layout: str, data: bytes, at: int) -> int:
    return int(struct.unpack_from(layout, data, at)[0])
