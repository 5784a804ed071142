"""A JSON body as plain values. msgspec reads ordinary ones, and the slower file reader any that it cannot."""

import io
import re
from collections.abc import Collection
from contextlib import suppress
from typing import Any

import msgspec
import numpy as np
import simdjson

from giveortake.errors import Refusal
from giveortake.formats.codecs.json_records import parse
from giveortake.formats.sniffing.text import read_blocks
from giveortake.formats.table import Column
from giveortake.service.http.outline import Outline, outline_of
from giveortake.service.settings import MEGABYTE, Limits

MAX_DEPTH = 32
# An empty object takes 3 bytes of a body and 70 of memory, so their number has a limit of its own.
CONTAINERS_PER_ROW = 10
# So has that of texts, for the same reason.
TEXTS_PER_ROW = 30
# A call into C keeps every other request waiting, so a large body is decoded in pieces of about this size.
PIECE_BYTES = 1 << 15
# A shorter column gains nothing as an array. While simdjson reads, it takes ten times a column's size.
ARRAY_BYTES = range(1 << 10, 4 * MEGABYTE)
# Numbers with gaps need polars, which a smaller body is not worth loading.
LARGE_BYTES = 4 * MEGABYTE
# From here on, a float cannot hold every whole number.
LARGEST_EXACT = 2.0**53
# These options copy cells into the answer, where a 2 among fractions must not come back as 2.0.
COPYING_OPTIONS = frozenset({"keep", "by", "id"})
_RECORD_END = re.compile(rb"\}\s*,")


def read_document(
    data: bytes, most_rows: int, keys_are_columns: bool = True, in_query: Collection[str] = ()
) -> dict[str, Any]:
    """An empty body is an empty object. Under "columns", a long list of numbers comes as an array.

    `in_query` names the options that the query string gives."""
    outline = outline_of(data)
    _check_outline(outline, most_rows)
    with suppress(ValueError, TypeError, RecursionError):
        if len(data) > PIECE_BYTES and len(outline.lists):
            document = _ListByList(data, outline.lists.tolist(), in_query).document()
        else:
            document = msgspec.json.decode(data)
        # msgspec keeps the last of two equal keys. None was lost if there are as many as the text shows.
        if type(document) is dict and (not keys_are_columns or _count_keys(document) == outline.keys):
            return document
    return _read_carefully(data)


class _ListByList:
    """Decodes the text around a body's lists, with a number in place of each one's items, then each list."""

    def __init__(self, data: bytes, spans: list[list[int]], in_query: Collection[str]) -> None:
        self._data, self._spans, self._parser = data, spans, simdjson.Parser()
        around, end = [], 0
        for number, (start, stop) in enumerate(spans):
            around += [data[end:start], b"[%d]" % number]
            end = stop
        self._around = msgspec.json.decode(b"".join([*around, data[end:]]), type=dict)
        self._copies_cells = not COPYING_OPTIONS.isdisjoint([*in_query, *self._around])

    def document(self) -> Any:
        return self._filled(self._around, ())

    def _filled(self, value: Any, path: tuple[str, ...]) -> Any:
        if type(value) is dict:
            return {name: self._filled(member, (*path, name)) for name, member in value.items()}
        if type(value) is not list:
            return value
        start, stop = self._spans[value[0]]
        if path[:-1] == ("columns",) and stop - start in ARRAY_BYTES:
            return self._column(self._data[start:stop])
        return _decode_in_pieces(memoryview(self._data)[start:stop])

    def _column(self, text: bytes) -> Column:
        """Numbers come as an array if that changes none of them. It takes a quarter of a list's memory."""
        # No text, and no inner list, which simdjson would flatten.
        if b'"' not in text and text.find(b"[", 1) < 0:
            has_gaps, are_whole = b"n" in text, b"." not in text
            if not has_gaps or len(self._data) > LARGE_BYTES:
                with suppress(ValueError, TypeError, RuntimeError, OverflowError):
                    values = (_with_gaps if has_gaps else self._without_gaps)(text, are_whole)
                    if are_whole or self._may_be_floats(values, text):
                        return values
        return msgspec.json.decode(text)

    def _may_be_floats(self, values: Column, text: bytes) -> bool:
        if self._copies_cells:
            return text.count(b".") + text.count(b"n") == len(values)  # Each is a fraction or null.
        return bool(abs(values).max() < LARGEST_EXACT)

    def _without_gaps(self, text: bytes, are_whole: bool) -> Column:
        parsed: Any = self._parser.parse(text)
        if are_whole:
            return np.frombuffer(parsed.as_buffer(of_type="i"), np.int64)
        return np.frombuffer(parsed.as_buffer(of_type="d"), np.float64)


def _with_gaps(text: bytes, are_whole: bool) -> Column:
    import polars as pl

    if are_whole:
        return pl.Series(msgspec.json.decode(text, type=list[int | None]), dtype=pl.Int64)
    return pl.Series(msgspec.json.decode(text, type=list[float | None]), dtype=pl.Float64)


def _decode_in_pieces(text: memoryview) -> list[Any]:
    """A list, cut after some of its objects. A cut anywhere else leaves a piece that does not decode."""
    records: list[Any] = []
    start = 1
    while cut := _RECORD_END.search(text, start + PIECE_BYTES, start + 4 * PIECE_BYTES):
        try:
            records += msgspec.json.decode(b"[%b]" % bytes(text[start : cut.end() - 1]))
        except msgspec.DecodeError:
            break
        start = cut.end()
    rest = msgspec.json.decode(b"[%b" % bytes(text[start:]))
    if records and not rest:
        raise ValueError("The list ends with a comma.")
    records += rest
    return records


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


def _check_outline(outline: Outline, most_rows: int) -> None:
    most_texts = TEXTS_PER_ROW * max(most_rows, Limits.max_json_rows)
    if outline.texts - outline.keys > most_texts:
        message = f"The JSON has over the limit of {most_texts:,} text values."
        raise Refusal("body_too_large", f"{message} Send CSV, Parquet or Arrow.")
    if outline.depth > MAX_DEPTH:
        message = f"The JSON is nested over {MAX_DEPTH} deep. A cell is a number, text or null."
        raise Refusal("too_deep", message)
    if outline.containers > max(CONTAINERS_PER_ROW * most_rows, MAX_DEPTH):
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
