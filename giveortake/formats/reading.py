"""A file, standard input or a request body as tables: whole, or batch by batch."""

import io
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

from giveortake.errors import Refusal
from giveortake.formats.archives import is_archive, unpacked
from giveortake.formats.options import ColumnChoice, ReadOptions
from giveortake.formats.registry import BY_MEDIA_TYPE, BY_SUFFIX, CSV, FORMATS, JSON, Format
from giveortake.formats.sniffing.trimming import MAX_CAPTION_ROWS, trim
from giveortake.formats.table import Table, as_list, as_numbers, quote

Source = str | Path | bytes | IO[bytes]

_JSON_START = re.compile(rb'(\xef\xbb\xbf|\xff\xfe|\xfe\xff)?[\s\0]*(\{[\s\0]*["}]|\[[\s\0]*[\[{\]])')


def read_batches(
    source: Source,
    media_type: str | None = None,
    *,
    sheet: str | None = None,
    day_first: bool | None = None,
    encoding: str | None = None,
    columns: ColumnChoice | None = None,
) -> Iterator[Table]:
    """At least one table, none of them empty. `source` is a file, a folder, "-", bytes or an open file.

    Without a media type the content decides the format. A ragged row is marked in `Table.faults`.
    """
    rows, notices = 0, []
    options = ReadOptions(sheet, encoding, columns)
    for table in _read(source, media_type, options):
        notices += table.notices
        if size := len(table):
            numbers = range(rows, rows + size) if table.numbers is None else table.numbers
            cells = {name: table.columns[name] for name in options.wanted(list(table.columns))}
            yield replace(table, columns=cells, numbers=numbers, notices=notices, day_first=day_first)
            rows, notices = rows + size, []
    if not rows:
        raise Refusal("no_rows", "The table has no rows. It needs column names, then at least one row.")


def _read(source: Source, media_type: str | None, options: ReadOptions) -> Iterator[Table]:
    if isinstance(source, str | Path) and Path(source).is_dir():
        from giveortake.formats.folder import read_folder

        yield from read_folder(Path(source), options)
        return
    with ExitStack() as stack:
        stream = _open(source, stack)
        if media_type is None and is_archive(head := _peek(stream), stream):
            with unpacked(head, stream, options.sheet) as file:
                stream = _spool(file, stack)
        chosen = BY_MEDIA_TYPE[media_type] if media_type else _recognise(_peek(stream), source)
        yield from chosen.read(stream, options)


def read_table(
    source: Source,
    media_type: str | None = None,
    *,
    sheet: str | None = None,
    day_first: bool | None = None,
    encoding: str | None = None,
    columns: ColumnChoice | None = None,
) -> Table:
    """All the rows, to learn from or judge by: a ragged row is refused, and totals are left out."""
    tables, faults = [], 0
    for table in read_batches(
        source, media_type, sheet=sheet, day_first=day_first, encoding=encoding, columns=columns
    ):
        tables.append(table)
        # A few ragged rows may be captions under the names. Any more end the reading.
        if (faults := faults + len(table.faults)) > MAX_CAPTION_ROWS:
            break
    whole = trim(concatenate(tables))
    if whole.faults:
        raise whole.fault(min(whole.faults))
    return whole


def concatenate(tables: list[Table]) -> Table:
    """Batches of one input as one table."""
    if len(tables) == 1:
        return tables[0]
    import numpy as np

    whole = replace(tables[0], columns={}, absent={}, faults={}, origin="")
    whole.numbers = None if tables[0].origin else np.concatenate([as_numbers(t.numbers) for t in tables])
    whole.notices = list({(n.code, n.column): n for table in tables[::-1] for n in table.notices}.values())
    starts = np.cumsum([0, *map(len, tables)]).tolist()
    for start, table in zip(starts, tables, strict=False):
        whole.faults |= {start + row: why for row, why in table.faults.items()}
    for name in dict.fromkeys(name for table in tables for name in table.columns):
        whole.columns[name] = _join(
            [t.columns[name] if name in t.columns else [None] * len(t) for t in tables]
        )
        for start, table in zip(starts, tables, strict=False):
            if rows := table.absent.get(name) if name in table.columns else range(len(table)):
                whole.absent.setdefault(name, []).extend(start + row for row in rows)
    return whole


def _join(parts: list[Any]) -> Any:
    if any(isinstance(part, list) or part.dtype != parts[0].dtype for part in parts):
        return [value for part in parts for value in as_list(part)]
    import polars as pl

    return pl.concat(parts)


def _open(source: Source, stack: ExitStack) -> IO[bytes]:
    """A stream that can seek."""
    if isinstance(source, bytes):
        return io.BytesIO(source)
    if not isinstance(source, str | Path):
        stream = source
    elif str(source) == "-":
        stream = sys.stdin.buffer
    else:
        path = Path(source)
        if not path.exists():
            raise Refusal("no_file", f"There is no file {quote(path, 200)}. Check the path.")
        stream = stack.enter_context(path.open("rb"))
    return stream if stream.seekable() else _spool(stream, stack)


def _spool(stream: IO[bytes], stack: ExitStack) -> IO[bytes]:
    copy = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    shutil.copyfileobj(stream, copy)
    copy.seek(0)
    return copy


def _peek(stream: IO[bytes]) -> bytes:
    start = stream.tell()
    head = stream.read(1024)
    stream.seek(start)
    return head


def _recognise(head: bytes, source: Source) -> Format:
    """By content first, since exports are often misnamed."""
    named = BY_SUFFIX.get(Path(source).suffix.lower()) if isinstance(source, str | Path) else None
    for each in FORMATS:
        if head.startswith(each.signatures):
            return each
    if _JSON_START.match(head):
        return JSON
    return named if named and named.module == JSON.module else CSV
