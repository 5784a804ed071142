"""Enough of FlatBuffers to read, and edit in place, the headers that Arrow writes."""

import struct
from collections.abc import Sequence
from typing import NamedTuple


class Flat(NamedTuple):
    """A FlatBuffers table. Fields are numbered as in Arrow's .fbs files. Damage raises struct.error."""

    data: bytearray
    at: int

    @staticmethod
    def root(data: bytearray) -> "Flat":
        return Flat(data, unpack("<I", data, 0))

    def slot(self, field: int) -> int:
        """Where a field stands, or 0 if it is absent."""
        offsets, entry = self.at - unpack("<i", self.data, self.at), 4 + 2 * field
        if entry >= unpack("<H", self.data, offsets):
            return 0
        offset = unpack("<H", self.data, offsets + entry)
        return self.at + offset if offset else 0

    def number(self, field: int, layout: str) -> int:
        slot = self.slot(field)
        return unpack(layout, self.data, slot) if slot else 0

    def child(self, field: int) -> "Flat":
        return Flat(self.data, self.slot(field) + self.number(field, "<I"))

    def span(self, field: int, item_bytes: int) -> slice:
        """The bytes of a string's characters, or of a vector's items."""
        start = self.child(field).at
        count = unpack("<I", self.data, start) if start else 0
        return slice(start + 4, min(start + 4 + item_bytes * count, len(self.data)))

    def text(self, field: int) -> str:
        return self.data[self.span(field, 1)].decode(errors="replace")

    def items(self, field: int, layout: str) -> list[tuple[int, ...]]:
        return list(struct.iter_unpack(layout, self.data[self.span(field, struct.calcsize(layout))]))

    def children(self, field: int) -> list["Flat"]:
        start = self.span(field, 4).start
        offsets = self.items(field, "<I")
        return [Flat(self.data, start + 4 * at + offset) for at, (offset,) in enumerate(offsets)]

    def shorten(self, field: int, layout: str, items: Sequence[tuple[int, ...]]) -> None:
        """Replace a vector by one that is no longer."""
        if start := self.child(field).at:
            packed = struct.pack("<I", len(items)) + b"".join(struct.pack(layout, *item) for item in items)
            self.data[start : start + len(packed)] = packed


def unpack(layout: str, data: bytes | bytearray, at: int) -> int:
    return int(struct.unpack_from(layout, data, at)[0])
