"""A JSON body as plain values. msgspec reads ordinary ones, and the slower file reader any that it cannot."""

import io
import re
from contextlib import suppress
from typing import Any

import msgspec
import numpy as np

from giveortake.errors import Refusal
from giveortake.formats.codecs.json_records import parse
from giveortake.formats.sniffing.text import read_blocks
from giveortake.service.settings import Limits

MAX_DEPTH = 32
# An empty object takes 3 bytes of a body and 70 of memory, so their number has a limit of its own.
CONTAINERS_PER_ROW = 10
# So has that of texts, for the same reason.
TEXTS_PER_ROW = 30
# A call into C keeps every other request waiting, so a large body is worked through in pieces of this size.
PIECE_BYTES = 1 << 18
# Up to this size, numpy's overhead costs more than it saves.
FEW_BYTES = 1 << 15
_RECORD_END = re.compile(rb"\}\s*,")

# A body's outline: 1 for an opening bracket, -1 for a closing one, and 0 for a quote.
_STEPS = bytes.maketrans(b'[{]}"', b"\x01\x01\xff\xff\x00")
_OTHERS = bytes(set(range(256)) - set(b'[{]}"'))


def read_document(data: bytes, most_rows: int, keys_are_columns: bool = True) -> dict[str, Any]:
    """An empty body is an empty object."""
    _check_outline(data, most_rows)
    with suppress(ValueError, TypeError, RecursionError):
        document = _decode(data)
        # msgspec keeps the last of two equal keys. None was lost if there are as many as the text shows.
        if type(document) is dict and (
            not keys_are_columns or _count_keys(document) == _count_key_ends(data)
        ):
            return document
    return _read_carefully(data)


def _decode(data: bytes | memoryview) -> Any:
    if len(data) > PIECE_BYTES and data[0] == ord("{"):
        members = msgspec.json.decode(data, type=dict[str, msgspec.Raw])
        return {name: _decode(memoryview(member)) for name, member in members.items()}
    if len(data) > PIECE_BYTES and data[0] == ord("["):
        with suppress(msgspec.DecodeError):
            return _decode_records(data)
    return msgspec.json.decode(data)


def _decode_records(data: bytes | memoryview) -> list[Any]:
    """A list, cut after some of its objects. A cut anywhere else leaves a piece that does not decode."""
    records, start = [], 1
    while cut := _RECORD_END.search(data, start + PIECE_BYTES, start + 2 * PIECE_BYTES):
        records += msgspec.json.decode(b"[%b]" % bytes(data[start : cut.end() - 1]))
        start = cut.end()
    records += msgspec.json.decode(b"[%b" % bytes(data[start:]))
    return records


def _count_key_ends(data: bytes) -> int:
    if len(data) < FEW_BYTES:
        return data.count(b'":')
    text = np.frombuffer(data, np.uint8)
    return int(np.count_nonzero((text[:-1] == ord('"')) & (text[1:] == ord(":"))))


def _read_carefully(data: bytes) -> dict[str, Any]:
    """Takes other encodings and NaN, leaves 1e400 for the schema to place, and sees repeated keys."""
    text = b"".join(read_blocks(io.BytesIO(data), max_line=float("inf"))).strip() or b"{}"
    if not text.startswith(b"{"):
        message = 'The body must be a JSON object, such as {"instances": [{"name": value}]}.'
        raise Refusal("bad_json", f"{message} For a table, set Content-Type, such as text/csv.")
    document: dict[str, Any] = parse(text, 1)
    try:
        msgspec.json.encode(document)
    except UnicodeEncodeError:
        raise Refusal("bad_json", "The JSON holds half of a surrogate pair, which is not text.") from None
    return document


def _check_outline(data: bytes, most_rows: int) -> None:
    if b"\\" in data:
        data = data.replace(b"\\\\", b"").replace(b'\\"', b"")
    starts = range(0, len(data), PIECE_BYTES)
    outline = b"".join([data[start : start + PIECE_BYTES].translate(_STEPS, _OTHERS) for start in starts])
    most_texts, texts = TEXTS_PER_ROW * max(most_rows, Limits.max_json_rows), outline.count(0) // 2
    if texts > most_texts and texts - _count_key_ends(data) > most_texts:
        message = f"The JSON has over the limit of {most_texts:,} text values."
        raise Refusal("body_too_large", f"{message} Send CSV, Parquet or Arrow.")
    if outline.count(1) <= MAX_DEPTH:
        return
    marks = np.frombuffer(outline, np.int8)
    quotes = marks == 0
    steps = marks[~(quotes | np.logical_xor.accumulate(quotes))]
    if steps.cumsum(dtype=np.int32).max(initial=0) > MAX_DEPTH:
        raise Refusal(
            "too_deep", f"The JSON is nested over {MAX_DEPTH} deep. A cell is a number, text or null."
        )
    if len(steps) > 2 * CONTAINERS_PER_ROW * most_rows:
        message = f"The JSON has too many objects for the limit of {most_rows:,} rows."
        raise Refusal("too_many_rows", f"{message} Send CSV, Parquet or Arrow.")


def _count_keys(document: dict[str, Any]) -> int:
    """At the top, in an object of columns and in a list of records."""
    count = len(document)
    for value in document.values():
        if type(value) is dict:
            count += len(value)
        elif type(value) is list and value and type(value[0]) is dict:
            count += sum(map(len, value))
    return count
