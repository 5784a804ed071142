"""A server under measurement, and a light client for it. Everything stays on loopback."""

import os
import re
import selectors
import signal
import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

HOST = "127.0.0.1"
PATIENCE_SECONDS = 180
LENGTH = re.compile(rb"content-length: *(\d+)", re.IGNORECASE)


def free_port():
    with socket.create_server((HOST, 0)) as listener:
        return listener.getsockname()[1]


def post(path, body, media_type="application/json", **headers):
    headers |= {"Host": HOST, "Content-Type": media_type, "Content-Length": len(body)}
    lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
    return f"POST {path} HTTP/1.1\r\n{lines}\r\n".encode() + body


class Client:
    """One kept-alive connection. It sends ready-made bytes, so that it takes little CPU from the server."""

    def __init__(self, port):
        self.socket = socket.create_connection((HOST, port), timeout=PATIENCE_SECONDS)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.reader = self.socket.makefile("rb")
        self.closing = False

    def send(self, request):
        self.sent_at = time.perf_counter()
        self.socket.sendall(request)

    def receive(self):
        """The answer's body. Anything but a whole 200 is an error, so no failure is timed as a success."""
        head = b"".join(iter(lambda: self.reader.readline() or b"\r\n", b"\r\n"))
        length = int(found[1]) if (found := LENGTH.search(head)) else -1
        body = self.reader.read(max(length, 0))
        if not head.startswith(b"HTTP/1.1 200") or len(body) != length:
            raise ConnectionError((head + body)[:500])
        self.closing = b"connection: close" in head.lower()
        return body

    def close(self):
        self.reader.close()
        self.socket.close()


@dataclass
class Server:
    process: psutil.Process
    port: int

    def tree(self):
        return [self.process, *self.process.children(recursive=True)]

    def cpu_seconds(self):
        return sum(sum(process.cpu_times()[:4]) for process in self.tree())

    def megabytes(self):
        """Resident memory over the process tree. Pages that a fork shares are counted in each process."""
        return sum(process.memory_info().rss for process in self.tree()) / 2**20

    def ask(self, request):
        client = Client(self.port)
        try:
            client.send(request)
            return client.receive()
        finally:
            client.close()

    def repeat(self, request, seconds):
        """One request at a time, for about this long. Returns (server CPU seconds, requests)."""
        client, count = Client(self.port), 0
        cpu, end = self.cpu_seconds(), time.perf_counter() + seconds
        while time.perf_counter() < end:
            if client.closing:
                client.close()
                client = Client(self.port)
            client.send(request)
            client.receive()
            count += 1
        client.close()
        return self.cpu_seconds() - cpu, count

    def crowd(self, request, clients, seconds):
        """Each client sends again as soon as it is answered. Returns every request's latency."""
        latencies, end = [], time.perf_counter() + seconds
        with ExitStack() as stack, selectors.DefaultSelector() as waiting:
            for _ in range(clients):
                client = Client(self.port)
                stack.callback(client.close)
                client.send(request)
                waiting.register(client.socket, selectors.EVENT_READ, client)
            while waiting.get_map() and time.perf_counter() < end + PATIENCE_SECONDS:
                for key, _ in waiting.select(1):
                    key.data.receive()
                    latencies.append(time.perf_counter() - key.data.sent_at)
                    if time.perf_counter() < end:
                        key.data.send(request)
                    else:
                        waiting.unregister(key.fileobj)
        return latencies


@contextmanager
def running(command, port, first_request, log, **variables):
    """Start a server on one thread, and wait for its first answer."""
    one_thread = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("GIVEORTAKE_")}
    environment = inherited | one_thread | {"PYTHONPATH": str(Path(__file__).parents[2])} | variables
    with log.open("w") as file:
        child = subprocess.Popen(
            command, env=environment, cwd=log.parent, stdout=file, stderr=file, start_new_session=True
        )
    try:
        server, end = Server(psutil.Process(child.pid), port), time.monotonic() + PATIENCE_SECONDS
        while True:
            try:
                server.ask(first_request)
                break
            except ConnectionError as error:
                if child.poll() is not None or time.monotonic() > end:
                    raise RuntimeError(f"{command} did not answer:\n{log.read_text()[-2000:]}") from error
                time.sleep(0.1)
        yield server
    finally:
        child.terminate()
        with suppress(subprocess.TimeoutExpired):
            child.wait(10)
        with suppress(ProcessLookupError):
            os.killpg(child.pid, signal.SIGKILL)
        child.wait()
