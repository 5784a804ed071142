"""How a delimited file is laid out, judged once from its first lines."""

import csv
import io
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from giveortake.errors import Notice, Refusal
from giveortake.formats.sniffing import layout
from giveortake.formats.sniffing.aligned import SpacedColumns, find_spaced_columns
from giveortake.formats.sniffing.shape import Shape, filled, is_marked, is_value
from giveortake.formats.sniffing.text import MAX_LINE_BYTES

# In a tie the earlier wins, because commas also stand inside numbers and names.
SEPARATORS = "\t;|,"
ONE_COLUMN = "\x1f"
HEAD_BYTES = 1 << 20

csv.field_size_limit(MAX_LINE_BYTES)


@dataclass(frozen=True)
class Dialect:
    separator: str
    # Whether a space follows each separator.
    padded: bool
    names: dict[int, str]
    # The fields in a row, which may end in some that are empty and unnamed.
    width: int
    decimal: str
    # What stands above the first row of data.
    skip_lines: int
    skip_bytes: int
    notices: list[Notice]
    shape: Shape
    # Whether some row among the first has a cell for every name.
    has_full_row: bool = True
    # Set if spaces separate the columns. The rest then describes the text once they are tabs.
    spaced: SpacedColumns | None = None

    def reader(self, lines: Iterable[str], strict: bool = False) -> Any:
        return csv.reader(lines, delimiter=self.separator, skipinitialspace=self.padded, strict=strict)


def split_lines(data: bytes) -> io.StringIO:
    return io.StringIO(data.decode(errors="ignore"), newline="")


def sniff(block: bytes, separator: str | None = None) -> Dialect:
    if block.count(b"\0", 0, 200) > min(len(block), 200) / 10:
        raise Refusal("unreadable", "This is not a table in a known format. Save it as UTF-8 CSV or xlsx.")
    head = block[: max(HEAD_BYTES >> 4, min(HEAD_BYTES, 20 * block.find(b"\n")))]
    lines = list(islice(split_lines(head), layout.HEAD_ROWS + 1))
    if len(lines) > 1 and (len(head) < len(block) or len(lines) > layout.HEAD_ROWS):
        lines.pop()
    declared = re.fullmatch(r'"?sep=([^\w\r\n"])"?\s*', lines[0])
    top = 1 if declared else 0
    stated = declared[1] if declared else separator
    separator = stated or _choose_separator(lines)
    rows, ends = _parse(lines[top:], separator)
    shape = Shape.of(rows)
    if not stated and shape.width == 1 and (spaced := find_spaced_columns(lines)):
        return replace(sniff(spaced.to_tabs(block, is_first=True), "\t"), spaced=spaced)
    if not any(map(filled, rows)):
        return Dialect(separator, False, {}, 1, "", 0, len(block), [], shape)
    header, index, last = layout.find_names(rows, shape)
    line = top + (ends[index - 1] if index else 0)
    body = [row for row in rows[last + 1 :] if filled(row)]
    place = f"line {line + 1}"
    if not layout.is_header(header):
        raise layout.no_header(header, place)
    names = layout.column_names(header, body, place)
    named = max(names) + 1
    trailing = shape.width > named and not any(filled(row[named:]) for row in body if len(row) == shape.width)
    skip = top + ends[last]
    return Dialect(
        separator,
        padded=0 < lines[line].count(separator + " ") >= named - 1,
        names=names,
        width=shape.width if trailing else named,
        decimal=layout.decimal_mark(body) or ("." if separator == "," else ""),
        skip_lines=skip,
        skip_bytes=len("".join(lines[:skip]).encode()),
        notices=layout.title_notices(rows, index, place),
        shape=Shape.of(body) if last else shape,
        has_full_row=any(len(row) >= named for row in body),
    )


def _parse(lines: list[str], separator: str) -> tuple[list[list[str]], list[int]]:
    """The rows, and the line on which each ends."""
    # Spaces after a separator are kept, since they tell a sentence from a row, unless a quote follows.
    before_quotes = any(f'{separator} "' in line for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=before_quotes)
    parsed = [(row, reader.line_num) for row in reader]
    return [row for row, _ in parsed], [end for _, end in parsed]


def _choose_separator(lines: list[str]) -> str:
    """The separator that gives a row of names, and below it the most values, or else the most full rows."""
    present = [separator for separator in SEPARATORS if any(separator in line for line in lines)]
    if len(present) == 1 and all(present[0] in line and ", " not in line for line in lines):
        return present[0]
    best, best_score = ONE_COLUMN, (False, 0, 0)
    for separator in present:
        rows, _ = _parse(lines, separator)
        shape = Shape.of(rows)
        index = layout.find_header(rows, shape)
        header = rows[index]
        named = layout.is_header(header)
        # Numbers below a single name are one column with decimal commas.
        if len(header) < 2 or (index and not named and separator == ","):
            continue
        fitting = [row for row in rows[index + 1 :] if 1 < len(row) <= len(header) + (row[-1:] == [""])]
        data = [row for row in fitting if not is_marked(row[0]) and not shape.is_prose(row)]
        cells = (row[at] for row in data for at in shape.valued if at < len(row))
        values = sum(is_value(cell) and "\t" not in cell for cell in cells)
        score = (named, values, 1 if values else 1 + sum(len(row) >= len(header) for row in data))
        if score > best_score:
            best, best_score = separator, score
    return best
