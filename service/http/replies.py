"""Answers as HTTP responses. Each is whole before its first byte is sent, and states its length."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from tempfile import SpooledTemporaryFile
from typing import IO, Any
from wsgiref.types import StartResponse

import msgspec
from flask import Response
from isal import isal_zlib

from giveortake.formats import write_tables
from giveortake.formats.table import Table
from giveortake.service.http.bodies import LARGE_BYTES, PIECE_BYTES
from giveortake.service.http.media import JSON, takes_gzip

# Below this, compression costs more time than it saves.
GZIP_BYTES = 1 << 12
GZIP_LEVEL, GZIP_FRAME = 1, 31
GZIPPED = [("Content-Encoding", "gzip"), ("Vary", "Accept-Encoding")]

encode = msgspec.json.Encoder(enc_hook=str).encode


class Reply(Response):
    """A 200 with ready headers. It skips Werkzeug's header handling and after-request hooks, to save time."""

    def __init__(
        self, pieces: Iterable[bytes], size: int, media_type: str, headers: list[tuple[str, str]]
    ) -> None:
        self.response = pieces
        self.fields = [("Content-Type", media_type), ("Content-Length", str(size)), *headers]

    def __call__(self, environ: dict[str, Any], start_response: StartResponse) -> Iterable[bytes]:
        start_response("200 OK", self.fields)
        return () if environ["REQUEST_METHOD"] == "HEAD" else self.response  # type: ignore[return-value]


def json_reply(document: Any, environ: dict[str, Any] | None = None) -> Response:
    """With the request's `environ`, a long answer is gzipped for a client that takes it."""
    return bytes_reply(encode(document), JSON, [], environ)


def bytes_reply(
    data: bytes, media_type: str, headers: list[tuple[str, str]], environ: dict[str, Any] | None
) -> Response:
    if environ and _wants_gzip(environ, len(data)):
        data, headers = isal_zlib.compress(data, GZIP_LEVEL, GZIP_FRAME), headers + GZIPPED
    pieces = [data[start : start + PIECE_BYTES] for start in range(0, len(data), PIECE_BYTES)]
    return Reply(pieces, len(data), media_type, headers)


def write_file(tables: Iterable[Table], media_type: str) -> IO[bytes]:
    """On disk if it is large, so that memory stays flat and a fault in the last row is still a refusal."""
    with ExitStack() as on_failure:
        file = on_failure.enter_context(SpooledTemporaryFile(LARGE_BYTES))
        write_tables(tables, file, media_type)
        on_failure.pop_all()
    return file


def file_reply(
    file: IO[bytes], media_type: str, headers: list[tuple[str, str]], environ: dict[str, Any]
) -> Response:
    is_text = media_type.startswith("text/")
    if (is_text or media_type.endswith("json")) and _wants_gzip(environ, file.tell()):
        file, headers = _gzipped(file), headers + GZIPPED
    content_type = f"{media_type}; charset=utf-8" if is_text else media_type
    return Reply(_pieces(file), file.tell(), content_type, headers)


def _gzipped(plain: IO[bytes]) -> IO[bytes]:
    packed, packer = SpooledTemporaryFile(LARGE_BYTES), isal_zlib.compressobj(GZIP_LEVEL, wbits=GZIP_FRAME)  # noqa: SIM115
    for piece in _pieces(plain):
        packed.write(packer.compress(piece))
    packed.write(packer.flush())
    return packed


def _pieces(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        while piece := file.read(PIECE_BYTES):
            yield piece


def _wants_gzip(environ: dict[str, Any], size: int) -> bool:
    return size >= GZIP_BYTES and takes_gzip(environ.get("HTTP_ACCEPT_ENCODING", ""))
