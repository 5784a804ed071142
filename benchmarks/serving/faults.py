"""The service when things go wrong: stalled uploads, long batches, bad bundles, a killed worker, and time.

    python -m benchmarks.serving.faults TABLE [--work FOLDER] [--soak SECONDS]

TABLE and --work are as in benchmarks.serving.speed. No peer is needed.
"""

import argparse
import dataclasses
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.hardware import print_hardware, print_table
from benchmarks.serving.load import HOST, Client, free_port, running
from benchmarks.serving.speed import TABLE_FORMS, ours, records, table_body, train
from giveortake.models.bundle.file import load, save

STALLED = 100
BATCH_ROWS = 1_000_000
PROBE = f"GET /health/ready HTTP/1.1\r\nHost: {HOST}\r\n\r\n".encode()
PAUSE_SECONDS = 0.01
CHANGE_SECONDS = 3


def timed(server, request):
    began = time.perf_counter()
    server.ask(request)
    return 1000 * (time.perf_counter() - began)


def behind_stalled_uploads(server, request):
    """Milliseconds to answer, or None if two seconds pass."""
    with ExitStack() as stack:
        for _ in range(STALLED):
            stack.enter_context(closing(Client(server.port))).send(request[:-1])
        time.sleep(0.5)
        client = stack.enter_context(closing(Client(server.port)))
        client.socket.settimeout(2)
        client.send(request)
        try:
            client.receive()
        except TimeoutError:
            return "no answer"
        return 1000 * (time.perf_counter() - client.sent_at)


def worker_classes(bundle, row, log):
    def measure(name, command, port):
        with running(command, port, row, log) as server:
            cpu, count = server.repeat(row, 2)
            return [name, 1000 * cpu / count, behind_stalled_uploads(server, row)]

    lines = []
    for kind in (["sync"], ["gthread", "--threads", "8"], ["gevent"]):
        options = [
            "--no-control-socket",
            "--bind",
            f"{HOST}:{(port := free_port())}",
            "--worker-class",
            *kind,
        ]
        command = [sys.executable, "-m", "gunicorn", *options, "benchmarks.serving.echo:app"]
        lines.append(measure(f"Flask echo, {kind[0]}", command, port))
    lines.append(measure("giveortake", ours(bundle, port := free_port())[0], port))
    print_table(
        ["Worker", "CPU ms per request", f"Behind {STALLED} stalled uploads, ms"], lines, "Worker classes"
    )


def during_a_batch(bundle, features, form, log):
    row, port = records(features.head(1)), free_port()
    batch = table_body(features.sample(BATCH_ROWS, with_replacement=True, seed=0), form)
    with running(ours(bundle, port)[0], port, row, log) as server, ThreadPoolExecutor(1) as pool:
        long, samples = pool.submit(timed, server, batch), []
        while not long.done():
            samples.append((timed(server, row), timed(server, PROBE), server.megabytes()))
            time.sleep(PAUSE_SECONDS)
    rows, probes, memory = np.transpose(samples)
    return [form, long.result() / 1000, memory.max(), *np.percentile(rows, [50, 99]), probes.max()]


def change(path, bundle, number):
    """Swap the bundle, or on every third turn leave it half copied. Returns the new id."""
    if number % 3 == 2:
        path.write_bytes(path.read_bytes()[:100_000])
        return None
    save(version := dataclasses.replace(bundle, parent=str(number)), path)
    return version.id.encode()


def soak(bundle, features, seconds, log):
    row, batches = records(features.head(1)), [table_body(features.head(2000), form) for form in TABLE_FORMS]
    with tempfile.TemporaryDirectory() as folder:
        save(bundle := load(bundle), path := Path(folder, "model.joblib"))
        with running(ours(folder, port := free_port(), workers=2)[0], port, row, log) as server:
            began = changed = time.monotonic()
            sent = failed = changes = 0
            wanted, lag, memory = None, 0.0, []
            while (now := time.monotonic()) < began + seconds:
                if now > changed + CHANGE_SECONDS:
                    memory.append(server.megabytes())
                    wanted, changed, changes = change(path, bundle, changes), time.monotonic(), changes + 1
                try:
                    if sent % 100 == 99:
                        server.ask(batches[sent // 100 % len(batches)])
                    elif (wanted or b"") not in server.ask(row):
                        lag = max(lag, time.monotonic() - changed)
                except OSError:
                    failed += 1
                sent += 1
                time.sleep(PAUSE_SECONDS)
            fifths = " / ".join(f"{np.median(part):.0f}" for part in np.array_split(memory, 5))
            lines = [
                ["Requests sent, and failed", f"{sent:,} and {failed}"],
                ["Bundles swapped, and corrupted", f"{changes - changes // 3} and {changes // 3}"],
                ["Longest that an old bundle still answered, s", lag],
                ["Memory in each fifth of the run, MB", fifths],
                [
                    "Then a worker is killed under 4 clients: requests sent, and failed",
                    kill_a_worker(server, row),
                ],
            ]
    print_table(["", "Result"], lines, f"A soak of {seconds} s on two workers")


def kill_a_worker(server, row):
    def client():
        outcomes, end = [], time.monotonic() + 3
        while time.monotonic() < end:
            try:
                outcomes.append(bool(server.ask(row)))
            except OSError:
                outcomes.append(False)
        return outcomes

    with ThreadPoolExecutor(4) as pool:
        clients = [pool.submit(client) for _ in range(4)]
        time.sleep(1)
        server.process.children()[0].kill()
    outcomes = [outcome for each in clients for outcome in each.result()]
    return f"{len(outcomes):,} and {outcomes.count(False)}"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("table", type=Path)
    parser.add_argument("--work", type=Path, default=Path("build/serving"))
    parser.add_argument("--soak", type=int, default=300, metavar="SECONDS", help="0 leaves it out")
    given = parser.parse_args()
    given.work.mkdir(parents=True, exist_ok=True)
    bundle, log = train(given.table, given.work.resolve(), "standard"), given.work.resolve() / "faults.log"
    features = pl.read_csv(given.table, infer_schema_length=None)[:, :-1]
    print_hardware("flask", "gunicorn", "gevent")
    worker_classes(bundle, records(features.head(1)), log)
    header = [
        "Body",
        "Seconds",
        "Peak memory, MB",
        "One row meanwhile: p50, ms",
        "p99, ms",
        "Slowest probe, ms",
    ]
    lines = (during_a_batch(bundle, features, form, log) for form in TABLE_FORMS)
    print_table(header, lines, f"{BATCH_ROWS:,} rows in one POST, to one worker")
    if given.soak:
        soak(bundle, features, given.soak, log)


if __name__ == "__main__":
    main()
