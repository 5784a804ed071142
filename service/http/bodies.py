"""A request's body, received whole and within the limits before anything reads it.

Flask's own limit cuts a longer chunked body short without a word, so this reads the stream itself.
"""

from collections.abc import Iterator
from wsgiref.types import WSGIEnvironment

import gevent
from gunicorn.http.errors import NoMoreData, ParseException
from isal import isal_zlib

from giveortake.errors import Refusal
from giveortake.formats.table import quote
from giveortake.service.http.spool import PIECE_BYTES, Spool, SpoolSpace
from giveortake.service.settings import MEGABYTE

# zlib's `wbits` for each Content-Encoding.
COMPRESSIONS = {"gzip": 31, "x-gzip": 31, "deflate": 15}
# Real tables shrink to a tenth or so. A far higher ratio is allowed only for a body of modest size.
MOST_EXPANSION, FREE_EXPANSION_BYTES = 100, 256 * MEGABYTE
BROKEN_TRANSFER: tuple[type[Exception], ...] = (
    ParseException,
    NoMoreData,
    EOFError,
    isal_zlib.error,  # type: ignore[assignment]
    ConnectionError,
)


class Upload:
    def __init__(self, environ: WSGIEnvironment, most_mb: int, advice: str) -> None:
        """`advice` tells the sender of too large a body what to do."""
        self._most_mb, self._advice = most_mb, advice
        self._stream, self._received = environ["wsgi.input"], 0
        self._declared = int(environ.get("CONTENT_LENGTH") or 0)
        self._chunked = "HTTP_TRANSFER_ENCODING" in environ
        self._encoding = environ.get("HTTP_CONTENT_ENCODING", "identity").lower()

    def receive(self, space: SpoolSpace, stall_seconds: float) -> Spool:
        """The body, decompressed. The caller closes it."""
        self._check_size(self._declared)
        pieces = self._pieces(stall_seconds)
        if self._encoding in COMPRESSIONS:
            pieces = self._decompressed(pieces)
        elif self._encoding != "identity":
            found = f"The Content-Encoding {quote(self._encoding)} is not supported."
            raise Refusal("unsupported_media_type", f"{found} Send gzip, deflate or none.")
        body = Spool(space)
        try:
            for piece in pieces:
                body.write(piece)
        except BaseException as error:
            body.close()
            if isinstance(error, BROKEN_TRANSFER):
                found = "The body is cut short, or is not compressed or chunked as its headers say."
                raise Refusal("malformed_body", f"{found} Send it again.") from error
            raise
        return body

    def _pieces(self, stall_seconds: float) -> Iterator[bytes]:
        while self._chunked or self._received < self._declared:
            if self._received:
                gevent.sleep()  # A fast sender never makes the read wait, and would starve the others.
            size = PIECE_BYTES if self._chunked else min(PIECE_BYTES, self._declared - self._received)
            try:
                with gevent.Timeout(stall_seconds, TimeoutError):
                    piece = self._stream.read(size)
            except TimeoutError:
                message = f"The upload stalled for {stall_seconds:g} seconds. Send it again."
                raise Refusal("stalled_upload", message) from None
            if not piece:
                if self._chunked:
                    return
                raise EOFError
            self._received += len(piece)
            self._check_size(self._received)
            yield piece

    def _decompressed(self, pieces: Iterator[bytes]) -> Iterator[bytes]:
        inflater, size = isal_zlib.decompressobj(COMPRESSIONS[self._encoding]), 0
        for packed in pieces:
            plain = b""
            while packed or (len(plain) == PIECE_BYTES and not inflater.eof):
                if inflater.eof:  # gzip files may be joined end to end.
                    inflater = isal_zlib.decompressobj(COMPRESSIONS[self._encoding])
                plain = inflater.decompress(packed, PIECE_BYTES)
                packed = inflater.unused_data if inflater.eof else inflater.unconsumed_tail
                size += len(plain)
                self._check_size(size)
                self._check_expansion(size)
                yield plain
                gevent.sleep()
        if self._received and not inflater.eof:
            raise EOFError

    def _check_size(self, size: int) -> None:
        if size > self._most_mb * MEGABYTE:
            found = f"The body is over the limit of {self._most_mb} MB, counted after decompression."
            raise Refusal("body_too_large", f"{found} {self._advice}")

    def _check_expansion(self, size: int) -> None:
        if size > max(FREE_EXPANSION_BYTES, MOST_EXPANSION * self._received):
            found = (
                f"The body expands over {MOST_EXPANSION} times, past {FREE_EXPANSION_BYTES // MEGABYTE} MB."
            )
            raise Refusal("body_too_large", f"{found} Send it uncompressed, or in parts.")
