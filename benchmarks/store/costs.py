"""What a store costs: recording beside plain answers, outcomes a second, and coverage over many rows.

    python -m benchmarks.store.costs [--store postgresql://...] [--rows N] [--effort fast|standard]

The default store is a SQLite file in a temporary folder; give PostgreSQL an empty database. CPU is the
service's, with its background work, and without a database server's.
"""

import argparse
import json
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.hardware import print_hardware, print_table
from benchmarks.serving.load import Client
from benchmarks.store.traffic import get, made_up, outcomes, request, serving, train
from giveortake.service.live.store import FILE_SECONDS

BATCH = 100_000
TURNS, ROWS_A_TURN = 8, 400


def send_all(server, requests):
    client = Client(server.port)
    for each in requests:
        if client.closing:
            client.close()
            client = Client(server.port)
        client.send(each)
        client.receive()
    client.close()


def recording(plain, stored, seeds):
    """The two servers take turns on the same rows. The plain one is asked to keep the id."""
    for form, size in (("JSON", 1), ("Parquet", BATCH), ("CSV", BATCH)):
        for server, option in ((plain, "keep"), (stored, "id")):  # The first request loads code.
            server.ask(request(f"/predict?{option}=order", made_up(size, next(seeds)).drop("y"), form))
        count, before = ROWS_A_TURN if size == 1 else 1, [each.cpu_seconds() for each in (plain, stored)]
        for _ in range(TURNS):
            parts = list(made_up(count * size, next(seeds)).drop("y").iter_slices(size))
            for server, option in ((plain, "keep"), (stored, "id")):
                send_all(server, [request(f"/predict?{option}=order", part, form) for part in parts])
        time.sleep(FILE_SECONDS + 1)
        without, with_store = (
            1e3 * (each.cpu_seconds() - start) / TURNS / count
            for each, start in zip((plain, stored), before, strict=True)
        )
        yield f"{size:,}, {form}", without, with_store, f"{with_store / without:.2f}x"


def timed(server, asked):
    """The answer, and its wall and CPU seconds."""
    start, cpu = time.perf_counter(), server.cpu_seconds()
    return server.ask(asked), time.perf_counter() - start, server.cpu_seconds() - cpu


def filled(server, rows, seeds):
    """Serve this many rows and post their outcomes, but for a few of each batch. Gives those."""
    scattered = []
    for _ in range(rows // BATCH):
        batch = made_up(BATCH, next(seeds))
        server.ask(request("/predict?id=order", batch.drop("y")))
        late = np.arange(BATCH) % (rows // BATCH) == 0
        server.ask(outcomes(batch.filter(~late)))
        scattered.append(batch.filter(late))
    return pl.concat(scattered)


def taking_outcomes(server, scattered, seeds):
    def rate(name, rows, form):
        answer, wall, cpu = timed(server, outcomes(rows.sample(fraction=1, shuffle=True, seed=0), form))
        assert json.loads(answer)["matched"] == rows.height
        return name, wall, cpu, f"{rows.height / wall:,.0f}"

    for size, form in ((BATCH, "Parquet"), (BATCH, "CSV"), (BATCH, "JSON"), (10_000, "CSV"), (1, "JSON")):
        server.ask(request("/predict?id=order", (rows := made_up(size, next(seeds))).drop("y")))
        yield rate(f"{size:,} of one batch, shuffled, {form}", rows, form)
    yield rate(f"{scattered.height:,} from all over the store", scattered, "Parquet")


def reading(server, midway):
    server.ask(get("/models/model/coverage"))  # The first call loads scipy.
    for query in ("", f"?since={midway}", "?by=h"):
        answer, wall, cpu = timed(server, get(f"/models/model/coverage{query}"))
        yield f"coverage{query.replace(midway, '...')}", f"{json.loads(answer)['rows']:,}", wall, cpu


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--store")
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--effort", default="standard", help="Recording shows more beside a cheap model.")
    options, seeds = parser.parse_args(), iter(range(1, 10**6))
    print_hardware("sqlalchemy")
    with ExitStack() as stack:
        work = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        bundle, store = train(work / "model.joblib", options.effort), options.store or work / "store.db"
        plain = stack.enter_context(serving(bundle, work / "plain.log"))
        stored = stack.enter_context(serving(bundle, work / "stored.log", "--store", store))
        header = ("Rows", "Plain, CPU ms", "Recorded, CPU ms", "Ratio")
        print_table(header, recording(plain, stored, seeds), "Recording")
        stored.ask(request("/predict?id=order", (noisy := made_up(2000, next(seeds), noise=2)).drop("y")))
        assert json.loads(stored.ask(outcomes(noisy)))["matched"] and b'"correction"' in stored.ask(
            request("/predict", noisy[:1], "JSON")
        )
        print_table(header, recording(plain, stored, seeds), "Recording and correcting")
        if options.rows:
            midway = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() + 5))
            scattered = filled(stored, options.rows, seeds)
            header = ("Outcomes", "Seconds", "CPU seconds", "Rows a second")
            print_table(
                header, taking_outcomes(stored, scattered, seeds), f"With {options.rows:,} rows stored"
            )
            print_table(("Request", "Rows", "Seconds", "CPU seconds"), reading(stored, midway))
        if not options.store:
            served = json.loads(stored.ask(get("/models/model/coverage")))["served"]
            print(f"The file holds {(work / 'store.db').stat().st_size / served:.0f} bytes a row.")


if __name__ == "__main__":
    main()
