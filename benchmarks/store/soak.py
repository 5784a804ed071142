"""Two servers on one store under steady traffic, while bundles are swapped and old rows are deleted.

    python -m benchmarks.store.soak [--store postgresql://...] [--seconds N]

Each round records single rows and a batch on one server, and posts their outcomes twice to the other. The
noise changes as it goes, so answers are corrected. Rows are kept for half a minute.
"""

import argparse
import json
import tempfile
import time
from contextlib import ExitStack
from itertools import count
from pathlib import Path

import numpy as np

from benchmarks.hardware import print_hardware, print_table
from benchmarks.serving.faults import change
from benchmarks.store.traffic import get, made_up, outcomes, request, serving, train
from giveortake.models.bundle.file import load

KEEP_SECONDS = 30
SINGLE_ROWS, BATCH_ROWS = 20, 2000
ROUND_SECONDS, ROUNDS_A_BUNDLE = 0.5, 20


def one_round(recorder, judge, rows):
    """For each request, whether its answer was right."""

    def is_right(server, asked, check=lambda answer: True):
        try:
            return check(server.ask(asked))
        except OSError:
            return False

    for row in rows[:SINGLE_ROWS].drop("y").iter_slices(1):
        yield is_right(
            recorder, request("/predict?id=order", row, "JSON"), lambda text: b"store_" not in text
        )
    yield is_right(recorder, request("/predict?id=order", rows[SINGLE_ROWS:].drop("y"), "CSV"))
    for result in ("matched", "repeated"):
        yield is_right(judge, outcomes(rows), lambda text, key=result: json.loads(text)[key] == rows.height)
    yield is_right(judge, get("/models/model/coverage"))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--store")
    parser.add_argument("--seconds", type=int, default=300)
    options, results, sizes = parser.parse_args(), [], []
    print_hardware("sqlalchemy")
    with ExitStack() as stack:
        work = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        bundle, file = load(path := train(work / "model.joblib", "fast")), work / "store.db"
        store = "--store", options.store or file, "--keep-days", str(KEEP_SECONDS / 86_400)
        servers = [stack.enter_context(serving(work, work / f"{at}.log", *store)) for at in range(2)]
        end = time.monotonic() + options.seconds
        for number in count():
            if (began := time.monotonic()) > end:
                break
            if number % ROUNDS_A_BUNDLE == ROUNDS_A_BUNDLE - 1:
                change(path, bundle, number // ROUNDS_A_BUNDLE)
            servers.reverse()
            results += one_round(*servers, made_up(SINGLE_ROWS + BATCH_ROWS, number + 1, 1 + number // 7 % 2))
            on_disk = 0 if options.store else file.stat().st_size / 2**20
            sizes.append((sum(server.megabytes() for server in servers), on_disk))
            time.sleep(max(began + ROUND_SECONDS - time.monotonic(), 0))
    memory, disk = np.transpose([np.median(part, axis=0) for part in np.array_split(sizes, 5)])
    lines = [
        ["Requests sent, and failed or miscounted", f"{len(results):,} and {results.count(False)}"],
        ["Memory of both servers in each fifth of the run, MB", " / ".join(f"{each:.0f}" for each in memory)],
    ]
    if not options.store:
        lines.append(["The file, MB", " / ".join(f"{each:.0f}" for each in disk)])
    print_table(["", "Result"], lines, f"A soak of {options.seconds} s")


if __name__ == "__main__":
    main()
