"""What careful reading costs on a million rows, beside the bare library call.

python -m benchmarks.inputs [ROWS]
"""

import os
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

os.environ["POLARS_MAX_THREADS"] = "1"

import numpy as np
import polars as pl

from benchmarks.hardware import print_hardware, print_table
from giveortake.formats import read_batches, read_table
from giveortake.formats.table import Table
from giveortake.models.table.schema import Schema
from giveortake.training.table.schema import infer_schema

REPEATS = 5


def made_up(rows: int) -> pl.DataFrame:
    random = np.random.default_rng(0)
    numbers = {f"x{at}": random.normal(0, 2000, rows).round(2) for at in range(7)}
    region = pl.Series(["north", "south", "east", "west"]).gather(random.integers(0, 4, rows))
    return pl.DataFrame(
        {**numbers, "count": random.poisson(30, rows), "region": region, "y": random.random(rows).round(4)}
    )


def least_seconds(*jobs: Callable[[], object], repeats: int = REPEATS) -> list[float]:
    """Each job's least CPU time, with the jobs taking turns."""
    seconds = np.empty((repeats, len(jobs)))
    for repeat, at in np.ndindex(seconds.shape):
        start = time.process_time()
        jobs[at]()
        seconds[repeat, at] = time.process_time() - start
    return list(seconds.min(axis=0))


def bare_matrix(path: Path) -> object:
    """The least that any model needs: the same row-major matrix, with no checks."""
    frame = pl.read_csv(path).drop("y")
    return frame.with_columns(pl.col(pl.String).cast(pl.Categorical).to_physical()).to_numpy(order="c")


def for_scoring(path: Path, schema: Schema) -> None:
    for table in read_batches(path):
        schema.encode(table)


def for_training(path: Path) -> Schema:
    return infer_schema(read_table(path), target="y").schema


def clean_rows(frame: pl.DataFrame, path: Path) -> Iterator[tuple[str, float, float, float]]:
    frame.write_csv(path)
    jobs = {
        "`polars.read_csv`": partial(pl.read_csv, path),
        "`polars.read_csv`, then to a matrix": partial(bare_matrix, path),
        "giveortake, to the matrix that `predict` scores": partial(for_scoring, path, for_training(path)),
        "giveortake, to the types and matrix that `train` fits": partial(for_training, path),
    }
    seconds = least_seconds(*jobs.values())
    for name, each in zip(jobs, seconds, strict=True):
        yield name, each, each / seconds[0], each / seconds[1]


def other_rows(frame: pl.DataFrame, path: Path) -> Iterator[tuple[str, float, float]]:
    seconds = np.random.default_rng(1).integers(1_500_000_000, 1_700_000_000, frame.height)
    dollars = pl.format("${}", pl.col("x0", "x1").abs())
    writers: dict[str, Callable[[Path], object]] = {
        "Parquet": frame.write_parquet,
        "Arrow stream": frame.write_ipc_stream,
        "CSV, all cells quoted": partial(frame.write_csv, quote_style="always"),
        "CSV, semicolons and decimal commas": partial(frame.write_csv, separator=";", decimal_comma=True),
        "CSV, two columns with `$`": frame.with_columns(dollars.name.keep()).write_csv,
        "CSV, with ISO timestamps": frame.with_columns(at=pl.from_epoch(pl.Series(seconds))).write_csv,
    }
    for name, write in writers.items():
        write(path)
        jobs = partial(for_scoring, path, for_training(path)), partial(for_training, path)
        scoring, training = least_seconds(*jobs, repeats=2)
        yield name, scoring, training


def record_rows(frame: pl.DataFrame) -> Iterator[tuple[str, float]]:
    schema = infer_schema(Table(frame.head(10_000).to_dict()), target="y").schema
    for size in (1, 100, 10_000):
        records, calls = frame.drop("y").head(size).to_dicts(), max(2000 // size, 3)

        def encode(records: list[dict[str, object]] = records, calls: int = calls) -> None:
            for _ in range(calls):
                schema.encode(Table.from_records(records))

        yield f"{size:,}", 1e6 * least_seconds(encode)[0] / calls


def main(rows: int = 1_000_000) -> None:
    print_hardware("polars")
    frame = made_up(rows)
    with tempfile.TemporaryDirectory() as folder:
        path, title = Path(folder, "table"), f"A clean CSV file, {rows:,} rows by {frame.width} columns"
        print_table(["Reader", "CPU s", "x bare read", "x bare matrix"], clean_rows(frame, path), title)
        print_table(["File", "Scoring, CPU s", "Training, CPU s"], other_rows(frame, path), "Other files")
    print_table(["Records", "CPU µs"], record_rows(frame), "Decoded JSON records to the matrix")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
