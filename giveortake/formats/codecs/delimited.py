"""CSV, TSV and their relatives. Cells stay text: what they mean is for the schema to say."""

import csv
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise
from typing import IO

import numpy as np
import polars as pl

from giveortake.errors import Notice, Refusal
from giveortake.formats.formulas import escape_frame
from giveortake.formats.frames import to_frame
from giveortake.formats.options import ReadOptions
from giveortake.formats.sniffing.dialect import HEAD_BYTES, Dialect, sniff, split_lines
from giveortake.formats.sniffing.layout import NOTE, empty_row_notice, is_word
from giveortake.formats.sniffing.text import read_blocks
from giveortake.formats.table import Table, quote

# A line fed after each block. If it does not come back as a row, a quoted cell is still open.
_PROBE = "\ufffe"
MAX_ADDRESS_LINES = 4


def read(stream: IO[bytes], options: ReadOptions) -> Iterator[Table]:
    notices: list[Notice] = []
    blocks = read_blocks(stream, options.encoding, notices)
    first = next(blocks, b"")
    if not first.strip():
        return
    # What Python's csv module writes on Windows, unless it is told not to.
    if b"\r\r\n" in first[:HEAD_BYTES]:
        blocks = (block.replace(b"\r\r\n", b"\r\n") for block in chain([first], blocks))
        first = next(blocks)
    dialect = sniff(first)
    yield Table({}, notices=dialect.notices)
    line, carried = dialect.skip_lines + 1, b""
    for block, following in pairwise(chain([first[dialect.skip_bytes :]], blocks, [b""])):
        block = carried + block
        # A last line without a line end comes alone, but the foot must be seen whole.
        if following and not following.endswith((b"\n", b"\r")):
            carried = block
            continue
        if not block or not dialect.names:
            carried = b""
            continue
        if (table := _read_regular(block, dialect, line)) is not None:
            line, carried = line + len(table), b""
        else:
            table, line, carried = _read_irregular(block, dialect, line, last=not following)
        table.unit, table.decimal = "line", dialect.decimal
        table.notices += notices
        notices.clear()
        yield table
    if carried:
        raise _open_quote(line)


def write(tables: Iterable[Table], sink: IO[bytes], separator: str = ",", raw_text: bool = False) -> None:
    for number, table in enumerate(tables):
        frame = to_frame(table, flat=True)
        if not raw_text:
            frame = escape_frame(frame)
        sink.write(frame.write_csv(separator=separator, include_header=not number).encode())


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
    if quoted and frame.height != _count(block, "\n"):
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
    if _has_empty_row(columns):
        return None
    return Table({name: columns[at] for at, name in dialect.names.items()}, range(line, line + frame.height))


def _has_empty_row(columns: list[pl.Series]) -> bool:
    rows = None
    for column in columns:
        cells = column if rows is None else column[rows]
        # Only a cell that sorts before "!" can be blank.
        if not cells.has_nulls() and cells.min() >= "!":  # type: ignore[operator]
            return False
        blank = (cells.str.strip_chars().fill_null("") == "").arg_true()
        rows = blank if rows is None else rows[blank]
        if not len(rows):
            return False
    return True


def _read_irregular(block: bytes, dialect: Dialect, line: int, last: bool = True) -> tuple[Table, int, bytes]:
    """The block's rows, the next line's number, and the start of a row that goes on in the next block."""
    lines = split_lines(block).readlines()
    table, rows = Table({}, []), list[list[str]]()
    named, done, after_gap = max(dialect.names) + 1, 0, False
    skipped: dict[str, Notice] = {}
    notes = 0  # since the last row of data
    reader = dialect.reader([*lines, _PROBE])
    try:
        for row in reader:
            if reader.line_num > len(lines):
                break
            number, spanned, done = line + done, lines[done : reader.line_num], reader.line_num
            if len(spanned) > 1 and (doubt := _check_quotes(spanned, dialect, number)):
                skipped.setdefault("quote", doubt)
            if not "".join(row).strip() and not (named == 1 and _is_empty_cell(lines, done)):
                if len(row) > 1:
                    skipped.setdefault("empty", empty_row_notice(f"line {number}"))
                after_gap = True
                continue
            notes = notes + 1 if len(row) == 1 < named and _is_note(row[0], after_gap) else 0
            after_gap = after_gap and notes > 0
            if len(row) != named:
                if row and not (named < len(row) <= dialect.width and not "".join(row[named:]).strip()):
                    table.faults[len(rows)] = _ragged(len(row), named, dialect.separator)
                row = (row + [""] * named)[:named]
            rows.append(row)
            table.numbers.append(number)
    except csv.Error:
        raise _open_quote(line + done) from None
    if last and notes:
        found = (
            f"{notes:,} {'note' if notes == 1 else 'notes'} at the foot, from line {table.numbers[-notes]}"
        )
        skipped["note"] = Notice("note_rows", f"Skipped {found}: {quote(rows[-notes][0])}.")
        del rows[-notes:], table.numbers[-notes:]
        table.faults = {row: why for row, why in table.faults.items() if row < len(rows)}
    table.notices = list(skipped.values())
    cells = list(zip(*rows, strict=True)) or [()] * named
    for position, name in dialect.names.items():
        table.columns[name] = pl.Series(cells[position], dtype=pl.String).replace("", None)
    return table, line + done, "".join(lines[done:]).encode()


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


def _is_empty_cell(lines: list[str], done: int) -> bool:
    """In a file of one column, a blank line between values is a missing value."""
    return '"' in lines[done - 1] or any(lines[at].strip() for at in range(done, min(done + 100, len(lines))))


def _is_note(text: str, after_gap: bool) -> bool:
    return bool(NOTE.match(text)) or (after_gap and is_word(text) and len(text.split()) > 2)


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
