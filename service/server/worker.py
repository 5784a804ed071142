"""gunicorn's gevent worker, with what it lacks for uploads, shutdown and errors.

gunicorn supports worker classes of one's own, but does not promise that their methods stay the same.
pyproject.toml therefore caps its version, and tests/service/test_server.py exercises each override.
"""

import gc
import logging
import sys
import warnings
from contextlib import suppress
from typing import Any, Self

import gevent
import gevent.socket
import msgspec
from gunicorn import glogging
from gunicorn.http import errors
from gunicorn.workers.ggevent import GeventWorker

from giveortake.service.problems import INTERNAL_ERROR, PROBLEM_TYPE, problem
from giveortake.service.telemetry.logs import JsonHandler, log, log_warning, reserve_standard_error, trace

# gunicorn skips the rest of a refused body a kilobyte at a time. Above this, closing is cheaper.
MOST_SKIPPED_BYTES = 1 << 18
LINGER_SECONDS = 5
# A small request gives up the GIL at each system call, and a batch's thread keeps it this long each time.
SWITCH_SECONDS = 0.0003
# Any other fault in a request's HTTP is a 400.
PARSE_STATUSES = {
    errors.LimitRequestLine: 414,
    errors.ExpectationFailed: 417,
    errors.LimitRequestHeaders: 431,
    errors.UnsupportedTransferCoding: 501,
}
BAD_CHUNKS = (errors.InvalidChunkSize, errors.ChunkMissingTerminator, errors.InvalidChunkExtension)


class Worker(GeventWorker):  # type: ignore[misc]
    def patch(self) -> None:
        """Only sockets cooperate. Batches run on native threads, which need native locks."""
        self.sockets: list[Any] = [
            gevent.socket.socket(s.FAMILY, fileno=s.sock.detach()) for s in self.sockets
        ]

    def run(self) -> None:
        self.idle_connections: set[Any] = set()
        self.draining = False
        self.stall_seconds = self.app.settings.limits.stall_seconds
        reserve_standard_error()
        sys.setswitchinterval(SWITCH_SECONDS)
        gc.freeze()  # Imported modules never die, and walking them would pause requests.
        super().run()

    def handle(self, listener: Any, client: Any, addr: Any) -> None:
        self.idle_connections.add(gevent.getcurrent())
        try:
            super().handle(listener, client, addr)
        finally:
            self.idle_connections.discard(gevent.getcurrent())

    def handle_request(self, listener_name: Any, req: Any, sock: Any, addr: Any) -> None:
        connection = gevent.getcurrent()
        self.idle_connections.discard(connection)
        large = _may_be_large(req.headers)
        if large:
            req.force_close()
            # gunicorn would invite the upload at once, before the app can refuse it.
            if req._expected_100_continue:
                req._expected_100_continue, req.body = False, _InvitedOnFirstRead(req.body, sock)
        sock.settimeout(self.stall_seconds)  # Ends a client that stops reading its answer.
        try:
            with _HeadWithBody(sock) as writer:
                super().handle_request(listener_name, req, writer, addr)
        except TimeoutError:
            raise StopIteration from None  # How a worker tells gunicorn to close the connection.
        finally:
            if large:
                _linger(sock)
        sock.settimeout(None)
        gevent.sleep()  # A client whose next request is always there would otherwise starve the others.
        self.idle_connections.add(connection)

    def handle_error(self, req: Any, client: Any, addr: Any, exc: BaseException) -> None:
        """gunicorn's own answers with an HTML page, and logs the bytes that it could not parse."""
        if req is None and isinstance(exc, (errors.ParseException, *BAD_CHUNKS)):
            detail = f"This is not valid HTTP ({type(exc).__name__}). Check the headers and Content-Length."
            answer = problem(PARSE_STATUSES.get(type(exc), 400), "malformed_request", detail)
            log("warning", "malformed_request", status=answer.status, fault=type(exc).__name__, ip=addr[0])
        elif isinstance(exc, Exception):
            answer = problem(500, INTERNAL_ERROR, "The server failed. Its log says where.")
            log("error", "request_failed", **trace(exc))
        else:
            return  # The worker is stopping.
        body = msgspec.json.encode(answer)
        head = (
            f"HTTP/1.1 {answer.status} {answer.title}\r\nConnection: close\r\n"
            f"Content-Type: {PROBLEM_TYPE}\r\nContent-Length: {len(body)}\r\n\r\n"
        )
        with suppress(OSError):
            client.settimeout(self.stall_seconds)
            client.sendall(head.encode() + body)

    def notify(self) -> None:
        """Called every second. After SIGTERM, connections with no request get one second to send one."""
        super().notify()
        if not self.alive:
            if self.draining:
                gevent.killall(list(self.idle_connections), StopIteration, block=False)
            self.draining = True


def _may_be_large(headers: list[tuple[str, str]]) -> bool:
    for name, value in headers:
        if name == "TRANSFER-ENCODING" or (name == "CONTENT-LENGTH" and int(value) > MOST_SKIPPED_BYTES):
            return True
    return False


def _linger(sock: Any) -> None:
    """Discard the rest of an upload. Closing on it would reset the connection, and lose the refusal."""
    with suppress(OSError), gevent.Timeout(LINGER_SECONDS, False):
        sock.shutdown(gevent.socket.SHUT_WR)
        while sock.recv(MOST_SKIPPED_BYTES):
            gevent.sleep()


class _HeadWithBody:
    """A socket that sends an answer's head together with the start of its body, which saves a packet."""

    def __init__(self, sock: Any) -> None:
        self._sock, self._head, self._is_first = sock, b"", True

    def __getattr__(self, name: str) -> Any:
        self._send_head()  # Such as before `sendfile`.
        return getattr(self._sock, name)

    def __enter__(self) -> Self:
        return self

    def sendall(self, data: bytes) -> None:
        if self._is_first:
            self._head, self._is_first = data, False
        else:
            data, self._head = self._head + data, b""
            self._sock.sendall(data)

    def __exit__(self, *_: object) -> None:
        with suppress(OSError):
            self._send_head()  # The answer may have no body.

    def _send_head(self) -> None:
        if self._head:
            self.sendall(b"")


class _InvitedOnFirstRead:
    """The body of a client that waits for "100 Continue" before it sends it."""

    def __init__(self, body: Any, sock: Any) -> None:
        self._body, self._sock, self._invited = body, sock, False

    def read(self, size: int | None = None) -> Any:
        if not self._invited:
            self._invited = True
            self._sock.sendall(b"HTTP/1.1 100 Continue\r\n\r\n")
        return self._body.read(size)


class Logger(glogging.Logger):  # type: ignore[misc]
    def setup(self, cfg: Any) -> None:
        logging.basicConfig(handlers=[JsonHandler()], level=logging.WARNING, force=True)
        warnings.showwarning = log_warning  # type: ignore[assignment]
        self.error_log.propagate = True

    def access(self, *_: Any) -> None:
        """The app writes its own line for each request."""
