"""CSV, TSV and their relatives. Cells stay text: what they mean is for the schema to say."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise
from typing import IO

import numpy as np
import polars as pl

from giveortake.errors import Notice, Refusal
from giveortake.formats.formulas import escape_frame
from giveortake.formats.frames import to_frame
from giveortake.formats.options import ReadOptions
from giveortake.formats.sniffing import text
from giveortake.formats.sniffing.dialect import HEAD_BYTES, Dialect, sniff, split_lines
from giveortake.formats.sniffing.foot import without_foot
from giveortake.formats.sniffing.shape import filled, is_word
from giveortake.formats.sniffing.trimming import without_units
from giveortake.formats.table import Table, quote

# A line fed after each block. If it does not come back as a row, a quoted cell is still open.
_PROBE = "\ufffe"
_CONTENT, _LINE_END = re.compile(rb'[^\s,;|"]'), re.compile(rb"\r?\n|\r")
MAX_ADDRESS_LINES = 4
# Enough for a spreadsheet that was saved with all its empty rows.
MAX_FOOT_BYTES, MAX_FOOT_LINES = 32 << 20, 1 << 20
PIECE_LINES = 65_536
# Rows written at a time. A server's other requests wait for polars meanwhile.
WRITTEN_ROWS = 16_384
# Fewer short rows than this are damage, and not the way that the file was written.
MIN_SHORT_ROWS = 3


def read(stream: IO[bytes], options: ReadOptions) -> Iterator[Table]:
    notices: list[Notice] = []
    blocks = text.read_blocks(stream, options.encoding, notices)
    first = next(blocks, b"")
    if not first.strip():
        return
    # What Python's csv module writes on Windows, unless it is told not to.
    if b"\r\r\n" in first[:HEAD_BYTES]:
        blocks = (block.replace(b"\r\r\n", b"\r\n") for block in chain([first], blocks))
        first = next(blocks)
    dialect = sniff(first)
    if spaced := dialect.spaced:
        first = spaced.to_tabs(first, is_first=True)
        blocks = (spaced.to_tabs(block, is_first=False) for block in blocks)
    yield Table({}, notices=dialect.notices)
    shape = dialect.shape.only(list(dialect.names))
    body = chain([first[dialect.skip_bytes :]], blocks) if dialect.names else ()
    for number, (table, is_last) in enumerate(_tables(body, dialect)):
        table.unit, table.decimal = "line", dialect.decimal
        table.notices += notices
        notices.clear()
        table = table if number else without_units(table, shape)
        yield without_foot(table, shape) if is_last else table


def _tables(blocks: Iterable[bytes], dialect: Dialect) -> Iterator[tuple[Table, bool]]:
    """The rows below the names, and whether each batch of them is the last."""
    line, carried = dialect.skip_lines + 1, b""
    for block, following in pairwise(chain(blocks, [b""])):
        block, carried = carried + block, b""
        if following and _may_be_foot(following) and _has_room_for_foot(block):
            carried = block
            continue
        if not (block := block if following else _without_blank_end(block)):
            continue
        if (table := _read_regular(block, dialect, line)) is not None:
            line += len(table)
            yield table, not following
            continue
        pieces = _in_pieces(block)
        for count, piece in enumerate(pieces, 1):
            table, line, carried = _read_irregular(carried + piece, dialect, line)
            if max(_count(carried, "\n"), _count(carried, "\r")) > PIECE_LINES:
                raise _open_quote(line)
            yield table, not following and count == len(pieces)
    if carried:
        raise _open_quote(line)


def _in_pieces(block: bytes) -> list[bytes]:
    """Rows take far more memory in Python than in the file. The last piece is whole, as it holds the foot."""
    ends = np.flatnonzero(np.frombuffer(block, np.uint8) == ord("\n" if b"\n" in block else "\r")) + 1
    cuts = [0, *ends[::-PIECE_LINES][:0:-1].tolist(), len(block)]
    return [block[start:stop] for start, stop in pairwise(cuts)]


def _has_room_for_foot(block: bytes) -> bool:
    return len(block) < MAX_FOOT_BYTES and _count(block, "\n") < MAX_FOOT_LINES


def _may_be_foot(block: bytes) -> bool:
    """The foot is judged in one piece, so a short last block or one of empty rows joins the one before."""
    return len(block) < text.BLOCK_BYTES // 2 or not _CONTENT.search(block)


def _without_blank_end(block: bytes) -> bytes:
    content = len(block.rstrip(b" \r\n"))
    end = _LINE_END.search(block, content)
    return block[: end.end()] if end and content else block if content else b""


def write(tables: Iterable[Table], sink: IO[bytes], separator: str = ",", raw_text: bool = False) -> None:
    for number, table in enumerate(tables):
        frame = to_frame(table, flat=True)
        if not raw_text:
            frame = escape_frame(frame)
        for start in range(0, max(frame.height, 1), WRITTEN_ROWS):
            part, is_first = frame.slice(start, WRITTEN_ROWS), number == start == 0
            sink.write(part.write_csv(separator=separator, include_header=is_first).encode())


def _read_regular(block: bytes, dialect: Dialect, line: int) -> Table | None:
    """The fast way, for a block in which every line is one full row. None if it is not such a block."""
    quoted = b'"' in block
    if not block.endswith(b"\n"):
        block += b"\n"
    if (quoted and (dialect.padded or _count(block, '"') % 2)) or not dialect.separator.isascii():
        return None
    if b"\r" in block and _count(block, "\r") != block.count(b"\r\n"):
        return None
    try:
        frame = pl.read_csv(
            block,
            has_header=False,
            separator=dialect.separator,
            quote_char='"' if quoted else None,
            schema={str(position): pl.String for position in range(dialect.width)},
        )
    except pl.exceptions.PolarsError:
        return None
    columns = frame.get_columns()
    if (quoted or dialect.width == 1) and frame.height != _count(block, "\n"):
        return None
    # Polars pads a short row with nulls, so count the separators if there may be one.
    if columns[-1].has_nulls():
        inside = (
            sum(c.str.count_matches(dialect.separator, literal=True).sum() for c in columns) if quoted else 0
        )
        if _count(block, dialect.separator) - inside != frame.height * (dialect.width - 1):
            return None
    if any(columns[position].count() for position in range(max(dialect.names) + 1, dialect.width)):
        return None
    if dialect.padded:
        columns[1:] = [column.str.strip_chars_start(" ") for column in columns[1:]]
    if quoted:
        columns = [column.replace("", None) if (column == "").any() else column for column in columns]
    return Table({name: columns[at] for at, name in dialect.names.items()}, range(line, line + frame.height))


def _read_irregular(block: bytes, dialect: Dialect, line: int) -> tuple[Table, int, bytes]:
    """The block's rows, the next line's number, and the start of a row that goes on in the next block."""
    lines = split_lines(block).readlines()
    table, rows = Table({}, []), list[list[str]]()
    named, done = max(dialect.names) + 1, 0
    reader = dialect.reader([*lines, _PROBE])
    try:
        for row in reader:
            if reader.line_num > len(lines):
                break
            number, spanned, done = line + done, lines[done : reader.line_num], reader.line_num
            if len(spanned) > 1 and (doubt := _check_quotes(spanned, dialect, number)):
                table.notices = table.notices or [doubt]
            # A blank line is no row, except in a file of one column, where it is a missing value.
            if len(row) > 1 or named == 1 or filled(row):
                rows.append(row)
                table.numbers.append(number)
    except csv.Error:
        raise _open_quote(line + done) from None
    short = _usual_short_lengths(rows, named, dialect)
    for at, row in enumerate(rows):
        if len(row) != named:
            ends_empty = named < len(row) <= dialect.width and not filled(row[named:])
            ends_early = len(row) in short and not any(is_word(row[p]) for p in short[len(row)])
            if filled(row) and not ends_empty and not ends_early:
                table.faults[at] = _ragged(len(row), named, dialect.separator)
            rows[at] = (row + [""] * named)[:named]
    cells = list(zip(*rows, strict=True)) or [()] * named
    for position, name in dialect.names.items():
        table.columns[name] = pl.Series(cells[position], dtype=pl.String).replace("", None)
    return table, line + done, "".join(lines[done:]).encode()


def _usual_short_lengths(rows: list[list[str]], named: int, dialect: Dialect) -> dict[int, list[int]]:
    """The lengths at which this file ends rows whose last cells are empty, and where those have values.

    The columns that they lack must be mostly empty, or hold text after a value, which would show a shift.
    """
    counts, valued, usual = Counter(map(len, rows)), dialect.shape.valued, {}
    if not dialect.has_full_row and not counts[named]:
        return {}
    short = {length: count for length, count in counts.items() if 1 < length < named}
    if sum(short.values()) < MIN_SHORT_ROWS:
        return {}
    filled_lengths = Counter(map(_filled_length, rows))
    for length, count in short.items():
        unfilled = sum(each for last, each in filled_lengths.items() if last <= length)
        shows_shift = length - 1 in valued and length not in valued and count >= len(rows) / 10
        if unfilled >= len(rows) / 2 or (shows_shift and count >= MIN_SHORT_ROWS):
            usual[length] = [position for position in valued if position < length]
    return usual


def _filled_length(row: list[str]) -> int:
    return next((at + 1 for at in reversed(range(len(row))) if row[at].strip()), 0)


def _check_quotes(lines: list[str], dialect: Dialect, line: int) -> Notice | None:
    """A row of several lines is read strictly, or a stray quote would silently swallow the rows below it."""
    try:
        next(dialect.reader([*lines[:-1], lines[-1].rstrip()], strict=True))
    except csv.Error:
        raise _open_quote(line) from None
    if dialect.width < 2 or any(t.strip() and t.count(dialect.separator) < dialect.width - 1 for t in lines):
        return None
    found = (
        f"Line {line} opens a quote that joins {len(lines):,} lines, each of which looks like a whole row."
    )
    message = f'{found} If it is a stray quote, remove it, or quote the cell and double it ("").'
    # An address of a few lines may well hold as many commas as a row does.
    if dialect.separator == "\t" or len(lines) > MAX_ADDRESS_LINES:
        raise Refusal("open_quote", message, row=line)
    return Notice("joined_lines", message)


def _count(block: bytes, character: str) -> int:
    return int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord(character)))


def _ragged(found: int, expected: int, separator: str) -> str:
    fix = (
        f"Put quotes around a value that holds {quote(separator)}."
        if found > expected
        else "Is it cut short?"
    )
    return f"has {found} {'cell' if found == 1 else 'cells'}, but there are {expected} column names. {fix}"


def _open_quote(line: int) -> Refusal:
    message = f'Line {line} opens a quote that is not closed properly. Close it, or write it doubled ("").'
    return Refusal("open_quote", message, row=line)
