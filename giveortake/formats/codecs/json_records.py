"""JSON, in the shapes that tables are saved in, and JSON Lines."""

import json
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import IO, Any

import msgspec

from giveortake.errors import Notice, Refusal
from giveortake.formats.options import ReadOptions
from giveortake.formats.sniffing.text import read_blocks
from giveortake.formats.table import Table, as_list, quote


def read(stream: IO[bytes], options: ReadOptions) -> Iterator[Table]:
    notices: list[Notice] = []
    blocks = read_blocks(stream, options.encoding, notices, max_line=float("inf"))
    head = next(blocks, b"") + next(blocks, b"")
    lines = head.strip().splitlines()[:2]
    if (
        len(lines) > 1
        and lines[0].startswith(b"{")
        and lines[0].rstrip().endswith(b"}")
        and _is_whole(lines[0])
    ):
        tables = _read_lines(chain([head], blocks))
    else:
        tables = iter([_to_table(parse(b"".join([head, *blocks]), 1))] if lines else [])
    for table in tables:
        table.notices = notices.copy()
        notices.clear()
        yield table


def write(tables: Iterable[Table], sink: IO[bytes], lines: bool = False) -> None:
    encoder, opening = msgspec.json.Encoder(enc_hook=str), b"["
    for table in tables:
        rows = zip(*map(as_list, table.columns.values()), strict=True)
        records = [dict(zip(table.columns, row, strict=True)) for row in rows]
        if lines:
            sink.write(encoder.encode_lines(records))
        elif records:
            sink.write(opening + encoder.encode(records)[1:-1])
            opening = b","
    if not lines:
        sink.write(b"[]\n" if opening == b"[" else b"]\n")


def _is_whole(line: bytes) -> bool:
    try:
        json.loads(line)
    except (ValueError, RecursionError):
        return False
    return True


def _read_lines(blocks: Iterable[bytes]) -> Iterator[Table]:
    start = 1
    for block in blocks:
        lines = block.splitlines()
        numbers = [number for number, line in enumerate(lines, start) if line.strip()]
        yield Table.from_records(
            [parse(lines[number - start], number) for number in numbers], numbers, "line"
        )
        start += len(lines)


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        seen: set[str] = set()
        name = next(key for key, _ in pairs if key in seen or seen.add(key))  # type: ignore[func-returns-value]
        raise ValueError(f"the key {quote(name)} is repeated in one object")
    return record


# The standard decoder takes the NaN that Python writes, and lets a repeated key be seen.
_DECODER = json.JSONDecoder(object_pairs_hook=_unique, strict=False)


def parse(data: bytes, line: int = 1) -> Any:
    try:
        document = _DECODER.decode(data.decode())
        if b"\\ud" in data or b"\\uD" in data:
            json.dumps(document, ensure_ascii=False).encode()
        return document
    except UnicodeError:
        cause = "it holds half of a Unicode character"
    except json.JSONDecodeError as error:
        line, cause = (
            line + error.lineno - 1,
            f"{error.msg.removesuffix(' at').lower()} at character {error.colno}",
        )
    except RecursionError:
        cause = "it is nested too deeply"
    except ValueError as error:
        cause = str(error).partition(";")[0]
    raise Refusal("bad_json", f"Cannot read the JSON from line {line} on: {cause}.", row=line)


def _to_table(document: Any) -> Table:
    if isinstance(document, list):
        if document and isinstance(document[0], list):
            return from_rows(document[0], document[1:])
        return Table.from_records(document)
    if not isinstance(document, dict):
        raise Refusal("bad_table", 'The JSON must be a list of rows, such as [{"name": value}].')
    if isinstance(document.get("columns"), dict):
        return Table.from_columns(document["columns"])
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        return from_rows(document["columns"], document["data"])
    values = list(document.values())
    wrapped = [value for value in values if isinstance(value, list) and value and isinstance(value[0], dict)]
    if len(wrapped) == 1:
        return Table.from_records(wrapped[0])
    if values and all(isinstance(value, list) for value in values):
        return Table.from_columns(document)
    # What pandas writes by default: {column: {index: value}}.
    if values and all(isinstance(value, dict) and value.keys() == values[0].keys() for value in values):
        return Table({name: [cells[index] for index in values[0]] for name, cells in document.items()})
    return Table.from_records([document] if document else [])


def from_rows(header: list[Any], rows: list[Any]) -> Table:
    names = [str(name) for name in header]
    if len(set(names)) < len(names) or not any(isinstance(name, str) for name in header):
        raise Refusal("no_header", "Rows given as lists need a first list of column names, each used once.")
    for number, row in enumerate(rows):
        if not isinstance(row, list) or len(row) != len(names):
            raise Refusal("ragged_row", f"Row {number} must be a list of {len(names)} values.", row=number)
    return Table.from_columns({name: [row[at] for row in rows] for at, name in enumerate(names)})
