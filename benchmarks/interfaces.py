"""CPU time of each feature through the command, Python and HTTP, on small, usual and ten-times inputs.

    python -m benchmarks.interfaces [tables] [series] [--match REGEX]

A command runs with one job, and includes starting Python and reading a CSV file. Python gets a pandas frame.
HTTP sends and gets CSV, and counts the whole server. --match picks the rows whose name it finds.
"""

import argparse
import re
import tempfile
import time
import warnings
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from urllib.parse import urlencode

import polars as pl
from threadpoolctl import threadpool_limits

import giveortake as got
from benchmarks import made_up, meter
from benchmarks.hardware import print_hardware, print_table
from benchmarks.serving.load import HOST, free_port, post, running
from giveortake.examples.made_up import ORDERS_A_DAY, deliveries

ROWS, EXPLAINED_ROWS, SERIES = (500, 10_000, 100_000), (1, 500, 5000), (5, 100, 1000)
WEEKS, HORIZON, LEAST_SECONDS = 156, 8, 0.3
TABLE = {"target": "minutes", "time": "ordered"}
FORECAST = {"target": "units", "time": "week", "series": "sku", "horizon": HORIZON}
DRIVERS = {"known": "promotion", "past": "visits", "static": "category", "stockout": "sold_out"}
# The command's flags, where they are not the keywords.
FLAGS = {"quantiles": "quantile"}

WORK = tempfile.TemporaryDirectory()
FOLDER = Path(WORK.name)


@cache
def orders(rows):
    """With a time, ids and text. Each size is a draw of its own, and none has a training row."""
    return deliveries(rows, -(-rows // ORDERS_A_DAY)).head(rows)


@cache
def sales(count, part):
    """The "past" with the plan, the "later" values alone, or the past with the "newer" week and its plan."""
    frame, week = made_up.promoted_sales(count, WEEKS + 2 * HORIZON), pl.int_range(pl.len()).over("sku")
    if part == "later":
        return frame.filter(week.is_between(WEEKS, WEEKS + HORIZON, closed="left"))
    known = week < WEEKS + (part == "newer")
    return frame.with_columns(
        pl.when(known).then(name).alias(name) for name in ("units", "visits", "sold_out")
    )


def written(frame):
    frame.write_csv(path := Path(tempfile.mkdtemp(dir=FOLDER), "data.csv"))
    return path


def by_command(verb, bundles, frame, options):
    flags = [
        f"--{FLAGS.get(name, name).replace('_', '-')}" + ("" if value is True else f"={value}")
        for name, value in options.items()
    ]
    if verb not in ("evaluate", "compare"):
        flags += ["-o", FOLDER / ("answer.csv" if verb in ("predict", "forecast") else "new.joblib")]
    flags += ["--jobs=1"] * (verb in ("train", "train-forecast", "predict"))
    return meter.run(meter.GIVEORTAKE, verb, *bundles, written(frame), *flags, allowed=(0, 3)).cpu


def by_python(verb, bundles, frame, options):
    models, data = [got.load(path) for path in bundles], frame.to_pandas()
    options = {name: [value] if name in FLAGS else value for name, value in options.items()}
    if verb.startswith("train"):
        call = partial(getattr(got, verb.replace("-", "_")), data, jobs=1, progress=False, **options)
    elif verb == "compare":
        call = partial(got.compare, *models, data)
    else:
        call = partial(getattr(models[0], verb), data, **options)
    # The first calls also load kernels, so a quick one is timed again.
    times = []
    while sum(times) < LEAST_SECONDS or (len(times) < 2 and times[0] < 5 * LEAST_SECONDS):
        start = time.process_time()
        call()
        times.append(time.process_time() - start)
    return min(times)


def by_http(server, verb, bundles, frame, options):
    query = options | ({"candidate": bundles[1].stem} if verb == "compare" else {})
    path = f"/models/{bundles[0].stem}/{verb}?{urlencode(query).replace('True', 'true')}"
    server.ask(request := post(path, frame.write_csv().encode(), "text/csv"))
    cpu, count = server.repeat(request, LEAST_SECONDS)
    return cpu / count


@contextmanager
def serving(bundles):
    port, ready = free_port(), f"GET /health/ready HTTP/1.1\r\nHost: {HOST}\r\n\r\n".encode()
    command = [meter.GIVEORTAKE, "serve", *bundles, "--workers=1", f"--bind={HOST}:{port}"]
    with running(command, port, ready, FOLDER / "server.log") as server:
        yield server


def measure(title, features, bundles, match):
    """A feature is (verb, options, the data at each size). `bundles` has a pair for each size."""

    def rows(server):
        for name, (verb, options, frames) in features.items():
            if not match.search(name):
                continue
            interfaces = [by_command, by_python]
            if not verb.startswith(("train", "recalibrate")):
                interfaces.append(partial(by_http, server))
            used = 0 if verb.startswith("train") else 2 if verb == "compare" else 1
            cells = [
                " / ".join(
                    f"{1e3 * run(verb, pair[:used], frame, options):,.0f}"
                    for pair, frame in zip(bundles, frames, strict=True)
                )
                for run in interfaces
            ]
            yield [name, *cells, ""][:4]

    with serving({path for pair in bundles for path in pair}) as server:
        print_table(["CPU ms", "Command", "Python", "HTTP"], rows(server), title)


def tables(match):
    bundles = FOLDER / "standard.joblib", FOLDER / "fast.joblib"
    for path in bundles:
        got.train(
            deliveries(0, ROWS[1] // ORDERS_A_DAY),
            **TABLE,
            effort=path.stem,
            output=path,
            jobs=1,
            progress=False,
        )
    frames = [orders(rows) for rows in ROWS]
    features = {
        "train": ("train", TABLE, frames),
        "train --effort fast": ("train", TABLE | {"effort": "fast"}, frames),
        "train --effort fast --calibrate-by": (
            "train",
            TABLE | {"effort": "fast", "calibrate_by": "shop"},
            frames,
        ),
        "predict": ("predict", {}, frames),
        "predict --explain (1 / 500 / 5,000)": (
            "predict",
            {"explain": True},
            list(map(orders, EXPLAINED_ROWS)),
        ),
        "predict --by": ("predict", {"by": "shop"}, frames),
        "evaluate": ("evaluate", {}, frames),
        "evaluate --by": ("evaluate", {"by": "shop"}, frames),
        "compare": ("compare", {}, frames),
        "recalibrate": ("recalibrate", {}, frames),
    }
    measure("Orders with a time, ids and text: 500 / 10,000 / 100,000 rows", features, [bundles] * 3, match)


def series(match):
    bundles = [(FOLDER / f"drivers-{count}.joblib", FOLDER / f"holidays-{count}.joblib") for count in SERIES]
    for count, pair in zip(SERIES, bundles, strict=True):
        for path, holidays in zip(pair, (None, "US"), strict=True):
            options = FORECAST | DRIVERS | {"holidays": holidays}
            got.train_forecast(sales(count, "past"), **options, output=path, jobs=1, progress=False)
    past, newer, later = ([sales(count, part) for count in SERIES] for part in ("past", "newer", "later"))
    features = {
        "train-forecast": ("train-forecast", FORECAST, past),
        "train-forecast, with drivers": ("train-forecast", FORECAST | DRIVERS, past),
        "train-forecast, and --holidays": ("train-forecast", FORECAST | DRIVERS | {"holidays": "US"}, past),
        "forecast": ("forecast", {}, newer),
        "forecast --total --quantile": ("forecast", {"total": True, "quantiles": 0.95}, newer),
        "forecast --explain": ("forecast", {"explain": True}, newer),
        "forecast --by": ("forecast", {"by": "category"}, newer),
        "evaluate --by": ("evaluate", {"by": "category"}, later),
        "compare": ("compare", {}, later),
        "recalibrate": ("recalibrate", {}, later),
    }
    measure("Three years of weekly sales: 5 / 100 / 1,000 series", features, bundles, match)


def main():
    parts = {part.__name__: part for part in (tables, series)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", type=parts.__getitem__, default=parts.values())
    parser.add_argument("--match", type=re.compile, default="")
    options = parser.parse_args()
    warnings.simplefilter("ignore", got.GiveOrTakeWarning)
    print_hardware("polars", "pandas")
    with WORK, threadpool_limits(1):
        for part in options.parts:
            part(options.match)


if __name__ == "__main__":
    main()
