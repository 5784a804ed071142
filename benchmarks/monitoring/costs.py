"""What a report adds, and what recalibration costs beside training, on made-up data.

python -m benchmarks.monitoring.costs [reports] [recalibration]
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.hardware import print_hardware, print_table
from benchmarks.monitoring.made_up import walks
from giveortake.commands.shared.process import prepare_process
from giveortake.formats import read_table
from giveortake.models.bundle.file import load
from giveortake.training.recalibration import recalibrate
from giveortake.training.table.train import TableSettings, train_table

TABLES = ((300, 10), (100_000, 10))
SERIES = (1, 1000)


def friedman(rows: int, columns: int, seed: object) -> dict[str, np.ndarray]:
    rng = np.random.default_rng(seed)
    x, kind = rng.random((columns - 1, rows)).round(4), rng.integers(0, 12, rows)
    mean = 10 * np.sin(np.pi * x[0] * x[1]) + 20 * (x[2] - 0.5) ** 2 + 10 * x[3] + 5 * x[4] + kind / 3
    y = mean + (0.5 + x[0]) * rng.normal(size=rows)
    return {f"x{at}": values for at, values in enumerate(x)} | {
        "kind": [f"k{each}" for each in kind],
        "y": y,
    }


def written(columns: dict[str, np.ndarray] | pl.DataFrame, path: Path) -> Path:
    pl.DataFrame(columns).write_csv(path)
    return path


def run(*arguments: object) -> float:
    """CPU seconds of the whole command."""
    start = sum(os.times()[2:4])
    done = subprocess.run(
        [sys.executable, "-m", "giveortake.commands.main", *map(str, arguments)], capture_output=True
    )
    if done.returncode not in (0, 3):
        raise SystemExit(done.stderr.decode())
    return sum(os.times()[2:4]) - start


def report_costs(folder: Path, training: list[object], fresh: Path) -> list[float]:
    bundle, report = folder / "model.joblib", folder / "report.html"
    run(*training, "-o", bundle)
    pairs = [
        (run("evaluate", bundle, fresh), run("evaluate", bundle, fresh, "--report", report)) for _ in range(2)
    ]
    plain, reported = np.min(pairs, axis=0)
    return [float(reported - plain), report.stat().st_size / 1e6]


def reports(folder: Path) -> None:
    def lines() -> Iterator[list[object]]:
        for rows, columns in TABLES:
            past, fresh = (written(friedman(rows, columns, seed), folder / f"{seed}.csv") for seed in (0, 1))
            effort = "standard" if rows * columns <= 100_000 else "fast"
            costs = report_costs(folder, ["train", past, "--target", "y", "--effort", effort], fresh)
            yield [f"{rows:,} rows x {columns:,} columns, {effort}", *costs]
        for series in SERIES:
            past, fresh = (
                written(part, folder / f"{at}.csv") for at, part in enumerate(walks(series, 72, 24, (0,)))
            )
            options = ["--target", "y", "--time", "month", "--series", "id", "--horizon", 12]
            yield [
                f"{series:,} series x 72 months",
                *report_costs(folder, ["train-forecast", past, *options], fresh),
            ]

    header = ["Data", "CPU seconds", "MB"]
    print_table(header, lines(), "What --report adds to evaluate")


def recalibration(folder: Path) -> None:
    past, fresh = (written(friedman(10_000, 10, seed), folder / f"{seed}.csv") for seed in (0, 1))
    bundle, new = folder / "model.joblib", folder / "new.joblib"

    def work(job, *arguments) -> float:
        start = time.process_time()
        job(*arguments)
        return time.process_time() - start

    def lines() -> Iterator[list[object]]:
        for effort in ("standard", "fast"):
            command = ["train", fresh, "--target", "y", "--effort", effort, "--jobs", 1, "-o", new]
            run("train", past, *command[2:-1], bundle)
            table, settings, old = read_table(fresh), TableSettings("y", effort), load(bundle)
            recalibrate(old, table)  # loads the kernels
            inside = work(train_table, table, settings), work(recalibrate, old, table)
            whole = run(*command), run("recalibrate", bundle, fresh, "-o", new)
            for name, (training, recalibrating) in {
                "the work alone": inside,
                "the whole command": whole,
            }.items():
                yield [effort, name, training, recalibrating, f"1/{training / recalibrating:.1f}"]

    header = ["Effort", "Timed", "Train, s", "Recalibrate, s", "Ratio"]
    print_table(header, lines(), "Recalibrating on 10,000 rows, on one core")


if __name__ == "__main__":
    prepare_process()
    print_hardware("matplotlib")
    parts = {part.__name__: part for part in (reports, recalibration)}
    with tempfile.TemporaryDirectory() as name:
        for part in sys.argv[1:] or parts:
            parts[part](Path(name))
