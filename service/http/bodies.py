"""A request's body, received whole and within the limits before anything reads it."""

import io
import zlib
from collections.abc import Callable
from tempfile import TemporaryFile
from typing import IO, Any, Self, TypeVar

import gevent
from gevent.lock import BoundedSemaphore
from gunicorn.http.errors import NoMoreData, ParseException
from isal import igzip, isal_zlib

from giveortake.errors import Refusal
from giveortake.service.server.thread_pools import LONG, SHORT
from giveortake.service.settings import MEGABYTE

Result = TypeVar("Result")

# Each piece has its own deadline, so a transfer that trickles is ended like one that stops.
PIECE_BYTES = 1 << 18
# A body above this goes to disk and to the long lane.
LARGE_BYTES = 4 * MEGABYTE
# Further large uploads wait their turn, which bounds the disk that they take.
LARGE_UPLOADS = BoundedSemaphore(4)
BROKEN: tuple[type[Exception], ...] = (
    ParseException,
    NoMoreData,
    EOFError,
    zlib.error,
    isal_zlib.error,  # type: ignore[assignment]
    igzip.BadGzipFile,
    ConnectionError,
)


class Body:
    """Flask's own limit cuts a longer chunked body short without a word, so this reads the stream itself."""

    def __init__(self, environ: dict[str, Any], most_mb: int, stall_seconds: float, advice: str) -> None:
        self.file: IO[bytes] = io.BytesIO()
        self.size, self.large = 0, False
        self._most_mb, self._advice, self._stall_seconds = most_mb, advice, stall_seconds
        self._stream, self._received = environ["wsgi.input"], 0
        self._declared = int(environ.get("CONTENT_LENGTH") or 0)
        self._encoding = environ.get("HTTP_CONTENT_ENCODING", "identity").lower()

    def __enter__(self) -> Self:
        try:
            self._receive()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        if self.large:
            LARGE_UPLOADS.release()
        self.file.close()

    def run(self, job: Callable[[], Result]) -> Result:
        """Do the work that this body asks for, off the event loop."""
        return (LONG if self.large else SHORT).run(job)

    def _receive(self) -> None:
        self._check(self._declared)
        read: Callable[[int], bytes] = self._read
        if self._encoding in ("gzip", "x-gzip"):
            read = igzip.open(_Readable(self._read)).read  # type: ignore[no-untyped-call]
        elif self._encoding != "identity":
            message = f'The Content-Encoding "{self._encoding:.40}" is not supported. Send gzip, or none.'
            raise Refusal("unsupported_media_type", message)
        try:
            while piece := read(PIECE_BYTES):
                self._keep(piece)
        except BROKEN as error:
            message = (
                "The body is cut short, or is not the gzip or chunks that its headers say. Send it again."
            )
            raise Refusal("malformed_body", message) from error
        self.file.seek(0)

    def _read(self, size: int) -> bytes:
        if self._received == self._declared > 0:
            return b""
        try:
            with gevent.Timeout(self._stall_seconds, TimeoutError):
                piece: bytes = self._stream.read(min(size, PIECE_BYTES))
        except TimeoutError:
            message = f"The upload stalled for {self._stall_seconds:g} seconds. Send it again."
            raise Refusal("stalled_upload", message) from None
        if not piece and self._received < self._declared:
            raise EOFError
        self._received += len(piece)
        self._check(self._received)
        return piece

    def _keep(self, piece: bytes) -> None:
        self.size += len(piece)
        self._check(self.size)
        if self.size > LARGE_BYTES and not self.large:
            self.large = LARGE_UPLOADS.acquire()
            self.file.seek(0)
            piece, self.file = self.file.read() + piece, TemporaryFile()  # noqa: SIM115
        self.file.write(piece)
        if self.large:
            gevent.sleep()  # A fast sender or a gzip bomb never makes the read wait.

    def _check(self, size: int) -> None:
        if size > self._most_mb * MEGABYTE:
            message = f"The body is over the limit of {self._most_mb} MB, counted after decompression."
            raise Refusal("body_too_large", f"{message} {self._advice}")


class _Readable(io.RawIOBase):
    def __init__(self, read: Callable[[int], bytes]) -> None:
        self._read = read

    def readinto(self, buffer: Any) -> int:
        piece = self._read(len(buffer))
        buffer[: len(piece)] = piece
        return len(piece)
