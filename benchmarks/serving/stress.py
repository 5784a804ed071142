"""Requests that ask for as much as they can, sent to one worker under a cap on its memory. Linux only.

    python -m benchmarks.serving.stress [--work FOLDER] [--only TEXT]...

It makes its own data. It exits with 1 if the worker passes 1 GB or fails, if a refusal takes over a second of
CPU, or if a one-row request takes over 100 ms behind four large ones.
"""

import argparse
import json
import re
import socket
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from http.client import HTTPException, HTTPResponse
from pathlib import Path

import numpy as np
import psutil

from benchmarks.hardware import print_hardware, print_table
from benchmarks.serving.load import HOST, PATIENCE_SECONDS, free_port, running
from benchmarks.serving.speed import ours
from benchmarks.serving.stress_cases import CASES, LARGE, SMALL, train_models

CAP_MB, REFUSAL_SECONDS, WAIT_MS = 1024, 1, 100
PAUSE_SECONDS = 0.02


def exchange(port, request):
    """The status, and a refusal's code. The answer is read and thrown away."""
    with socket.create_connection((HOST, port), timeout=10 * PATIENCE_SECONDS) as connection:
        with suppress(ConnectionError):  # A refusal may come before the whole body is sent.
            connection.sendall(request)
        try:
            with HTTPResponse(connection) as response:
                response.begin()
                if response.status != 200:
                    return response.status, json.loads(response.read())["code"]
                while response.read(1 << 20):
                    pass
                return 200, ""
        except (ConnectionError, HTTPException):
            return 0, "the worker died"


@contextmanager
def capped(server):
    """Kills the worker if it passes the cap, as a container would. The list gets its peak and CPU seconds."""
    server.ask(SMALL["JSON"])  # Waits for a worker, if the last one was killed.
    (worker,), done, cost = server.process.children(), threading.Event(), [0, 0]
    Path(f"/proc/{worker.pid}/clear_refs").write_text("5")  # Resets the kernel's record of the peak.
    began = sum(worker.cpu_times()[:2])

    def watch():
        with suppress(psutil.Error, OSError, TypeError):
            while True:
                is_last = done.wait(PAUSE_SECONDS)
                peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{worker.pid}/status").read_text())[1]
                cost[:] = int(peak) // 1024, sum(worker.cpu_times()[:2]) - began
                if cost[0] > CAP_MB:
                    return worker.kill()
                if is_last:
                    return

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield cost
    finally:
        done.set()
        watcher.join()


def alone(server, name, request):
    with capped(server) as cost:
        status, code = exchange(server.port, request)
    megabytes, seconds = cost
    passed = megabytes <= CAP_MB and (status == 200 or (400 <= status < 500 and seconds <= REFUSAL_SECONDS))
    return [name, len(request) / 1024, f"{status} {code}".strip(), seconds, megabytes, passed]


def behind_four(server, name, request):
    waits = {form: [] for form in SMALL}
    with capped(server) as cost, ThreadPoolExecutor(4) as pool:
        large = [pool.submit(exchange, server.port, request) for _ in range(4)]
        while not all(each.done() for each in large):
            for form, small in SMALL.items():
                began = time.perf_counter()
                server.ask(small)
                waits[form].append(1000 * (time.perf_counter() - began))
                time.sleep(PAUSE_SECONDS)
    longest = [max(each) for each in waits.values()]
    passed = {each.result()[0] for each in large} == {200} and max(longest) <= WAIT_MS
    return [name, np.median(np.concatenate(list(waits.values()))), *longest, cost[0], passed]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--work", type=Path, default=Path("build/stress"))
    parser.add_argument("--only", action="append", metavar="TEXT", help="the requests whose names hold this")
    given = parser.parse_args()
    (work := given.work.resolve()).mkdir(parents=True, exist_ok=True)
    train_models(work)
    print_hardware("gunicorn", "gevent", "polars")

    def measured(measure, requests):
        for name, make in requests.items():
            if any(text in name for text in given.only or [""]):
                line = measure(server, name, make())
                print(*line, sep="\t", file=sys.stderr, flush=True)
                yield [*line[:-1], "yes" if line[-1] else "NO"]

    with running(ours(work, port := free_port())[0], port, SMALL["JSON"], work / "stress.log") as server:
        for request in SMALL.values():
            server.ask(request)
        singles, crowds = list(measured(alone, CASES)), list(measured(behind_four, LARGE))
    print_table(["Request", "KB", "Answer", "CPU s", "Peak, MB", "Passed"], singles, "One after another")
    header = ["Four at once", "Median, ms", *(f"Longest {form}" for form in SMALL), "Peak, MB", "Passed"]
    print_table(header, crowds, "One row meanwhile")
    sys.exit(any(line[-1] == "NO" for line in singles + crowds))


if __name__ == "__main__":
    main()
