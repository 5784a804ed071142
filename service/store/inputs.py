"""The keys and features of served rows, kept as they were sent: as JSON, or as Arrow if they are many."""

import io
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any

import msgspec

from giveortake.formats.table import Column, Table, as_list
from giveortake.models.inputs.cells import is_polars

# The column of the rows' keys. No file or request can give a column this name.
KEY = "\0key"
# Up to here, JSON costs less than a data frame.
FEW_ROWS = 1000
# Cells that are smaller on average are mostly numbers, which take longer to compress than to write.
TEXT_CELL_BYTES = 16


class Cells(msgspec.Struct, array_like=True, gc=False):
    """The rows of one batch, with how to read them. `columns` is None where they are in Arrow."""

    key_name: str
    decimal: str
    day_first: bool | None
    columns: dict[str, list[Any]] | None


_encode = msgspec.json.Encoder(enc_hook=str).encode
_decoder = msgspec.json.Decoder(Cells)


def pack(columns: Mapping[str, Column], key_name: str, source: Table) -> tuple[bytes, bytes | None]:
    """One line of JSON, which can be joined with others, and Arrow's bytes if the line has no columns."""
    if len(next(iter(columns.values()))) <= FEW_ROWS or not all(map(is_polars, columns.values())):
        lists = {name: as_list(column) for name, column in columns.items()}
        return _encode(Cells(key_name, source.decimal, source.day_first, lists)) + b"\n", None
    import polars as pl

    file, frame = io.BytesIO(), pl.DataFrame(dict(columns))
    is_text = frame.estimated_size() > TEXT_CELL_BYTES * frame.height * frame.width
    frame.write_ipc(
        file, compression="lz4" if is_text else "uncompressed", compat_level=pl.CompatLevel.oldest()
    )
    return _encode(Cells(key_name, source.decimal, source.day_first, None)) + b"\n", file.getvalue()


def key_name_of(lines: bytes) -> str:
    """That of the last batch in the lines."""
    return _decoder.decode(lines.splitlines()[-1]).key_name


def unpack(lines: bytes, arrow: bytes | None, wanted: Sequence[str]) -> Iterator[tuple[str, Table]]:
    """Tables of those `wanted` columns that were kept, in order, each with the name of its key column."""
    import polars as pl

    def form(cells: Cells) -> tuple[str, str, bool | None, tuple[str, ...]]:
        return cells.key_name, cells.decimal, cells.day_first, tuple(cells.columns or ())

    for (key_name, decimal, day_first, names), alike in groupby(_decoder.decode_lines(lines), form):
        columns: dict[str, Column]
        if arrow is None:
            parts = [cells.columns or {} for cells in alike]
            size = sum(len(part[names[0]]) for part in parts)
            columns = {
                name: [cell for part in parts for cell in part[name]] for name in names if name in wanted
            }
        else:
            names = tuple(pl.read_ipc_schema(io.BytesIO(arrow)))
            frame = pl.read_ipc(arrow, columns=[name for name in names if name in wanted] or [0])
            size, columns = frame.height, {column.name: column for column in frame if column.name in wanted}
        yield key_name, Table(columns, range(size), decimal=decimal, day_first=day_first)
