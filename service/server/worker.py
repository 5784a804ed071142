"""gunicorn's gevent worker, with what it lacks for uploads, shutdown and errors."""

import gc
import logging
import sys
from typing import Any

import gevent
import gevent.socket
from gunicorn import glogging, util
from gunicorn.workers.ggevent import GeventWorker

from giveortake.service.http.problems import PROBLEM_TYPE, problem_document
from giveortake.service.telemetry.logs import JsonHandler

# gunicorn skips the rest of a refused body a kilobyte at a time. Above this, closing is cheaper.
MOST_SKIPPED_BYTES = 1 << 18
LINGER_SECONDS = 5
# A small request gives up the GIL at each system call, and a batch's thread keeps it this long each time.
SWITCH_SECONDS = 0.001


class Worker(GeventWorker):  # type: ignore[misc]
    def patch(self) -> None:
        """Only sockets cooperate. Batches run on native threads, which need native locks."""
        self.sockets: list[Any] = [
            gevent.socket.socket(s.FAMILY, fileno=s.sock.detach()) for s in self.sockets
        ]

    def run(self) -> None:
        self.idle: set[Any] = set()
        self.draining = False
        self.stall_seconds = self.app.settings.limits.stall_seconds
        util.write_error = _write_problem
        sys.setswitchinterval(SWITCH_SECONDS)
        gc.freeze()  # Imported modules never die, and walking them would pause requests.
        super().run()

    def handle(self, listener: Any, client: Any, addr: Any) -> None:
        self.idle.add(gevent.getcurrent())
        try:
            super().handle(listener, client, addr)
        finally:
            self.idle.discard(gevent.getcurrent())

    def handle_request(self, listener_name: Any, req: Any, sock: Any, addr: Any) -> None:
        connection = gevent.getcurrent()
        self.idle.discard(connection)
        large = getattr(req.body.reader, "length", sys.maxsize) > MOST_SKIPPED_BYTES
        if large:
            req.force_close()
        sock.settimeout(self.stall_seconds)  # Ends a client that stops reading its answer.
        joined = _HeadWithBody(sock)
        try:
            try:
                super().handle_request(listener_name, req, joined, addr)
            finally:
                joined.flush()
        except TimeoutError:
            raise StopIteration from None
        finally:
            if large and not sock.closed:
                # Closing on unread bytes would reset the connection before the client reads its refusal.
                util.close_graceful(sock, LINGER_SECONDS, sys.maxsize)
        sock.settimeout(None)
        gevent.sleep()  # A client whose next request is always there would otherwise starve the others.
        self.idle.add(connection)

    def notify(self) -> None:
        """Called every second. After SIGTERM, connections with no request get one second to send one."""
        super().notify()
        if not self.alive:
            if self.draining:
                gevent.killall(list(self.idle), StopIteration, block=False)
            self.draining = True


class _HeadWithBody:
    """A socket that holds back the headers until the body follows: one system call, and one packet."""

    def __init__(self, sock: Any) -> None:
        self._sock = sock
        self._head: bytes | None = None

    def sendall(self, data: bytes) -> None:
        if self._head is None:
            self._head = data
        else:
            data, self._head = self._head + data, b""
            self._sock.sendall(data)

    def flush(self) -> None:
        if self._head:
            self.sendall(b"")

    def __getattr__(self, name: str) -> Any:
        return getattr(self._sock, name)


def _write_problem(sock: Any, status: int, reason: str, message: str) -> None:
    """gunicorn's own answer to malformed HTTP is an HTML page."""
    body = problem_document(status, "malformed_request", message or reason)
    head = (
        f"HTTP/1.1 {status} {reason}\r\nConnection: close\r\n"
        f"Content-Type: {PROBLEM_TYPE}\r\nContent-Length: {len(body)}\r\n\r\n"
    )
    util.write_nonblock(sock, head.encode() + body)


class Logger(glogging.Logger):  # type: ignore[misc]
    def setup(self, cfg: Any) -> None:
        logging.basicConfig(handlers=[JsonHandler()], level=logging.WARNING, force=True)
        logging.captureWarnings(True)
        self.error_log.propagate = True

    def access(self, *_: Any) -> None:
        """The app writes its own line for each request."""
