"""Bytes in any encoding as blocks of whole UTF-8 lines."""

import codecs
import re
from collections.abc import Iterator
from typing import IO

from giveortake.errors import Notice, Refusal
from giveortake.formats.table import quote

BLOCK_BYTES = 4 << 20
MAX_LINE_BYTES = 16 << 20
# Each further candidate makes a wrong guess on a short file likelier.
DETECTED = (
    *("utf-8", "utf-8-sig", "utf-16", "cp1252", "cp1250", "iso8859-2", "cp1251", "cp1253", "cp1254"),
    *("cp932", "gb18030", "cp949"),
)

_ACCENTED_WORD = re.compile(r"[A-Za-z]{0,20}[^\x00-\x7f][^\s,;|\"]{0,20}")


def read_blocks(
    stream: IO[bytes],
    encoding: str | None = None,
    notices: list[Notice] | None = None,
    max_line: float = MAX_LINE_BYTES,
) -> Iterator[bytes]:
    """A guess at a legacy encoding is added to `notices`, once a block has needed it."""
    pending: list[bytes] = []
    for chunk in _utf8_chunks(stream, encoding, [] if notices is None else notices):
        # A carriage return at the very end may be half of a Windows line end.
        cut = chunk.rfind(b"\n") + 1 or chunk.rfind(b"\r", 0, -1) + 1
        if cut:
            yield b"".join([*pending, memoryview(chunk)[:cut]])
            pending = []
        pending.append(chunk[cut:])
        if sum(map(len, pending)) > max_line:
            raise Refusal(
                "line_too_long", f"A line is longer than {MAX_LINE_BYTES >> 20} MB. Is this a table?"
            )
    if rest := b"".join(pending):
        yield rest


def _utf8_chunks(stream: IO[bytes], stated: str | None, notices: list[Notice]) -> Iterator[bytes]:
    chunk = stream.read(BLOCK_BYTES)
    # Plain ASCII holds nothing to detect an encoding by.
    while stated is None and chunk and chunk.isascii():
        yield chunk
        chunk = stream.read(BLOCK_BYTES)
    if not chunk:
        return
    # The rest of the line, so that the sample does not end inside a character.
    chunk += stream.readline(BLOCK_BYTES)
    encoding = stated or _detect(chunk)
    decoder = codecs.getincrementaldecoder(check_encoding(encoding))()
    try:
        text = decoder.decode(chunk).removeprefix("\ufeff")
        if stated is None and not encoding.startswith("utf") and (sample := _ACCENTED_WORD.search(text)):
            found = f"Guessed that the text is in {encoding}, which gives {quote(sample[0])}."
            notices.append(Notice("guessed_encoding", f"{found} If that is wrong, pass --encoding."))
        # UTF-8 is only checked, and passed on as it came.
        is_utf8 = check_encoding(encoding) in ("utf-8", "utf-8-sig")
        yield chunk.removeprefix(codecs.BOM_UTF8) if is_utf8 else text.encode()
        while chunk := stream.read(BLOCK_BYTES):
            text = decoder.decode(chunk)
            yield chunk if is_utf8 else text.encode()
        yield decoder.decode(b"", final=True).encode()
    except UnicodeError:
        message = f"Some of the text is not in {encoding}. Save it as UTF-8, or name its encoding with"
        raise Refusal("unreadable", f"{message} --encoding.") from None


def _detect(data: bytes) -> str:
    import chardet

    found = chardet.detect(data, max_bytes=len(data), include_encodings=DETECTED, compat_names=False)
    if found["encoding"] is None:
        raise Refusal("unreadable", "This is not a table in a known format. Save it as UTF-8 CSV or xlsx.")
    return found["encoding"]


def check_encoding(name: str) -> str:
    """Python's name for a text encoding. Codecs that are no character set, such as zlib, are refused."""
    try:
        "".encode(name)
        known = codecs.lookup(name).name
    except (LookupError, ValueError):
        known = None
    if known is None or known in ("idna", "punycode", "unicode-escape", "raw-unicode-escape", "utf-7"):
        message = f"{quote(name)} is not a known encoding. Name one such as utf-8 or windows-1252."
        raise Refusal("bad_option", message)
    return known
