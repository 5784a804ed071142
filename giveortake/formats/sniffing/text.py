"""Bytes in any usual encoding as blocks of whole UTF-8 lines."""

import codecs
from collections.abc import Iterator
from contextlib import suppress
from typing import IO

from giveortake.errors import Refusal

BLOCK_BYTES = 4 << 20
MAX_LINE_BYTES = 16 << 20


def read_blocks(stream: IO[bytes], max_line: float = MAX_LINE_BYTES) -> Iterator[bytes]:
    pending: list[bytes] = []
    for chunk in _chunks(stream):
        # A carriage return at the very end may be half of a Windows line end.
        cut = chunk.rfind(b"\n") + 1 or chunk.rfind(b"\r", 0, -1) + 1
        if cut:
            yield _to_utf8(b"".join([*pending, memoryview(chunk)[:cut]]))
            pending = []
        pending.append(chunk[cut:])
        if sum(map(len, pending)) > max_line:
            raise Refusal(
                "line_too_long", f"A line is longer than {MAX_LINE_BYTES >> 20} MB. Is this a table?"
            )
    if rest := b"".join(pending):
        yield _to_utf8(rest)


def _chunks(stream: IO[bytes]) -> Iterator[bytes]:
    chunk = stream.read(BLOCK_BYTES)
    # UTF-16 cannot be cut into lines before it is decoded.
    wide = chunk.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    decoder = codecs.getincrementaldecoder("utf_16")(errors="replace")
    while chunk:
        yield decoder.decode(chunk).encode() if wide else chunk
        chunk = stream.read(BLOCK_BYTES)


def _to_utf8(data: bytes) -> bytes:
    # Valid UTF-8 is never put to the vote, which Windows-1252 wins for text with a typographic minus.
    with suppress(UnicodeDecodeError):
        return data if data.isascii() else data.decode("utf_8_sig").encode()
    from charset_normalizer import from_bytes

    match = from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0).best()
    if match is None:
        raise Refusal("unreadable", "This is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")
    return str(match).encode()
