"""The sizes in a Parquet file's footer, which polars does not show.

The footer is in Thrift's compact protocol. Field numbers are those of the format's parquet.thrift.
"""

import io
from collections import Counter
from collections.abc import Iterator
from typing import IO, Any

from giveortake.errors import Refusal
from giveortake.formats.codecs.declared import DeclaredSize
from giveortake.formats.frames import BATCH_ROWS
from giveortake.formats.options import ReadOptions

Struct = dict[int, Any]

# Enough for 50,000 column chunks, which take about a second to go through.
MAX_FOOTER_BYTES = 6 << 20
_SCHEMA, _ROWS, _ROW_GROUPS = 2, 3, 4  # of FileMetaData
_TYPE, _TYPE_LENGTH, _NAME, _CHILDREN = 1, 2, 4, 5  # of SchemaElement
_CHUNKS, _GROUP_ROWS = 1, 3  # of RowGroup
_METADATA = 3  # of ColumnChunk
_ENCODINGS, _VALUES, _UNCOMPRESSED_BYTES, _SIZE_STATISTICS = 2, 5, 6, 16  # of ColumnMetaData
_UNENCODED_BYTES = 1  # of SizeStatistics
_FIXED_LENGTH_ARRAY = 7  # a type
_SHARED_PREFIXES = 7  # the encoding DELTA_BYTE_ARRAY


def declared_size(stream: IO[bytes], options: ReadOptions) -> DeclaredSize:
    """Of the columns that `options` wants."""
    try:
        return _add_up(_Thrift(_footer(stream)).struct(), options)
    except (LookupError, TypeError, AttributeError, ValueError, RecursionError, StopIteration):
        message = "This is not a whole, valid Parquet file (its footer is missing or damaged)."
        raise Refusal("unreadable", message) from None


def _footer(stream: IO[bytes]) -> bytes:
    end = stream.seek(0, io.SEEK_END)
    stream.seek(max(end - 8, 0))
    size, mark = int.from_bytes(stream.read(4), "little"), stream.read(4)
    if mark != b"PAR1" or size > end - 8:
        raise ValueError
    if size > MAX_FOOTER_BYTES:
        found = f"The Parquet footer is over the limit of {MAX_FOOTER_BYTES >> 20} MB."
        raise Refusal("body_too_large", f"{found} Write fewer row groups or columns.")
    stream.seek(end - 8 - size)
    return stream.read(size)


def _add_up(footer: Struct, options: ReadOptions) -> DeclaredSize:
    elements = iter(footer[_SCHEMA])
    columns = []
    for _ in range(next(elements).get(_CHILDREN, 0)):
        element = next(elements)
        columns.append((element[_NAME].decode(), list(_leaves(element, elements))))
    wanted = set(options.wanted([name for name, _ in columns]))
    leaves = [(leaf, name in wanted) for name, some in columns for leaf in some]
    rows = total = 0
    by_batch: Counter[int] = Counter()
    for group in footer.get(_ROW_GROUPS, ()):
        group_rows, held = max(group[_GROUP_ROWS], 0), 0
        for (leaf, is_wanted), chunk in zip(leaves, group[_CHUNKS], strict=True):
            if is_wanted:
                size, is_held = _chunk_size(leaf, chunk[_METADATA], group_rows)
                total += size
                held += size if is_held else 0
        # A batch may take rows from several groups. Those between the first and last hold this group alone.
        for batch in {rows // BATCH_ROWS, (rows + max(group_rows - 1, 0)) // BATCH_ROWS}:
            by_batch[batch] += held
        rows += group_rows
    return DeclaredSize(max(rows, footer[_ROWS]), total, max(by_batch.values(), default=0))


def _leaves(element: Struct, following: Iterator[Struct]) -> Iterator[Struct]:
    """The schema lists its tree depth first. Each leaf has one chunk in each row group."""
    if _TYPE in element:
        yield element
    for _, child in zip(range(element.get(_CHILDREN, 0)), following, strict=False):
        yield from _leaves(child, following)


def _chunk_size(leaf: Struct, chunk: Struct, rows: int) -> tuple[int, bool]:
    """Its bytes once decoded, and whether they may all be in one batch, as those of text and lists may."""
    width = max(leaf[_TYPE_LENGTH], 8) if leaf[_TYPE] == _FIXED_LENGTH_ARRAY else 8
    size = max(chunk[_UNCOMPRESSED_BYTES], chunk[_VALUES] * width, 0)
    if _SHARED_PREFIXES in chunk[_ENCODINGS]:
        size = max(size, chunk.get(_SIZE_STATISTICS, {}).get(_UNENCODED_BYTES, 0))
    # No plain number takes more than 16 bytes, even beside its dictionary.
    return size, size > 16 * rows


class _Thrift:
    """Reads a struct as a dict by field number. Parquet's footer uses no maps."""

    TRUE, FALSE, BYTE, INTEGERS, DOUBLE, BINARY, LISTS, STRUCT = 1, 2, 3, (4, 5, 6), 7, 8, (9, 10), 12

    def __init__(self, data: bytes) -> None:
        self._data, self._at = data, 0

    def struct(self) -> Struct:
        fields, number = {}, 0
        while header := self._byte():
            step, kind = header >> 4, header & 15
            number = number + step if step else self._integer()
            # A flag's value is its kind.
            fields[number] = kind == self.TRUE if kind <= self.FALSE else self._value(kind)
        return fields

    def _value(self, kind: int) -> Any:
        if kind in self.INTEGERS:
            return self._integer()
        if kind == self.STRUCT:
            return self.struct()
        if kind in (self.BINARY, self.DOUBLE):
            size = self._varint() if kind == self.BINARY else 8
            self._at += size
            return self._data[self._at - size : self._at]
        if kind in self.LISTS:
            header = self._byte()
            count = header >> 4 if header >> 4 < 15 else self._varint()
            if count > len(self._data) - self._at:
                raise ValueError
            return [self._value(header & 15) for _ in range(count)]
        if kind in (self.TRUE, self.FALSE, self.BYTE):
            return self._byte()
        raise ValueError

    def _integer(self) -> int:
        zigzag = self._varint()
        return (zigzag >> 1) ^ -(zigzag & 1)

    def _varint(self) -> int:
        value = 0
        for shift in range(0, 70, 7):
            byte = self._byte()
            value |= (byte & 127) << shift
            if byte < 128:
                return value
        raise ValueError

    def _byte(self) -> int:
        self._at += 1
        return self._data[self._at - 1]
