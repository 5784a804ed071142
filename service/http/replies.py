"""Answers as HTTP responses. Each is whole before its first byte is sent, and states its length."""

from collections.abc import Iterable
from typing import IO, Any, cast
from wsgiref.types import WSGIEnvironment

import msgspec
from flask import Response, request
from isal import isal_zlib

from giveortake.formats import write_tables
from giveortake.formats.table import Table
from giveortake.service.http.context import resources
from giveortake.service.http.media import JSON, is_text, takes_gzip
from giveortake.service.http.spool import SMALL_BYTES, Spool

Headers = list[tuple[str, str]]

# Below this, compression costs more time than it saves.
GZIP_BYTES = 1 << 12
GZIP_LEVEL, GZIP_WBITS = 1, 31
GZIP_HEADERS = [("Content-Encoding", "gzip"), ("Vary", "Accept-Encoding")]

encode = msgspec.json.Encoder(enc_hook=str).encode


class _SmallResponse(Response):
    """Whole and ready to send. Flask's own would copy its headers and check them again."""

    def get_wsgi_response(self, environ: WSGIEnvironment) -> tuple[Iterable[bytes], str, Headers]:
        body = () if environ["REQUEST_METHOD"] == "HEAD" else cast(list[bytes], self.response)
        return body, self.status, self.headers.to_wsgi_list()


def json_reply(document: Any) -> Response:
    return bytes_reply(encode(document), JSON)


def bytes_reply(data: bytes, media_type: str, headers: Headers | None = None) -> Response:
    if _should_gzip(media_type, len(data)):
        data, headers = isal_zlib.compress(data, GZIP_LEVEL, GZIP_WBITS), [*(headers or ()), *GZIP_HEADERS]
    if len(data) <= SMALL_BYTES:
        return _SmallResponse(data, headers=headers, content_type=media_type)
    # A slow reader must not keep a large answer in memory.
    return _spool_reply(Spool.holding(resources().spool_space, data), media_type, headers or [])


def write_file(tables: Iterable[Table], media_type: str, raw_text: bool) -> Spool:
    """Written out before it is sent, so that memory stays flat and a fault in the last row is a refusal."""
    spool = Spool(resources().spool_space)
    try:
        write_tables(tables, cast(IO[bytes], spool), media_type, raw_text)
    except BaseException:
        spool.close()
        if spool.failure:
            raise spool.failure from None
        raise
    return spool


def file_reply(spool: Spool, media_type: str, headers: Headers) -> Response:
    if _should_gzip(media_type, spool.size):
        spool, headers = _gzipped(spool), headers + GZIP_HEADERS
    content_type = f"{media_type}; charset=utf-8" if media_type.startswith("text/") else media_type
    return _spool_reply(spool, content_type, headers)


def _spool_reply(spool: Spool, content_type: str, headers: Headers) -> Response:
    headers = [*headers, ("Content-Length", str(spool.size))]
    return Response(spool.pieces(), headers=headers, content_type=content_type)


def _gzipped(plain: Spool) -> Spool:
    packed, packer = Spool(resources().spool_space), isal_zlib.compressobj(GZIP_LEVEL, wbits=GZIP_WBITS)
    for piece in plain.pieces():
        packed.write(packer.compress(piece))
    packed.write(packer.flush())
    return packed


def _should_gzip(media_type: str, size: int) -> bool:
    if size < GZIP_BYTES or not is_text(media_type):
        return False
    return takes_gzip(request.environ.get("HTTP_ACCEPT_ENCODING", ""))
