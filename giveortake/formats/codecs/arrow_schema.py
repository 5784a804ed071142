"""What an Arrow schema says that polars would fail on or lose, and the edits that let it read the file.

Polars gives up on a whole file over one column that it has no type for, or over a time zone such as +05:30.
"""

import re
import struct
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

import polars as pl

from giveortake.errors import Notice
from giveortake.formats.codecs.flatbuffers import Flat
from giveortake.formats.frames import uuid_text
from giveortake.formats.names import listing
from giveortake.formats.table import Table

# The fields of a Field, and the numbers of the types, from Arrow's Schema.fbs.
_NAME, _TYPE_NUMBER, _TYPE, _DICTIONARY, _CHILDREN, _METADATA = 0, 2, 3, 4, 5, 6
_NULL, _DECIMAL, _TIMESTAMP, _INTERVAL, _LIST, _UNION, _RUN_LENGTH = 1, 7, 10, 11, 12, 14, 22
_BYTE_VIEWS, _LIST_VIEWS = (23, 24), (25, 26)
# The buffers that a column of each type has in a record batch, where that is not two.
_BUFFERS = {_NULL: 0, _RUN_LENGTH: 0, 13: 1, 16: 1} | dict.fromkeys((4, 5, 19, 20, *_LIST_VIEWS), 3)
_MAX_DIGITS = 38
_MAX_FIELDS = 200_000
_PART_HOUR_OFFSET = re.compile(r"([-+])(\d\d):(?!00)([0-5]\d)", re.A)


class _Node(NamedTuple):
    """A column, or a part of a nested one, as a record batch lists it."""

    buffers: int
    is_view: bool
    is_column: bool
    unreadable: bool


@dataclass
class ArrowSchema:
    # What pandas says of its index, as JSON.
    pandas: str = ""
    offsets: dict[str, re.Match[str]] = field(default_factory=dict)
    uuids: list[str] = field(default_factory=list)
    unreadable: list[str] = field(default_factory=list)
    nodes: list[_Node] = field(default_factory=list)

    def restore(self, table: Table) -> Table:
        """Undo the edits. Times in a zone such as +05:30 become text, as a CSV file would have them."""
        for name in self.offsets.keys() & table.columns.keys():
            offset = self.offsets[name]
            shift = f"{offset[1].strip('+')}{offset[2]}h{offset[3]}m"
            local = table.columns[name].dt.offset_by(shift)
            table.columns[name] = local.dt.to_string(f"%Y-%m-%dT%H:%M:%S%.f{offset[0]}")
        for name in self.uuids:
            column = table.columns.get(name)
            # Most are text already. Those of no known version are not, or are text of 16 bytes by chance.
            if column is not None and (column.cast(pl.Binary).bin.size() == 16).all():
                table.columns[name] = uuid_text(column.cast(pl.Binary))
        for name in self.unreadable:
            table.columns.pop(name, None)
        return table

    def notices(self) -> list[Notice]:
        if not self.unreadable:
            return []
        message = f"Skipped {listing(self.unreadable)}, whose Arrow type cannot be read."
        return [Notice("skipped_columns", f"{message} To use one, save it as numbers or text.")]

    def hide_unreadable(self, batch: Flat) -> None:
        """Edit a record batch to match the edited schema, in which those columns hold only nulls."""
        buffers, view_counts = iter(batch.items(2, "<qq")), iter(batch.items(4, "<q"))
        kept_nodes, kept_buffers, kept_counts = [], [], []
        for (rows, nulls), node in zip(batch.items(1, "<qq"), self.nodes, strict=False):
            counts = list(islice(view_counts, int(node.is_view)))
            own = list(islice(buffers, node.buffers + sum(max(count, 0) for (count,) in counts)))
            if not node.unreadable:
                kept_nodes.append((rows, nulls))
                kept_buffers += own
                kept_counts += counts
            elif node.is_column:
                kept_nodes.append((rows, rows))
        batch.shorten(1, "<qq", kept_nodes)
        batch.shorten(2, "<qq", kept_buffers)
        batch.shorten(4, "<q", kept_counts)


def edit_schema(schema: Flat, in_parquet: bool = False) -> ArrowSchema:
    """Edit the schema's bytes in place, and return what it takes to read the file by the new ones."""
    found, seen = ArrowSchema(_metadata(schema, 2).get("pandas", "")), 0
    for column in schema.children(1):
        name, parts = column.text(_NAME), _with_parts(column)
        if (seen := seen + len(parts)) > _MAX_FIELDS:
            raise struct.error("too many fields")
        unreadable = any(_is_unreadable(part, in_parquet) for part in parts)
        found.nodes += _nodes(column, unreadable)
        if _metadata(column, _METADATA).get("ARROW:extension:name") == "arrow.uuid":
            found.uuids.append(name)
        for part in parts:
            kind, details = part.number(_TYPE_NUMBER, "<B"), part.child(_TYPE)
            if kind == _TIMESTAMP and (offset := _PART_HOUR_OFFSET.fullmatch(details.text(1))):
                part.data[details.span(1, 1)] = b"+00:00"
                if part is column:
                    found.offsets[name] = offset
            elif kind in _LIST_VIEWS:
                # Parquet stores it as any other list.
                part.data[part.slot(_TYPE_NUMBER)] = _LIST
        if unreadable:
            found.unreadable.append(name)
            if not in_parquet:
                column.data[column.slot(_TYPE_NUMBER)] = _NULL
                column.shorten(_CHILDREN, "<I", [])
    return found


def _with_parts(column: Flat) -> list[Flat]:
    parts = [column]
    for part in parts:
        parts += part.children(_CHILDREN)
        if len(parts) > _MAX_FIELDS:
            raise struct.error("too many fields")
    return parts


def _is_unreadable(part: Flat, in_parquet: bool) -> bool:
    kind, details = part.number(_TYPE_NUMBER, "<B"), part.child(_TYPE)
    if kind == _DECIMAL:
        return details.number(0, "<i") > _MAX_DIGITS or (details.number(2, "<i") > 128 and not in_parquet)
    return kind in (_INTERVAL, _UNION, _RUN_LENGTH, *_LIST_VIEWS) and not in_parquet


def _nodes(column: Flat, unreadable: bool) -> list[_Node]:
    """Depth first, as in a record batch."""
    nodes, waiting = [], [column]
    while waiting:
        part = waiting.pop()
        kind = part.number(_TYPE_NUMBER, "<B")
        if part.slot(_DICTIONARY):
            nodes.append(_Node(2, False, part is column, unreadable))
            continue
        # A dense union has one buffer more than a sparse one.
        buffers = 1 + bool(part.child(_TYPE).number(0, "<h")) if kind == _UNION else _BUFFERS.get(kind, 2)
        nodes.append(_Node(buffers, kind in _BYTE_VIEWS, part is column, unreadable))
        waiting += reversed(part.children(_CHILDREN))
    return nodes


def _metadata(owner: Flat, slot: int) -> dict[str, str]:
    return {pair.text(0): pair.text(1) for pair in owner.children(slot)}
