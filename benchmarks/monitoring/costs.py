"""What a report adds, what recalibration costs beside training, and how often the alarm sounds.

    python -m benchmarks.monitoring [reports] [recalibration] [alarms] [forecast_alarms]

The data are made up here: Friedman's first function with noise that varies, and seasonal random walks.
"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.hardware import print_hardware, print_table
from giveortake.commands.shared.process import prepare_process
from giveortake.formats import read_table
from giveortake.formats.table import Table
from giveortake.models.bundle.file import load
from giveortake.models.evaluation.evaluate import evaluate
from giveortake.training.forecast.train import ForecastSettings, train_forecast
from giveortake.training.recalibration import recalibrate
from giveortake.training.table.train import TableSettings, train_table

TABLES = ((300, 10), (10_000, 10), (1_000_000, 10), (3000, 1000))
SERIES = (1, 10_000)
BUNDLES, EVALUATIONS, FORECASTERS = 100, 5, 40


def friedman(rows: int, columns: int, seed: object, noise: float = 1.0) -> dict[str, np.ndarray]:
    rng = np.random.default_rng(seed)
    x, kind = rng.random((columns - 1, rows)).round(4), rng.integers(0, 12, rows)
    mean = 10 * np.sin(np.pi * x[0] * x[1]) + 20 * (x[2] - 0.5) ** 2 + 10 * x[3] + 5 * x[4] + kind / 3
    y = mean + noise * (0.5 + x[0]) * rng.normal(size=rows)
    return {f"x{at}": values for at, values in enumerate(x)} | {
        "kind": [f"k{each}" for each in kind],
        "y": y,
    }


def walks(
    series: int, length: int, seed: object, later: int = 0, noise: float = 1.0
) -> dict[str, np.ndarray]:
    """Half of each step's variance is common to all series. `noise` scales the last `later` steps."""
    rng, times = np.random.default_rng(seed), np.arange(length)
    shocks = (rng.normal(size=(series, length)) + rng.normal(size=length)) * np.where(
        times < length - later, 1, noise
    )
    y = 500 + 10 * np.sin(times * np.pi / 6) + shocks.cumsum(axis=1)
    months = np.datetime_as_string(np.datetime64("2000-01") + times)
    return {"id": np.repeat(np.arange(series), length), "month": np.tile(months, series), "y": y.ravel()}


def split(columns: dict[str, np.ndarray], later: int) -> list[dict[str, np.ndarray]]:
    early = columns["month"] < np.unique(columns["month"])[-later]
    return [{name: values[side] for name, values in columns.items()} for side in (early, ~early)]


def written(columns: dict[str, np.ndarray], path: Path) -> Path:
    pl.DataFrame(columns).write_csv(path)
    return path


def run(*arguments: object) -> float:
    """Wall seconds of the whole command."""
    start = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-m", "giveortake.commands.main", *map(str, arguments)], capture_output=True
    )
    if done.returncode not in (0, 3):
        raise SystemExit(done.stderr.decode())
    return time.perf_counter() - start


def report_costs(folder: Path, training: list[object], fresh: Path) -> list[float]:
    """Training writes its report after the bundle, so the files' times give the difference exactly."""
    bundle, report = folder / "model.joblib", folder / "report.html"
    run(*training, "-o", bundle, "--report", report)
    costs = [report.stat().st_mtime - bundle.stat().st_mtime, report.stat().st_size / 1e6]
    pairs = [
        (run("evaluate", bundle, fresh), run("evaluate", bundle, fresh, "--report", report)) for _ in range(2)
    ]
    plain, reported = np.min(pairs, axis=0)
    return [*costs, float(reported - plain), report.stat().st_size / 1e6]


def reports(folder: Path) -> None:
    def lines() -> Iterator[list[object]]:
        for rows, columns in TABLES:
            past, fresh = (written(friedman(rows, columns, seed), folder / f"{seed}.csv") for seed in (0, 1))
            effort = "standard" if rows * columns <= 100_000 else "fast"
            costs = report_costs(folder, ["train", past, "--target", "y", "--effort", effort], fresh)
            yield [f"{rows:,} rows x {columns:,} columns, {effort}", *costs]
        for series in SERIES:
            past, fresh = (
                written(part, folder / f"{at}.csv") for at, part in enumerate(split(walks(series, 96, 0), 24))
            )
            options = ["--target", "y", "--time", "month", "--series", "id", "--horizon", 12]
            yield [
                f"{series:,} series x 72 months",
                *report_costs(folder, ["train-forecast", past, *options], fresh),
            ]

    header = ["Data", "Training report, s", "MB", "Evaluation report, s", "MB"]
    print_table(header, lines(), "What --report adds")


def recalibration(folder: Path) -> None:
    past, fresh = (written(friedman(10_000, 10, seed), folder / f"{seed}.csv") for seed in (0, 1))
    bundle, new = folder / "model.joblib", folder / "new.joblib"

    def work(job, *arguments) -> float:
        start = time.perf_counter()
        job(*arguments)
        return time.perf_counter() - start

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


def alarms(folder: Path) -> None:
    cases = [(rows, noise) for noise in (1.0, 1.2, 1.5) for rows in (100, 1000, 5000)]
    counts = {case: [0, 0] for case in cases}
    for seed in range(BUNDLES):
        trained = train_table(Table(friedman(1000, 10, (seed, 0))), TableSettings("y", "fast"))
        recalibrated, _ = recalibrate(trained, Table(friedman(1000, 10, (seed, 1))))
        for at, (rows, noise) in enumerate(cases):
            for again in range(EVALUATIONS if noise == 1 else 1):
                table = Table(friedman(rows, 10, (seed, 2 + at, again), noise))
                for which, bundle in enumerate((trained, recalibrated)):
                    counts[rows, noise][which] += evaluate(bundle, table)["lost"]
    lines = []
    for (rows, noise), found in counts.items():
        trials = BUNDLES * (EVALUATIONS if noise == 1 else 1)
        lines.append([f"x {noise:g}", f"{rows:,}", trials, *(f"{count / trials:.1%}" for count in found)])
    header = [
        "Noise",
        "Rows evaluated",
        "Evaluations",
        "Alarms, as trained",
        "Alarms, recalibrated before the change",
    ]
    print_table(header, lines, f"The alarm, over {BUNDLES} bundles with 1,000 calibration rows")


def forecast_alarms(folder: Path) -> None:
    def lines() -> Iterator[list[object]]:
        settings, noises = ForecastSettings("y", "month", 6, ("id",)), (1.0, 1.5, 3.0)
        for series in (1, 20):
            found = np.zeros(len(noises))
            for seed in range(FORECASTERS):
                parts = [split(walks(series, 144, seed, 24, noise), 24) for noise in noises]
                bundle = train_forecast(Table(parts[0][0]), settings)
                found += [evaluate(bundle, Table(later))["lost"] for _, later in parts]
            yield [series, *(f"{count:.0f} of {FORECASTERS}" for count in found)]

    header = ["Series", "Alarms, no change", "Noise x 1.5", "Noise x 3"]
    print_table(header, lines(), "The alarm on 24 later months, at horizon 6")


if __name__ == "__main__":
    prepare_process()
    print_hardware("matplotlib")
    parts = {part.__name__: part for part in (reports, recalibration, alarms, forecast_alarms)}
    with tempfile.TemporaryDirectory() as name:
        for part in sys.argv[1:] or parts:
            parts[part](Path(name))
